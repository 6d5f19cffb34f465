import { join } from 'node:path';
import { plankHome } from '../config/paths.ts';
import { hint, option, word } from '../errors.ts';
import type { Outcome } from './options.ts';

const SHOWN = 5;
const DENIED_WRITE = /read-only file system|\bEROFS\b/i;
const NO_ROUTE =
  /network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|\bENOTFOUND\b|could not resolve|temporary failure in name resolution|name or service not known|nodename nor servname/i;
const REFUSED = /failed to connect to|couldn't connect to|connection refused|\bECONNREFUSED\b/i;

/** A few paths in a sentence. */
export function listed(paths: readonly string[]): string {
  const more = paths.length - SHOWN;
  return paths.slice(0, SHOWN).join(', ') + (more > 0 ? ` and ${more.toLocaleString('en')} more` : '');
}

export interface Limits {
  confiner: 'bubblewrap' | 'seatbelt' | 'none';
  network: boolean;
  isHomeWritable: boolean;
  /** The project's hidden paths and the user's variables, which the command could not see. */
  hidden: readonly string[];
  withheld: readonly string[];
}

/** Explains the failures in a command's output that the sandbox may have caused, and that `said` does not explain. */
export function denialNotes({ output, exitCode }: Outcome, limits: Limits, said: readonly string[]): string[] {
  const { confiner, network, hidden, withheld } = limits;
  const notes: string[] = [];
  const file = join(plankHome(), 'sandbox.json');
  const isWriteDenied = DENIED_WRITE.test(output) || (confiner === 'seatbelt' && /not permitted|EPERM/.test(output));
  if (confiner !== 'none' && isWriteDenied) {
    const places = limits.isHomeWritable ? 'the project, the home' : 'the project';
    notes.push(
      `The sandbox allows writes only to ${places} and $TMPDIR. The user can allow others with "writablePaths" in ${file}.`,
    );
  }
  const isOffline = confiner !== 'none' && !network && !said.some((note) => note.includes('--allow-host'));
  if (isOffline && NO_ROUTE.test(output)) {
    notes.push(
      word([
        'The only way out of the sandbox is $HTTPS_PROXY, to hosts that the user allows.',
        hint`For a tool that uses no proxy, they can pass ${option('network')}.`,
      ]),
    );
  }
  if (exitCode === 0) return notes;
  if (isOffline && confiner === 'bubblewrap' && REFUSED.test(output) && !NO_ROUTE.test(output)) {
    notes.push(
      word([
        "The sandbox's loopback is its own.",
        hint`For a server that runs outside, the user can pass ${option('allow-host')} 127.0.0.1:PORT, or ${option('network')}.`,
      ]),
    );
  }
  const named = hidden.filter((path) => output.includes(path));
  if (named.length > 0) notes.push(`Hidden from commands: ${listed(named)}. The user decides that in .plankignore.`);
  const wanted = withheld.filter((name) => output.includes(name));
  if (wanted.length > 0)
    notes.push(
      `Withheld from commands as a secret: ${listed(wanted)}. The user can pass it with "passEnv" in ${file}.`,
    );
  if (confiner !== 'bubblewrap') return notes;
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
