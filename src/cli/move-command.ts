import { listChanges } from '../engine/changes.ts';
import { type Combined, type Moved, noticeDeferred, type RevertOptions } from '../engine/history.ts';
import { namePaths } from '../engine/project.ts';
import { PlankError } from '../errors.ts';
import { moveData, renderChanges, renderMove } from '../ui/history.ts';
import { typed } from '../ui/terms.ts';
import { safeLine } from '../ui/text.ts';
import { type Declaration, PlankCommand } from './command.ts';
import { jsonFlag, switchFlag, textFlag } from './flags.ts';

/** For a move that writes the undoing of the applies that it crosses. */
export const moveFlags = {
  'skip-revert': switchFlag('Leave your files as they are, and do not revert applied changes'),
  ...jsonFlag,
};

/** For a move that leaves that undoing pending. */
export const branchingFlags = {
  revert: switchFlag('Also revert applied changes in your files, instead of staging the revert', {
    exclusive: ['skip-revert'],
  }),
  ...moveFlags,
};

export const nameFlag = { name: textFlag('A name for the new plan branch', '<name>') };

export function revertOptions(flags: object): RevertOptions {
  const { revert, 'skip-revert': skipRevert } = flags as { revert?: boolean; 'skip-revert'?: boolean };
  return { revert, skipRevert };
}

/** A command that moves the head. */
export abstract class MoveCommand<T extends Declaration> extends PlankCommand<T> {
  get revertOptions(): RevertOptions {
    return revertOptions(this.flags);
  }

  reportMove(moved: Moved): void {
    this.report(moveData(moved), () => renderMove(moved, this.paint, this.placeFlags));
    noticeDeferred(this.user, moved);
  }
}

/** A command that brings changes from elsewhere in the plan onto the branch. */
export abstract class CombineCommand<T extends Declaration> extends PlankCommand<T> {
  reportCombined({ turn, conflicts, ...combined }: Combined): void {
    const changes = listChanges(combined.changes);
    this.report({ turn: turn?.id ?? null, changes, conflicts }, () =>
      turn?.parent
        ? [
            safeLine(turn.record.summary),
            ...renderChanges(changes, this.paint),
            this.paint('dim', `${typed('rewind')} ${turn.parent.slice(0, 8)} takes this back.`),
          ]
        : 'This plan branch already has those changes.',
    );
    if (conflicts.length === 0) return;
    throw new PlankError('conflict', `The conflict in ${namePaths(conflicts)} is stored with the plan.`, {
      next: `Run ${typed('resolve')}, or ${typed('apply')} --markers.`,
    });
  }
}
