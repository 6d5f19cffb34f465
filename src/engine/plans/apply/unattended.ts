import { AGREE, requireConsent } from '../../../config/user.ts';
import { hint, operation, PlankError } from '../../../errors.ts';
import { earlierWarning } from '../../../sandbox/git/set-aside.ts';
import type { CheckResult } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { readHeader } from '../../../store/turns.ts';
import { isCheckOutdated, passesByEditedTests } from '../checked.ts';
import { describeDoubts, doubtsAbout } from '../doubts.ts';
import type { Place } from '../place.ts';
import { type Draft, namePaths } from '../record.ts';
import { savedScratchDir } from '../scratch.ts';
import { agentSettingsWarning } from './agent-settings.ts';
import { type Applied, type ApplyOptions, applyPending } from './apply.ts';
import { findOnlyCopies } from './only-copies.ts';

export interface UnattendedOptions extends Pick<ApplyOptions, 'paths' | 'commit' | 'setup' | 'writer'> {
  /** What the running turn's shell knows about a stash or a checkout that a command left behind. */
  gitWarning?: string;
  /** Set when an outside agent asks for the apply. */
  byAgent?: boolean;
  /** The result of a check that is not recorded on this branch. */
  check?: CheckResult;
}

/** Applies changes that the user has not seen: after a turn or its attempts, in a worktree, or for an MCP client. */
export function applyUnattended(place: Place, options: UnattendedOptions = {}): Promise<Applied> {
  return applyPending(place, { ...options, approve: approveUnattended(place, options) });
}

/** All the rules for when such an apply, or a landing, may write. */
export function approveUnattended(
  place: Place,
  { gitWarning, byAgent, check }: UnattendedOptions,
): NonNullable<ApplyOptions['approve']> {
  return async ({ tip, workspace }, changes, committed) => {
    const warning = gitWarning ?? earlierWarning(savedScratchDir(place), workspace);
    if (warning) throw new PlankError('unfinished', `Nothing was applied. ${warning}`);
    if (passesByEditedTests(check ?? (await currentCheck(place, { tip, workspace })))) {
      throw new PlankError(
        'unfinished',
        'Nothing was applied, since the check passes only because tests were edited.',
        {
          next: hint`If those edits are right, run ${operation('apply')}.`,
        },
      );
    }
    const [doubt] =
      check?.doubts ?? describeDoubts(await doubtsAbout(tip.state.doubts ?? [], changes, workspace.blobs));
    if (doubt) {
      throw new PlankError('unfinished', `Nothing was applied. ${doubt}`, {
        next: hint`Read it with ${operation('diff')}, and run ${operation('apply')} if it is right.`,
      });
    }
    const review = hint`The changes stay pending: see ${operation('diff')}, then run ${operation('apply')}.`;
    const settings = await agentSettingsWarning(place, changes, byAgent, committed);
    if (settings)
      await requireConsent(place.user, `${settings} Apply that?`, `Nothing was applied. ${settings}`, review);
    const lost = await findOnlyCopies(place, tip, changes);
    const question = `The changes delete content that git has no copy of, in ${namePaths(lost, 10)}. Apply that?`;
    if (lost.length > 0 && !(await place.user.confirm(question, [AGREE, review])))
      throw new PlankError('failed', 'Nothing was applied.', { next: review });
  };
}

/** The branch's last check, if it is one that holds an apply back and the files are still those that it ran on. */
async function currentCheck(
  place: Place,
  { tip, workspace }: Pick<Draft, 'tip' | 'workspace'>,
): Promise<CheckResult | undefined> {
  const last = (await new Outline(place.store, place.plan).path(tip.id)).find((turn) => turn.check);
  if (!last || !passesByEditedTests(last.check)) return undefined;
  return (await isCheckOutdated(workspace, (await readHeader(place.store, last.id)).record)) ? undefined : last.check;
}
