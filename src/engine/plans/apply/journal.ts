import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProjectHead } from '../../../git/head.ts';
import type { GitEntry, IndexEntry } from '../../../git/objects.ts';
import type { Publication } from '../../../store/publish.ts';
import { parseLines, readStoreFile, type Store, writeStoreFile } from '../../../store/store.ts';
import type { Change } from '../../../vfs/changeset.ts';
import { lstatIfAny } from '../../../vfs/disk.ts';

/** What a command is writing to the project, and how the store is to change once it has. */
export interface ApplyJournal {
  token: string;
  changes: [string, Change][];
  newDirectories?: string[];
  head?: ProjectHead;
  publication: Publication;
}

/** What `--commit` has staged in the user's index for the commit that it is making on `head`. */
export interface CommitJournal {
  head?: string;
  /** By path from the repository's top. `merged` is set where `staged` holds staged edits of the user's too. */
  entries: { path: string; before?: IndexEntry; staged?: GitEntry; merged?: boolean }[];
  /** The `git commit`, which may outlive Plank. */
  process?: string;
}

/** A move of the user's git branch, with the index's part in it, and how the store is to change once it is made. */
export interface BranchJournal {
  branch?: string;
  /** HEAD before the move. Only in a rebase is that not `from`, the branch's own commit. */
  head?: string;
  from?: string;
  to?: string;
  /** The id of the user's operation that the move ends. */
  concludes?: string;
  entries: { path: string; before?: IndexEntry; after?: GitEntry }[];
  publication: Publication;
}

interface JournalFile<T> {
  exists(store: Store): boolean;
  /** `undefined` if there is none, or none that can be read. */
  read(store: Store): T | undefined;
  write(store: Store, journal: T): void;
  clear(store: Store): void;
}

function journalFile<T>(name: string): JournalFile<T> {
  return {
    exists: (store) => lstatIfAny(join(store.dir, name)) !== undefined,
    read: (store) => parseLines<T>(readStoreFile(store, name))[0],
    write: (store, journal) => writeStoreFile(store, name, JSON.stringify(journal)),
    clear: (store) => rmSync(join(store.dir, name), { force: true }),
  };
}

export const APPLY_JOURNAL = journalFile<ApplyJournal>('plank/apply.json');
export const BRANCH_JOURNAL = journalFile<BranchJournal>('plank/branch.json');
export const COMMIT_JOURNAL = journalFile<CommitJournal>('plank/commit.json');
