import { loadOutsideAgents } from '../../../config/outside-agents.ts';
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
 * This names those among the changes and the `committed` paths, in a plan where an outside agent has worked.
 */
export async function agentSettingsWarning(
  place: Place,
  changes: Changeset,
  byAgent = false,
  committed: readonly string[] = [],
): Promise<string | undefined> {
  const { store, plan } = place;
  const isSetting = matchesPatterns([
    ...OTHER_SETTINGS,
    ...[...loadOutsideAgents().values()].flatMap((one) => one.projectSettings),
  ]);
  const paths = [...new Set([...committed, ...[...changes].flatMap(([path, { file }]) => (file ? path : []))])]
    .filter((path) => isSetting(path))
    .sort();
  if (paths.length === 0) return undefined;
  if (!byAgent && ![...(await new Outline(store, plan).reach(allTips(place))).values()].some(agentOf)) return undefined;
  return `Programs take settings and hooks from ${namePaths(paths, 10)}, and run those outside the sandbox.`;
}
