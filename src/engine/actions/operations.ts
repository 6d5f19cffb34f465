// What the command line, MCP and the library all offer. Each gives the data that `--json` prints, and needs no plan.
import { listChanges } from '../../vfs/changeset.ts';
import { type ApplyOptions, applyPending } from '../plans/apply/apply.ts';
import { findPlace, type Project, readTip } from '../plans/place.ts';

export interface ApplyResult {
  turn: string | null;
  changes: ReturnType<typeof listChanges>;
  /** The files that now hold conflict markers. */
  conflicts: string[];
  commit: string | null;
  /** What the pending commits did to the git branch, in words. */
  landed?: string;
}

/** An apply `byAgent` has not been seen by the user, so it follows the rules for an unattended one. */
export async function applyChanges(
  project: Project,
  options: ApplyOptions & { byAgent?: boolean },
): Promise<ApplyResult> {
  const place = findPlace(project);
  if (!place) return { turn: null, changes: [], conflicts: [], commit: null };
  const apply = options.byAgent ? (await import('../plans/apply/unattended.ts')).applyUnattended : applyPending;
  const { check } = (await readTip(place)).record;
  const { turn, changes, marked, commit = null, landed } = await apply(place, options);
  if (turn && check?.passed === false) project.user.notice(`The last check of this work failed: ${check.command}`);
  return { turn: turn?.id ?? null, changes: listChanges(changes), conflicts: marked, commit, landed };
}
