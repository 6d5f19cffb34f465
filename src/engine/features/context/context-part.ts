import { hint, operation, PlankError } from '../../../errors.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';

/** The tools that show a file's text, or put it where it could be read, each with its argument for the file. */
const REVEALS = new Map(Object.entries({ read: 'path', edit: 'path', move: 'from' }));

/** Brings the loaded context up to date before the model's first step. A subagent has a context of its own. */
export function contextPart({ request, state }: Turn): TurnPart | undefined {
  if (state.context.length === 0 || request.modelFree || ['subagent', 'compact'].includes(request.kind))
    return undefined;
  return { begin: async (turn) => (await import('./refresh.ts')).refreshContext(turn) };
}

/** With `auto-load-context` off, the model reads only what was loaded, named in a prompt, or written by the plan. */
export function loadedOnlyPart({ config }: Turn): TurnPart | undefined {
  if (config['auto-load-context']) return undefined;
  const allowed = new Set<string | undefined>();
  async function allow({ state, conversation, workspace }: Turn): Promise<void> {
    const loaded = state.context.flatMap(({ kind, name }) => (kind === 'file' ? name : []));
    const named = conversation.flatMap((message) => (message.role === 'user' && message.path) || []);
    for (const path of [...loaded, ...named])
      if (!allowed.has(path)) allowed.add(path).add(await workspace.resolve(path));
  }
  return {
    // A compaction may drop the message that shows a named file.
    beforeStep: allow,

    async aroundCall({ name, input }, turn, run) {
      const { workspace, state } = turn;
      await allow(turn);
      const isWithheld = (path: string): boolean => !allowed.has(path) && !workspace.changes.has(path);
      if (name === 'search') {
        const hidden = (path: string): boolean =>
          turn.hidden(path) || (isWithheld(path) && workspace.kind(path) === 'file');
        const result = await run({ ...turn, hidden });
        return { ...result, content: `${result.content}\n[Only loaded files were searched.]` };
      }
      const given = input[REVEALS.get(name) ?? ''];
      if (typeof given !== 'string' || given in state.documents) return run();
      const path = await workspace.resolve(given);
      const kind = path === undefined ? undefined : workspace.kind(path);
      if (path === undefined || !kind || !isWithheld(path) || (kind === 'directory' && name !== 'move')) return run();
      throw new PlankError('failed', `${given} is not loaded, and auto-load-context is off.`, {
        next: hint`Ask the user to run ${operation('load')} ${given}.`,
      });
    },
  };
}
