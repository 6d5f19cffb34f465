import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPossible } from '../errors.ts';
import { type Move, withMove } from './moves.ts';
import { type BranchName, headText, type PlanNotes, readHead, readNotes, withNotes } from './plans.ts';
import { keepReachable, prepareRefMoves, type RefMove } from './refs.ts';
import { sessionFile, sessionFiles } from './sessions.ts';
import type { Store } from './store.ts';
import { replaceFiles, type StoreFiles, withGitLocks, withRefsLock } from './transaction.ts';

/** All that one command changes in the store's refs. It is plain data, and publishing it twice does no harm. */
export interface Publication {
  reason: string;
  refs: RefMove[];
  /** The branch to make current, or `null` for none. */
  current?: BranchName | null;
  /** The branch that its plan is to be on, whether or not that plan is current. */
  onto?: BranchName;
  /** A plan that is not to be current any more. */
  leaves?: string;
  /** A plan that is deleted, or `renamed`. Every session that is on it follows. */
  removes?: { plan: string; renamed?: string };
  /** The session that moves, where another may come to finish the publication. */
  session?: string;
  notes?: { plan: string } & PlanNotes;
  move?: { plan: string } & Move;
}

/** Makes the written objects durable, and only then lets refs name them: all of the publication, or none of it. */
export async function publish(store: Store, publication: Publication): Promise<void> {
  const { reason, refs, move } = publication;
  await store.objects.flush();
  await withRefsLock(store, async () => {
    const others = filesBesideRefs(store, publication);
    const locked = new Set(refs.flatMap(({ ref, to }) => (to ? ref : [ref, 'packed-refs'])));
    if (others.has('HEAD')) locked.add('HEAD');
    await withGitLocks(store, locked, () => {
      const moved = prepareRefMoves(store, refs, reason);
      if (move?.wrote) keepReachable(store, move.wrote, `${reason} wrote to the project`);
      replaceFiles(store, new Map([...moved, ...others]));
    });
    // A plan's directory goes with its last ref, as in git.
    for (const { ref, to } of refs) if (!to) ifPossible(() => rmdirSync(join(store.dir, dirname(ref))));
  });
}

function filesBesideRefs(store: Store, publication: Publication): StoreFiles {
  const { current, onto, notes, move } = publication;
  const files: StoreFiles = new Map();
  if (move) files.set(...withMove(store, move));
  if (notes) files.set(...withNotes(store, notes));
  const head = readHead(store);
  if (onto && onto.plan !== head?.plan) files.set(...withNotes(store, { plan: onto.plan, branch: onto.branch }));
  // A plan that is left remembers its branch, which is `main` unless its notes say otherwise.
  if (current && head && head.plan !== current.plan && head.branch !== (readNotes(store, head.plan).branch ?? 'main'))
    files.set(...withNotes(store, { plan: head.plan, branch: head.branch }));
  return new Map([...files, ...movedHeads(store, publication)]);
}

/** Only the publishing session and the project move, unless a plan loses its name. */
function movedHeads(
  store: Store,
  { current, onto, leaves, removes, session = store.session }: Publication,
): StoreFiles {
  const files: StoreFiles = new Map();
  const own = ['HEAD', ...(session ? [sessionFile(session)] : [])];
  for (const file of own) {
    const at = readHead(store, file);
    if (onto && onto.plan === at?.plan && onto.branch !== at.branch) files.set(file, headText(onto));
    if (current !== undefined) files.set(file, headText(current));
    if (at && at.plan === leaves) files.set(file, headText(null));
  }
  for (const file of removes ? ['HEAD', ...sessionFiles(store.dir)] : []) {
    const at = readHead(store, file);
    if (at && at.plan === removes?.plan)
      files.set(file, headText(removes.renamed ? { ...at, plan: removes.renamed } : null));
  }
  return files;
}
