// Tells whoever ran a command which of its failures the sandbox caused, and what would allow it.
import { basename, join, resolve } from 'node:path';
import { plankHome } from '../../config/paths.ts';
import { expandHome } from '../../config/sandbox.ts';
import { WITHHELD } from '../../config/secrets.ts';
import { hint, option } from '../../errors.ts';
import { isNamedLikeSecret } from '../../vfs/hidden.ts';
import { listed } from '../notes.ts';
import type { Note, Outcome } from '../options.ts';
import { quote } from '../process/command-line.ts';
import { innermost, realPaths } from './paths.ts';
import { accessTo, type Reach } from './reach.ts';

const DENIED_WRITE = /read-only file system|\bEROFS\b/i;
const NO_ROUTE =
  /network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|\bENOTFOUND\b|could not resolve|temporary failure in name resolution|name or service not known|nodename nor servname/i;
const REFUSED = /failed to connect to|couldn't connect to|connection refused|\bECONNREFUSED\b/i;
const MISSING =
  /no such file|\bENOENT\b|not found|(cannot|can't|could not|couldn't|unable to|failed to) (find|open|read|load|locate|access)|does not exist|not permitted/i;
/** A path that may lead out of the project: in quotes, or up to a space or punctuation. */
const OUTSIDE_PATH = /(?<=['"‘`])(?:~|\.\.)?\/[^'"’`\n]+|(?<![\w.~/-])(?:~|\.\.)?\/[^\s'"’`:,;()<>[\]]+/g;
const MOST_LINES_SEARCHED = 50;
/** The exit code of a command that the filter on system calls has ended. */
const BAD_SYSTEM_CALL = 159;

export interface Limits {
  confiner: 'bubblewrap' | 'seatbelt' | 'none';
  reach: Reach;
  /** The project, and then git's directories. */
  places: readonly string[];
  isHomeWritable: boolean;
  /** The project's hidden paths and the user's variables, which the command could not see. */
  hidden: readonly string[];
  withheld: readonly string[];
}

/** Explains the failures in a command's output that the sandbox may have caused, and that `said` does not explain. */
export function denialNotes({ output, exitCode }: Outcome, limits: Limits, said: readonly Note[]): Note[] {
  const { confiner, reach, hidden, withheld } = limits;
  const notes: Note[] = [];
  const file = join(plankHome(), 'sandbox.json');
  const isWriteDenied = DENIED_WRITE.test(output) || (confiner === 'seatbelt' && /not permitted|EPERM/.test(output));
  if (confiner !== 'none' && isWriteDenied) {
    const places = limits.isHomeWritable ? 'the project, the home' : 'the project';
    notes.push(
      `The sandbox allows writes only to ${places} and $TMPDIR. The user can allow others with "writablePaths" in ${file}.`,
    );
  }
  const isOffline = confiner !== 'none' && !reach.network && !said.some(({ refusedHost }) => refusedHost);
  if (isOffline && NO_ROUTE.test(output)) {
    notes.push([
      'The only way out of the sandbox is $HTTPS_PROXY, to hosts that the user allows.',
      hint`For a tool that uses no proxy, they can pass ${option('network')}.`,
    ]);
  }
  const closed = confiner === 'none' ? [] : closedPathsIn(output, limits);
  if (closed.length > 0) notes.push(closedPathNote(closed));
  if (exitCode === 0) return notes;
  if (isOffline && confiner === 'bubblewrap' && REFUSED.test(output) && !NO_ROUTE.test(output)) {
    notes.push([
      "The sandbox's loopback is its own.",
      hint`For a server that runs outside, the user can pass ${option('allow-host')} 127.0.0.1:PORT, or ${option('network')}.`,
    ]);
  }
  const named = hidden.filter((path) => output.includes(path));
  if (named.length > 0) notes.push(`Hidden from commands: ${listed(named)}. The user decides that in .plankignore.`);
  if (output.includes(WITHHELD))
    notes.push(
      `${WITHHELD} stands for a value that is hidden from commands. The user can give one for the sandbox in the "env" setting, or let a variable through with "passEnv".`,
    );
  const wanted = withheld.filter((name) => output.includes(name));
  if (wanted.length > 0)
    notes.push(
      `Withheld from commands as a secret: ${listed(wanted)}. The user can pass it with "passEnv" in ${file}.`,
    );
  if (confiner === 'seatbelt' && /sandbox_apply: /.test(output)) {
    notes.push("A tool's own sandbox cannot start inside Plank's. For SwiftPM, add its option `--disable-sandbox`.");
  }
  if (confiner !== 'bubblewrap') return notes;
  if (exitCode === BAD_SYSTEM_CALL) {
    notes.push(
      `The sandbox cannot run 32-bit programs. The user can name such a command in "excludedCommands" in ${file}.`,
    );
  }
  if (/cross-device link|\bEXDEV\b/.test(output)) {
    notes.push(
      'The overlay cannot rename(2) a directory that was there already, but mv can. In place of git mv A B, run: mv A B && git add -A A B',
    );
  }
  if (/too large for defined data type|\bEOVERFLOW\b/.test(output)) {
    notes.push("The overlay cannot change another owner's files. The user can set PLANK_SANDBOX=mirror.");
  }
  return notes;
}

/** The paths that the output calls missing, and that exist outside what commands may read. */
function closedPathsIn(output: string, limits: Limits): string[] {
  if (!MISSING.test(output)) return [];
  const lines = output.split('\n').filter((line) => line.length < 2000 && MISSING.test(line));
  const named = lines.slice(-MOST_LINES_SEARCHED).flatMap((line) => line.match(OUTSIDE_PATH) ?? []);
  return closedAmong(named, limits);
}

/** Those of these paths that the user could allow. A key store or a file of credentials is never offered. */
function closedAmong(paths: readonly string[], { reach, places }: Limits): string[] {
  const absolute = paths.map((path) => resolve(places[0] ?? '/', expandHome(path)));
  const isWay = (path: string): boolean => [...places, reach.home ?? '/'].some((open) => innermost([path], open));
  return realPaths(absolute).filter(
    (path) =>
      accessTo(reach, path) === 'unlisted' &&
      !isNamedLikeSecret(basename(path)) &&
      !innermost([...places, '/dev', '/proc', '/run'], path) &&
      !isWay(path),
  );
}

function closedPathNote(paths: readonly string[]): Note {
  return [
    `Outside what commands may read: ${listed(paths)}.`,
    hint`The user can allow it with ${option('allow-read')} ${quote(paths[0] ?? '')}, or with "readablePaths" in ${join(plankHome(), 'sandbox.json')}.`,
  ];
}
