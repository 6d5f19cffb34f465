import { join } from 'node:path';
import { slots } from '../../../config/queue.ts';
import { EXIT_CODES, errorKindOf, hint, operation, PlankError } from '../../../errors.ts';
import { type AgentDefinition, loadAgents } from '../../../extensions/agents.ts';
import { openModel } from '../../../models/open.ts';
import { openWorkspace } from '../../../vfs/lay-over.ts';
import type { Delegation } from '../../agent/request.ts';
import { type Tool, toolSpec } from '../../agent/tools/tool.ts';
import type { MakePart, Turn, TurnPart } from '../../agent/turn.ts';
import { errorOf } from '../../base/endings.ts';
import type { Emit, Ending } from '../../base/events.ts';
import { cutToBytes } from '../../base/fit.ts';
import { fingerprint } from '../../plans/checked.ts';
import { namePaths } from '../../plans/record.ts';
import { scopeOf } from '../extensions/slash.ts';
import { turnCheckDirectory } from '../shell/check.ts';
import { agentModel, findAgent } from './definition.ts';
import { mergeBack } from './merge-back.ts';
import { type Assignment, type Outcome, reportOf, runSubagent } from './subagent.ts';

const DESCRIPTION = 'Give a self-contained task to a subagent, and get its report. Calls in one reply run in parallel.';
const TASK_BYTES = 2000;

/** The `agent` tool. A subagent starts none of its own. */
export async function agentsPart(
  { request, place, settings, workspace }: Turn,
  parts: readonly MakePart[],
): Promise<TurnPart | undefined> {
  if (request.kind === 'subagent') return undefined;
  const agents = await loadAgents(scopeOf(place.root, place.user.notice));
  const earlier = workspace.conflicts;
  return {
    tools: [agentTool(agents, settings['agents.maxParallel'], parts)],
    async close({ record }) {
      const left = workspace.conflicts.filter((path) => !earlier.includes(path));
      if (left.length > 0 && record.messages.some((message) => message.role === 'tool' && message.name === 'agent'))
        place.user.notice([
          `The subagents' edits to ${namePaths(left)} conflict.`,
          hint`Run ${operation('resolve')} to settle that.`,
        ]);
    },
  };
}

/**
 * The only part of a turn of `plank subagent`, which records the task and the report. The subagent has the branch to
 * itself, so it works on the turn's own workspace, and each of its steps outlasts a crash.
 */
export function delegationPart({ prompt, agent }: Delegation, parts: readonly MakePart[]): TurnPart {
  return {
    async begin(turn) {
      const task = cutToBytes([prompt.text, prompt.piped].filter(Boolean).join('\n\n'), TASK_BYTES);
      const who = agent ? `the subagent ${agent.name}` : 'a subagent';
      turn.add({ role: 'user', kind: 'notice', content: `The user gave ${who} this task: ${task}` });
    },

    async steps(turn, afterStep) {
      const { request, config, record, model, workspace, steering } = turn;
      const checkDir = join(turn.place.root, turnCheckDirectory(turn));
      const inherits = { check: request.check ?? config.check, checkDir, stop: request.stop };
      const emit: Emit = (event) => {
        if (event.type === 'steered' && !event.refused)
          turn.add({ role: 'user', kind: 'notice', content: `The user added: ${cutToBytes(event.text, TASK_BYTES)}` });
        turn.emit(event);
      };
      const assignment = { prompt, agent, model, workspace, emit, inherits, steering, afterStep };
      const outcome = await runSubagent(turn, assignment, parts);
      const { finished, stopped, worktree } = outcome;
      turn.add({ role: 'assistant', content: cutToBytes(reportOf(outcome), turn.resultBytes), calls: [] });
      record.answer = finished.answer;
      if (!worktree && finished.check)
        Object.assign(record, { check: finished.check, checked: await fingerprint(workspace) });
      turn.signal.throwIfAborted();
      if (stopped) stopLike(turn, stopped);
      else if (finished.status !== 'done') throw errorOf(finished);
    },
  };
}

/** The `agent` tool of one turn. Each call works on a copy of the workspace, and the copies are merged in call order. */
function agentTool(agents: readonly AgentDefinition[], maxParallel: number, parts: readonly MakePart[]): Tool<Turn> {
  const [hosted, local] = [slots(maxParallel), slots(1)];
  const description = [DESCRIPTION, ...agents.map(({ name, description }) => `- ${name}: ${description}`)].join('\n');
  let started = 0;

  function run(turn: Turn, assignment: Omit<Assignment, 'model'>): Promise<Outcome> {
    const options = agentModel(turn.request.model, assignment.agent, turn.place.root);
    // A local engine writes one reply at a time, and would read each conversation again whenever it changed over.
    return (options.provider === 'local' ? local : hosted)(async () => {
      turn.signal.throwIfAborted();
      const model = options === turn.request.model ? turn.model : await openModel(options, turn.place.user);
      try {
        return await runSubagent(turn, { ...assignment, model }, parts);
      } finally {
        if (model !== turn.model) await model.close();
      }
    });
  }

  return {
    spec: toolSpec('agent', description, { task: 'string' }, agents.length > 0 ? { name: 'string' } : {}),
    effect: 'runs',
    parallel: 'agents',
    async run(input, turn) {
      const text = String(input.task).trim();
      if (!text) throw new PlankError('failed', 'The task is empty.');
      const agent = input.name ? findAgent(agents, String(input.name)) : undefined;
      const emit = labelled(turn.emit, `${agent?.name ?? 'agent'} ${++started}`);
      const workspace = await openWorkspace(turn.workspace.root, turn.workspace.blobs, turn.workspace.pending());
      const start = { changes: new Map(workspace.changes), commits: workspace.commits };
      const outcome = await run(turn, { prompt: { text }, agent, workspace, emit });
      await turn.earlierCalls;
      const report = reportOf(outcome, await mergeBack(turn.workspace, workspace, start));
      const { finished, stopped } = outcome;
      if (stopped?.exitCode === EXIT_CODES['needs-answer']) stopLike(turn, stopped);
      if (turn.budget.reached) turn.stop(turn.budget.reached, 'unfinished', 'cost');
      return finished.status === 'done' ? report : { content: `Tool error: ${report}`, failed: true };
    },
  };
}

/** Passes on what a subagent does, but not what it says, which would mix with the words of others. */
function labelled(emit: Emit, agent: string): Emit {
  return (event) => {
    if (event.type === 'tool.started' || event.type === 'tool.finished')
      emit({ ...event, id: `${agent}/${event.id}`, agent });
    else if (event.type === 'notice') emit({ ...event, text: `${agent}: ${event.text}` });
    else if (event.type === 'worktree') emit(event);
  };
}

/** Stops a turn for the reason that stopped its subagent. */
function stopLike(turn: Turn, { hint: why = '', exitCode, limit }: Ending): void {
  turn.stop(why, exitCode === 0 ? undefined : errorKindOf(exitCode), limit);
}
