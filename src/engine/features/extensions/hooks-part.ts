import { personalPrograms } from '../../../config/personal.ts';
import { loadHooks } from '../../../extensions/hooks/load.ts';
import { type HookScope, runHooks } from '../../../extensions/hooks/run.ts';
import type { TurnRequest } from '../../agent/request.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { blocked, confirmChangedGuards, runSessionEndHooks } from '../../plans/hooks.ts';
import { holdsEdits } from '../builds/builds-part.ts';
import { withCallHooks, workspaceShell } from './call-hooks.ts';

/** Offers the hooks and MCP servers of the user's own Claude Code, before the parts that would start them. */
export async function personalPart({ place: { root, user }, request }: Turn): Promise<undefined> {
  if (request.dryRun || !isInSession(request)) return;
  const programs = [...personalPrograms(root, 'hooks'), ...personalPrograms(root, 'servers')];
  const open = programs.filter(({ state }) => state !== 'agreed' && state !== 'declined');
  // Attempts run side by side, and each would put the same question.
  const asked = request.attempt ? { ...user, askInPerson: undefined } : user;
  if (open.length > 0) await (await import('./personal.ts')).offerPrograms(asked, open);
}

/** The `Stop` hooks judge the pending work, and may format it, so they come before the check. */
export function stopHooksPart({ place: { root, user, plan }, request }: Turn): TurnPart | undefined {
  if (request.aside || request.dryRun) return undefined;
  const event = isInSession(request) ? 'Stop' : 'SubagentStop';
  let continued = false;
  return {
    async finish(turn) {
      const { workspace, state, record, signal } = turn;
      const scope = { root, hooks: loadHooks(root, () => {}), notice: user.notice, signal, plan };
      const fields = { stop_hook_active: continued, last_assistant_message: record.answer };
      const keep = request.mode === 'tell' && !state.planMode && !holdsEdits(turn);
      const isAsOnDisk = workspace.changes.size === 0 && workspace.root === root;
      const shell = isAsOnDisk ? undefined : workspaceShell({ context: turn, keep }, new Set());
      const { objection, stopReason } = await runHooks(scope, { event, fields, shell });
      if (objection === undefined || stopReason) return undefined;
      if (continued) return void user.notice(`A ${event} hook still objects: ${objection}`);
      continued = true;
      return { role: 'user', kind: 'failure', content: `A hook says that you are not done:\n${objection}` };
    },
  };
}

/** The other hooks that run within a turn. A subagent's turn and a side question are no part of the session. */
export async function hooksPart({
  place: { root, user, plan },
  request: { dryRun },
}: Turn): Promise<TurnPart | undefined> {
  const { notice } = user;
  const hooks = loadHooks(root, notice);
  if (!dryRun) await confirmChangedGuards({ root, user }, ['UserPromptSubmit', 'PreToolUse']);
  if (hooks.length === 0 || dryRun) return undefined;
  const scopeOf = ({ signal }: Turn): HookScope => ({ root, hooks, notice, signal, plan });
  return {
    begin: (turn) => addContext(scopeOf(turn), turn),
    beforeSteering: (text, turn) => submitPrompt(scopeOf(turn), turn, text),

    async aroundCall({ id, name, input, tool }, turn, perform) {
      // Hooks may ask the user or write to the workspace, so the calls that they watch take turns.
      if (tool.parallel === 'reads' && hooks.some(({ event }) => event.includes('ToolUse'))) await turn.earlierCalls;
      const keep = turn.request.mode === 'tell' && !turn.state.planMode;
      return withCallHooks(scopeOf(turn), { id, name, input, context: turn, keep }, perform);
    },

    async close({ place, request, record }) {
      if (isInSession(request) && !request.session) await runSessionEndHooks(place, record.status);
    },
  };
}

function isInSession({ kind, aside }: TurnRequest): boolean {
  return kind !== 'subagent' && !aside;
}

async function addContext(scope: HookScope, turn: Turn): Promise<void> {
  const { session, prompt, kind } = turn.request;
  if (kind === 'subagent') return;
  const hasStartHook = scope.hooks.some(({ event }) => event === 'SessionStart');
  const variables = hasStartHook ? await import('./session-variables.ts') : undefined;
  if (session === 'continues' || !isInSession(turn.request)) variables?.restoreVariables(turn);
  else if (variables) {
    const source = turn.conversation.some(({ role }) => role === 'assistant') ? 'resume' : 'startup';
    const { context = '' } = await variables.collectingVariables(turn, (env) =>
      runHooks(scope, { event: 'SessionStart', fields: { source }, subject: { name: source }, env }),
    );
    const isNew = !turn.conversation.some(({ content }) => content === asContext(context));
    if (context && isNew) turn.add({ role: 'user', kind: 'notice', content: asContext(context) });
  }
  if (prompt) await submitPrompt(scope, turn, [prompt.text, prompt.piped].filter(Boolean).join('\n\n'));
}

function asContext(output: string): string {
  return `Context from a hook:\n${output}`;
}

async function submitPrompt(scope: HookScope, turn: Turn, text: string): Promise<void> {
  const { context, objection } = await runHooks(scope, { event: 'UserPromptSubmit', fields: { prompt: text } });
  if (objection) throw blocked('UserPromptSubmit', 'the prompt', objection, 'It was neither sent nor stored.');
  if (context) turn.add({ role: 'user', kind: 'notice', content: asContext(context) });
}
