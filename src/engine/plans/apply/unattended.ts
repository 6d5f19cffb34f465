import { PlankError } from '../../../errors.ts';
import { earlierWarning } from '../../../sandbox/git/set-aside.ts';
import type { Place } from '../place.ts';
import { scratchDir } from '../scratch.ts';
import { confirmAgentSettings } from './agent-settings.ts';
import { type Applied, type ApplyOptions, applyPending } from './apply.ts';
import { confirmOnlyCopies } from './only-copies.ts';

export interface UnattendedOptions extends Pick<ApplyOptions, 'paths' | 'commit' | 'writer'> {
  /** What the running turn's shell knows about a stash or a checkout that a command left behind. */
  gitWarning?: string;
  /** Set when an outside agent asks for the apply. */
  byAgent?: boolean;
}

/**
 * Applies changes that the user has not seen: after a turn or its attempts, in a worktree, or for an MCP client. All the
 * rules for when such an apply may write are here.
 */
export function applyUnattended(
  place: Place,
  { gitWarning, byAgent, ...options }: UnattendedOptions = {},
): Promise<Applied> {
  return applyPending(place, {
    ...options,
    async approve({ tip, workspace }, changes) {
      const warning = gitWarning ?? earlierWarning(scratchDir(place), workspace);
      if (warning) throw new PlankError('unfinished', `Nothing was applied. ${warning}`);
      await confirmAgentSettings(place, changes, byAgent);
      await confirmOnlyCopies(place, tip, changes);
    },
  });
}
