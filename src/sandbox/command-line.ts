import { isatty } from 'node:tty';
import { findProgram } from './files.ts';
import type { Command, RunOptions } from './options.ts';
import { sharesOutputs } from './output.ts';

/** Stays as the sandbox's first process, so that the command gets signals as it would anywhere else. */
const SUPERVISOR = `cd -- "$1" 2>/dev/null || { echo "plank: The pending changes leave no directory $1. Run this from another." >&2; exit 126; }; \
shift; (exec "$@"); exit $?`;

/** A command as one line for the shell. */
export function commandText(command: Command): string {
  const quoted = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return typeof command === 'string' ? command : command.map(quoted).join(' ');
}

/** A command as typed after `--`. A single word is a line for the shell; several are a program and its arguments. */
export function typedCommand(words: readonly string[]): string {
  return commandText(words.length === 1 ? String(words[0]) : words);
}

/** The program and arguments that run a command in `cwd`. */
export function commandLine(command: Command, cwd: string, { interactive, mergeOutput }: RunOptions): string[] {
  const argv = typeof command === 'string' ? [findProgram('bash') ?? '/bin/sh', '-c', '--', command] : command;
  const merge = mergeOutput || (interactive && sharesOutputs()) ? 'exec 2>&1; ' : '';
  return ['/bin/sh', '-c', merge + SUPERVISOR, 'plank', cwd, ...(interactive ? onOwnTerminal(argv) : argv)];
}

/** The user's terminal is never the command's own, or it could type into it. `script` relays one that is. */
export function relayProgram(): string | undefined {
  return [0, 1, 2].every((descriptor) => isatty(descriptor)) ? findProgram('script') : undefined;
}

function onOwnTerminal(argv: readonly string[]): readonly string[] {
  const script = relayProgram();
  if (!script) return argv;
  if (process.platform !== 'linux') return [script, '-q', '/dev/null', ...argv];
  const line = `exec ${commandText(['env', `SHELL=${process.env.SHELL ?? '/bin/sh'}`, ...argv])}`;
  return ['env', 'SHELL=/bin/sh', script, '-qec', line, '/dev/null'];
}
