import { readdirSync } from 'node:fs';
import { ifExists, PlankError } from '../errors.ts';
import { appendStoreFile, readStoreFile, type Store } from './store.ts';
import type { StoreFiles } from './transaction.ts';

const NONE = '0'.repeat(40);

/** A ref's move from one turn to another. `from` is absent for a new ref, and `to` for a deleted one. */
export interface RefMove {
  ref: string;
  from?: string;
  to?: string;
}

export function branchRef(plan: string, branch: string): string {
  return `refs/heads/${plan}/${branch}`;
}

export function checkpointRef(plan: string, name: string): string {
  return `refs/tags/${plan}/${name}`;
}

export function readRef(store: Store, ref: string): string | undefined {
  return readStoreFile(store, ref)?.trim() ?? packedRefs(store).get(ref);
}

/** The refs under a prefix that ends with `/`, by the rest of their names, in order. */
export function listRefs(store: Store, prefix: string): Map<string, string> {
  const under = (at: string): string[] =>
    (ifExists(() => readdirSync(`${store.dir}/${prefix}${at}`, { withFileTypes: true })) ?? []).flatMap((entry) => {
      if (entry.isDirectory()) return under(`${at}${entry.name}/`);
      return entry.name.endsWith('.lock') ? [] : at + entry.name;
    });
  // Loose refs come first: git writes a ref to the packed list before it removes the loose one.
  const loose = under('').map((name): [string, string | undefined] => [name, readRef(store, prefix + name)]);
  const packed = [...packedRefs(store)].filter(([ref]) => ref.startsWith(prefix));
  const all = new Map([...packed.map(([ref, id]) => [ref.slice(prefix.length), id] as const), ...loose]);
  const present = [...all].filter((pair): pair is [string, string] => pair[1] !== undefined);
  return new Map(present.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * The names of the directories under a prefix that hold a ref, in order. This reads no loose ref. With `evenEmpty` it does
 * not open the directories either, and so also lists one that a killed command left empty.
 */
export function listRefDirectories(store: Store, prefix: string, { evenEmpty = false } = {}): string[] {
  const inside = (path: string): string[] => ifExists(() => readdirSync(`${store.dir}/${prefix}${path}`)) ?? [];
  const loose = inside('').filter((name) => evenEmpty || inside(name).some((ref) => !ref.endsWith('.lock')));
  const packed = [...packedRefs(store).keys()].flatMap((ref) => {
    const [name = '', below] = ref.startsWith(prefix) ? ref.slice(prefix.length).split('/') : [];
    return below ? name : [];
  });
  return [...new Set([...loose, ...packed])].sort((a, b) => (`${a}/` < `${b}/` ? -1 : 1));
}

function packedRefs(store: Store): Map<string, string> {
  const lines = readStoreFile(store, 'packed-refs')?.match(/^[0-9a-f]{40} .+$/gm) ?? [];
  return new Map(lines.map((line) => [line.slice(41), line.slice(0, 40)]));
}

/** Logs moves, and gives the files that make them, if each ref is still where it was read or has arrived already. */
export function prepareRefMoves(store: Store, moves: readonly RefMove[], reason: string): StoreFiles {
  const due = moves.filter(({ ref, to }) => readRef(store, ref) !== to);
  const stale = due.find(({ ref, from }) => readRef(store, ref) !== from);
  if (stale) throw new PlankError('failed', `Another command has just moved ${stale.ref}.`, { next: 'Try again.' });
  const files: StoreFiles = new Map();
  const deleted = new Set(due.flatMap(({ ref, to }) => (to ? [] : ref)));
  // A packed ref goes first, or it would show again in between.
  if (deleted.size > 0 && [...packedRefs(store).keys()].some((ref) => deleted.has(ref))) {
    const lines = readStoreFile(store, 'packed-refs')?.split('\n') ?? [];
    files.set('packed-refs', lines.filter((line) => !deleted.has(line.slice(41))).join('\n'));
  }
  for (const { ref, from, to } of due) {
    const line = reflogLine(from, to, `${reason} (${ref.replace(/^refs\/\w+\//, '')})`);
    appendStoreFile(store, 'logs/HEAD', line);
    files.set(ref, to && `${to}\n`);
    if (to) appendStoreFile(store, `logs/${ref}`, line);
    else files.set(`logs/${ref}`, undefined);
  }
  return files;
}

/** The branches that went with a deleted plan, as `plan/branch`, and their last turns, as far back as the log reaches. */
export function deletedPlanTips(store: Store): { name: string; id: string }[] {
  const lines = (readStoreFile(store, 'logs/HEAD') ?? '').matchAll(/^(\w{40}) 0{40} .*\tdelete-plan \((.+)\)$/gm);
  return [...lines].map(([, id = '', name = '']) => ({ name, id }));
}

/** Names a commit in the log of all moves, which keeps it reachable with no ref. */
export function keepReachable(store: Store, id: string, reason: string): void {
  appendStoreFile(store, 'logs/HEAD', reflogLine(id, id, reason));
}

function reflogLine(from: string | undefined, to: string | undefined, reason: string): string {
  const person = `Plank <plank@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  return `${from ?? NONE} ${to ?? NONE} ${person}\t${reason.replace(/\s+/g, ' ')}\n`;
}
