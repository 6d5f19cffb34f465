// The review page runs this too, so it imports only a type.
import type { ConflictHunk } from '../vfs/markers.ts';

export const CHOICES = ['mine', 'plan', 'both'] as const;
/** The first side, the last side, all of them, or the side with this index. */
export type Choice = (typeof CHOICES)[number] | number;

/** The side that a choice keeps. For `both` it is the last, which the text then ends with. */
export function chosenSide<T>(sides: readonly T[], choice: Choice): T | undefined {
  return sides.at(typeof choice === 'number' ? choice : choice === 'mine' ? 0 : -1);
}

export function keptLines({ sides }: ConflictHunk, choice: Choice): string[] {
  return choice === 'both' ? sides.flatMap(({ lines }) => lines) : (chosenSide(sides, choice)?.lines ?? []);
}
