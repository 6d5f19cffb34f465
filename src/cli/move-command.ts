import { type Command, Flags } from '@oclif/core';
import type { Moved } from '../engine/history/move.ts';
import type { RevertOptions } from '../engine/history/travel.ts';
import { namePaths } from '../engine/plans/record.ts';
import { moveData, renderMove } from '../ui/history.ts';
import { PlankCommand } from './command.ts';
import { jsonFlag } from './flags.ts';

/** For a move that writes the undoing of the applies that it crosses. */
export const moveFlags = {
  'skip-revert': Flags.boolean({ summary: 'Take the project as it is, whatever was applied in between' }),
  ...jsonFlag,
};

/** For a move that leaves that undoing pending. */
export const branchingFlags = {
  revert: Flags.boolean({
    summary: 'Undo crossed applies in the project, instead of leaving that pending',
    exclusive: ['skip-revert'],
  }),
  ...moveFlags,
};

/** A command that moves the head. */
export abstract class MoveCommand<T extends typeof Command> extends PlankCommand<T> {
  get revertOptions(): RevertOptions {
    const flags = this.flags as { revert?: boolean; 'skip-revert'?: boolean };
    return { revert: flags.revert, skipRevert: flags['skip-revert'] };
  }

  reportMove(moved: Moved): void {
    this.report(moveData(moved), () => renderMove(moved, this.paint));
    if (moved.deferred.length === 0) return;
    const applied = `The project holds other applies than this turn did, in ${namePaths(moved.deferred)}.`;
    this.user.notice(`${applied} Undoing that is pending: plank apply writes it, as --revert would have.`);
  }
}
