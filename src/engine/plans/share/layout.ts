import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Remote } from '../../../git/remote.ts';
import { git } from '../../../git/run.ts';
import { isValidName } from '../../../store/plans.ts';
import { requireKnownFormat, type Store } from '../../../store/store.ts';

/** No branch can have a name with a `+`, so these stand beside the branches of `refs/plank/<plan>/`. */
export const ROOT = '+root';
export const CURRENT = '+current';
export const CHECKPOINT = '+checkpoint-';

/** A plan as a remote holds it. Each value is a turn's id. */
export interface SharedPlan {
  branches: Map<string, string>;
  checkpoints: Map<string, string>;
  /** Its first turn, which tells it from another plan of the same name. */
  root?: string;
  /** The tip that its pusher was on. */
  current?: string;
}

export function sharedRef(plan: string, name: string): string {
  return `refs/plank/${plan}/${name}`;
}

export function emptyPlan(): SharedPlan {
  return { branches: new Map(), checkpoints: new Map() };
}

/** The plans that a remote holds, by name. Where the remote is itself a store, they are its own. */
export async function listShared(remote: Remote): Promise<Map<string, SharedPlan>> {
  const format = join(remote.address, 'plank/format');
  const isStore = existsSync(format);
  if (isStore) requireKnownFormat(Number(readFileSync(format, 'utf8')), `The store ${remote.name}`);
  const refs = await (isStore ? remote.list('refs/heads/*', 'refs/tags/*') : remote.list('refs/plank/*'));
  const plans = new Map<string, SharedPlan>();
  for (const [ref, id] of refs) {
    const [, space, name = '', leaf = '', ...deeper] = ref.split('/');
    if (!isValidName(name) || deeper.length > 0) continue;
    const plan = plans.get(name) ?? emptyPlan();
    plans.set(name, plan);
    const checkpoint = space === 'tags' ? leaf : leaf.startsWith(CHECKPOINT) && leaf.slice(CHECKPOINT.length);
    if (leaf === ROOT) plan.root = id;
    else if (leaf === CURRENT) plan.current = id;
    else if (checkpoint && isValidName(checkpoint)) plan.checkpoints.set(checkpoint, id);
    else if (isValidName(leaf)) plan.branches.set(leaf, id);
  }
  return new Map([...plans].filter(([, { branches }]) => branches.size > 0));
}

export function tipsOf({ branches, checkpoints }: SharedPlan): string[] {
  return [...new Set([...branches.values(), ...checkpoints.values()])];
}

/** Runs git on the store, with none of the user's configuration. */
export function gitOnStore({ dir }: Store, args: readonly string[]): Promise<string> {
  return git(dir, ['--git-dir=.', ...args], {
    env: { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_COUNT: '0' },
  });
}

export async function revListOnStore(store: Store, ...args: string[]): Promise<string[]> {
  return (await gitOnStore(store, ['rev-list', '--no-object-names', ...args])).split('\n').filter(Boolean);
}

/** The ids from a turn back to its plan's root. Unlike an outline, this trusts nothing in a turn. */
export function ancestry(store: Store, id: string): Promise<string[]> {
  return revListOnStore(store, '--first-parent', id);
}
