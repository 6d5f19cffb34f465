import { PlankError } from '../../../errors.ts';
import type { AgentDefinition } from '../../../extensions/agents.ts';
import { matches } from '../../../extensions/hooks/matcher.ts';
import type { Model } from '../../../models/types.ts';
import { copyState, type Prompt } from '../../../store/format.ts';
import { isValidName } from '../../../store/plans.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { createTurn } from '../../agent/create.ts';
import { runLifecycle } from '../../agent/lifecycle.ts';
import type { TurnOptions, TurnRequest } from '../../agent/request.ts';
import type { MakePart, RunningTurn, Turn, TurnPart } from '../../agent/turn.ts';
import type { Emit, TurnFinished, WorktreeLeft } from '../../base/events.ts';
import { namePaths, newRecord } from '../../plans/record.ts';
import { subjectOf } from '../extensions/call-hooks.ts';
import { innerCall } from '../extensions/mcp-part.ts';

/** These touch nothing outside the conversation. */
const ALWAYS_ALLOWED = ['task', 'mcp_describe'];
const ROLE =
  'You are a subagent. Only your last message is passed on, so make it a full report of what you found or did.';

export interface Assignment {
  prompt: Prompt;
  agent?: AgentDefinition;
  model: Model;
  /** It works here, unless it is isolated. */
  workspace: Workspace;
  emit: Emit;
  /** What it keeps of the request of the turn that started it, beside the limits and the sandbox. */
  inherits?: TurnOptions;
  steering?: Turn['steering'];
  afterStep?(): Promise<void>;
}

export interface Outcome {
  finished: TurnFinished;
  /** Why it was stopped early, if it was. */
  stopped: RunningTurn['stopped'];
  worktree?: WorktreeLeft;
}

/** Runs a task in a conversation of its own, which is not kept. What it spends counts as `parent`'s. */
export async function runSubagent(parent: Turn, assignment: Assignment, parts: readonly MakePart[]): Promise<Outcome> {
  const { prompt, model, workspace, inherits, steering, afterStep } = assignment;
  const { place, settings, config, signal, budget } = parent;
  const request = { ...requestFor(parent, assignment), ...inherits };
  const record = await newRecord(place, 'subagent', undefined, { summary: prompt.text });
  const { documents, planMode, context } = parent.state;
  // Without `auto-load-context`, what was loaded is all that a model may read.
  const state = copyState({ config, documents, planMode, context: config['auto-load-context'] ? [] : context });
  let worktree: WorktreeLeft | undefined;
  const emit: Emit = (event) => {
    if (event.type === 'worktree') worktree = event;
    if (event.type !== 'turn.started' && event.type !== 'turn.finished') assignment.emit(event);
  };
  const draft = { workspace, state, config };
  const shared = { place, settings, signal, budget, parentShell: parent.shell };
  const turn = createTurn({ ...shared, draft, request, model, record, conversation: [], emit, steering });
  const role = { system: [ROLE, request.instructions].filter(Boolean).join('\n\n') };
  const own = [sharedTokens(parent, turn), role, toolLimits(assignment.agent)].map((one) => () => one);
  const finished = await runLifecycle(turn, [...own, ...parts], { afterStep });
  return { finished, stopped: turn.stopped, worktree };
}

function requestFor({ request, settings, state }: Turn, { agent, prompt }: Assignment): TurnRequest {
  const { mode, model, maxSteps, sandbox } = request;
  const isIsolated = (agent?.isolation === 'worktree' || settings['worktree.isolateAgents']) && !state.planMode;
  const stem = agent && isValidName(agent.name) ? agent.name : 'agent';
  const instructions = agent?.instructions.trim();
  return {
    kind: 'subagent',
    mode,
    model,
    maxSteps,
    sandbox,
    mcpServers: request.mcpServers,
    mcpHost: request.mcpHost,
    prompt,
    instructions,
    isolate: isIsolated ? stem : undefined,
  };
}

/** Keeps a turn and all its subagents within one `--max-tokens`. */
function sharedTokens(parent: Turn, turn: RunningTurn): TurnPart {
  const spent = ({ record: { usage } }: Turn): number => (usage?.input ?? 0) + (usage?.output ?? 0);
  const { spend } = turn;
  turn.spend = (usage) => [spend(usage), parent.spend(usage)];
  const { maxTokens } = parent.request;
  return {
    async beforeStep() {
      if (maxTokens !== undefined) turn.request.maxTokens = maxTokens - spent(parent) + spent(turn);
    },
  };
}

/** All that the conversation learns of a subagent's work. Plank's own lines come first, so that no cut takes them. */
export function reportOf({ finished, worktree }: Outcome, notes: readonly string[] = []): string {
  const { status, reason, edited, answer } = finished;
  const facts = [
    ...(status === 'done' ? [] : [`The subagent did not finish. ${reason}`]),
    ...(edited.length > 0
      ? [
          `Its edits are pending: ${namePaths(
            edited.map(({ path }) => path),
            20,
          )}.`,
        ]
      : []),
    ...(worktree ? [whereItIs(worktree)] : []),
    ...notes,
  ];
  return [facts.join('\n'), answer.trim()].filter(Boolean).join('\n\n') || 'The subagent gave no report.';
}

function whereItIs({ path, applied, pending }: WorktreeLeft): string {
  const [state, paths] = pending.length > 0 ? ['pending', pending] : ['applied', applied];
  return `Its edits are ${state} in the worktree ${path}, not in this project: ${namePaths(paths, 20) || 'none'}.`;
}

/** Holds a subagent to the tools that its definition allows. The others stay listed, so that its prefix is the usual one. */
function toolLimits({ name: agent, tools, disallowedTools = [] }: Partial<AgentDefinition> = {}): TurnPart {
  if (!tools && disallowedTools.length === 0) return {};
  const limits = [
    tools && `You may use only: ${tools.join(', ')}.`,
    disallowedTools.length > 0 && `You may not use: ${disallowedTools.join(', ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
  return {
    system: limits,
    async aroundCall(call, { workspace }, run) {
      const { name, input } = innerCall(call.name, call.input);
      const subject = await subjectOf(name, input, workspace);
      // A server's name stands for all its tools, and `git:*` for any command that starts that way.
      const isIn = (list: readonly string[]): boolean =>
        list.some((one) => name.startsWith(`${one}__`) || matches(one.replace(/:\*\)$/, '*)'), subject));
      if (ALWAYS_ALLOWED.includes(name) || ((!tools || isIn(tools)) && !isIn(disallowedTools))) return run();
      throw new PlankError('failed', `The agent ${agent} may not make this ${name} call.`, { next: limits });
    },
  };
}
