import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists } from '../errors.ts';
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

/** Whether a turn that wrote to a project came from a remote. Every such turn has a restraint. */
export function wasAppliedElsewhere(store: Store, id: string): boolean {
  return readRestraint(store, id) !== undefined;
}

/** Removes the restraints of the turns that the store no longer has. */
export function dropRestraints(store: Store, held: ReadonlySet<string>): void {
  const dir = join(store.dir, 'plank/pulled');
  for (const id of ifExists(() => readdirSync(dir)) ?? []) if (!held.has(id)) rmSync(join(dir, id));
}

export function writeRestraint(store: Store, id: string, restraint: Restraint): void {
  writeStoreFile(store, `plank/pulled/${id}`, JSON.stringify(restraint));
}
