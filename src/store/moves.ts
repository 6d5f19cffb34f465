import { planFile } from './plans.ts';
import { parseLines, readStoreFile, type Store, writeStoreFile } from './store.ts';

export interface Position {
  branch: string;
  turn: string;
}

/** One move of a plan's head, with all that it takes to reverse it. */
export interface Move {
  id: string;
  command: string;
  time: string;
  from: Position;
  to: Position;
  /** Where `to.branch` stood before. Absent if the move made that branch. */
  replaced?: string;
  /** A commit whose `applied/` holds what the move wrote to the project. */
  wrote?: string;
  /** Set if the move left the plan on the branch that it was on. */
  aside?: boolean;
  /** The id of the move that this one reversed. */
  reverses?: string;
}

/** A plan's moves, oldest first. */
export function readMoves(store: Store, plan: string): Move[] {
  const moves = parseLines<Move>(readStoreFile(store, planFile(plan, 'moves.jsonl')));
  // Finishing a killed move may log it a second time.
  return [...new Map(moves.map((move) => [move.id, move])).values()];
}

/** Forgets the moves that were made before a time. Hold the refs' lock. */
export function dropMoves(store: Store, plan: string, before: Date): void {
  const kept = readMoves(store, plan).filter(({ time }) => Date.parse(time) >= before.getTime());
  writeStoreFile(store, planFile(plan, 'moves.jsonl'), kept.map((move) => JSON.stringify(move)).join('\n'));
}

/** The plan's log of moves with one more: its path and its text. */
export function withMove(store: Store, { plan, ...move }: { plan: string } & Move): [string, string] {
  const path = planFile(plan, 'moves.jsonl');
  return [path, `${readStoreFile(store, path) ?? ''}\n${JSON.stringify(move)}`];
}
