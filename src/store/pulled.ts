import type { State } from './format.ts';
import { readStoreFile, type Store, writeStoreFile } from './store.ts';

/**
 * What holds here in place of a pulled turn's own settings. The commit must stay as it is, to keep its id, so this is
 * laid over it whenever it is read. A turn that has one also loses the name of its prompt's file.
 */
export type Restraint = Pick<State, 'config' | 'context'>;

export function readRestraint(store: Store, id: string): Restraint | undefined {
  const text = readStoreFile(store, `plank/pulled/${id}`);
  return text === undefined ? undefined : JSON.parse(text);
}

export function writeRestraint(store: Store, id: string, restraint: Restraint): void {
  writeStoreFile(store, `plank/pulled/${id}`, JSON.stringify(restraint));
}
