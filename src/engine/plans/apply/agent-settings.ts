import { loadOutsideAgents } from '../../../config/outside-agents.ts';
import { hint, operation, PlankError } from '../../../errors.ts';
import { agentOf } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { matchesPatterns } from '../../../vfs/hidden.ts';
import { allTips, type Place } from '../place.ts';
import { namePaths } from '../record.ts';

/** Where Plank, git's hook managers and editors look for commands to run. */
const OTHER_SETTINGS = `.plank .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml .cursor
  **/.vscode/tasks.json **/.vscode/mcp.json`.split(/\s+/);

/**
 * An agent's settings in a project can hold hooks, which would run the next time that it is started outside the sandbox.
 * In a plan where an outside agent has worked, an `automatic` apply of those needs a person's consent. Any other names them.
 */
export async function confirmAgentSettings(place: Place, changes: Changeset, automatic = false): Promise<void> {
  const { store, plan, user } = place;
  const isSetting = matchesPatterns([
    ...OTHER_SETTINGS,
    ...[...loadOutsideAgents().values()].flatMap((one) => one.projectSettings),
  ]);
  const paths = [...changes].flatMap(([path, { file }]) => (file && isSetting(path) ? path : [])).sort();
  if (paths.length === 0 || ![...(await new Outline(store, plan).reach(allTips(place))).values()].some(agentOf)) return;
  const warning = `Programs take settings and hooks from ${namePaths(paths, 10)}, and run those outside the sandbox.`;
  if (!automatic) return user.notice(warning);
  const answer = await user.askInPerson?.(`${warning} Apply that?`).catch((error: unknown) => {
    if (!(error instanceof PlankError && error.kind === 'needs-answer')) throw error;
  });
  if (answer) return;
  throw new PlankError(answer === false ? 'failed' : 'needs-answer', `Nothing was applied. ${warning}`, {
    next: hint`The changes stay pending: see ${operation('diff')}, then run ${operation('apply')}.`,
  });
}
