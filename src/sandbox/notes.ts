import { join } from 'node:path';
import { plankHome } from '../config/paths.ts';
import type { Outcome } from './options.ts';
import type { SortedWrites } from './sort-writes.ts';

const SHOWN = 5;
const DENIED_WRITE = /read-only file system|\bEROFS\b/i;
const DENIED_CONNECTION =
  /network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|\bENOTFOUND\b|could not resolve|temporary failure in name resolution|name or service not known|nodename nor servname|failed to connect to|couldn't connect to|connection refused|\bECONNREFUSED\b/i;

/** A few paths in a sentence. */
export function listed(paths: readonly string[]): string {
  const more = paths.length - SHOWN;
  return paths.slice(0, SHOWN).join(', ') + (more > 0 ? ` and ${more.toLocaleString('en')} more` : '');
}

export function droppedNotes({ git, hidden }: SortedWrites): string[] {
  const notes: string[] = [];
  // Git rewrites its index even when it only reports.
  if (git.some((path) => !/(^|\/)index(\.lock)?$/.test(path))) {
    notes.push('Writes to .git are dropped: commits, branches and stashes do not last past the command.');
  }
  if (hidden.length > 0) notes.push(`Hidden files are never kept or deleted: ${listed(hidden)}.`);
  return notes;
}

export interface Limits {
  confiner: 'bubblewrap' | 'seatbelt' | 'none';
  network: boolean;
  /** The project's hidden paths, which the command could not see. */
  hidden: readonly string[];
}

/** Explains the failures in a command's output that the sandbox may have caused, with what would allow them. */
export function denialNotes({ output, exitCode }: Outcome, { confiner, network, hidden }: Limits): string[] {
  const notes: string[] = [];
  const file = join(plankHome(), 'sandbox.json');
  const isWriteDenied = DENIED_WRITE.test(output) || (confiner === 'seatbelt' && /not permitted|EPERM/.test(output));
  if (confiner !== 'none' && isWriteDenied) {
    notes.push(
      `The sandbox allows writes only to the project and $TMPDIR. The user can allow others with "writablePaths" in ${file}.`,
    );
  }
  if (confiner !== 'none' && !network && DENIED_CONNECTION.test(output)) {
    notes.push(`The sandbox has no network. The user can allow it with --network, or "network": true in ${file}.`);
  }
  if (exitCode === 0) return notes;
  const named = hidden.filter((path) => output.includes(path));
  if (named.length > 0) notes.push(`Hidden from commands: ${listed(named)}. The user decides that in .plankignore.`);
  if (
    confiner === 'bubblewrap' &&
    /cross-device link|\bEXDEV\b|too large for defined data type|\bEOVERFLOW\b/.test(output)
  ) {
    notes.push(
      "The overlay cannot rename(2) an existing directory (mv can) or change another owner's files. The user can set PLANK_SANDBOX=mirror.",
    );
  }
  return notes;
}
