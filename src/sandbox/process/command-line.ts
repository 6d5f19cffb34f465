import { existsSync } from 'node:fs';
import { isatty } from 'node:tty';
import { environment } from '../../config/environment.ts';
import { findProgram } from '../files.ts';
import type { Command, RunOptions } from '../options.ts';

/**
 * Runs a command as a job of bash, which continues it whenever it stops. As the child of `script`, it would stay stopped
 * after SIGSTOP, and get no SIGCONT after SIGTSTP. The first stop tells bash the job's group. A standard error that is
 * open for reading lets bash hand over the terminal, but print nothing.
 *
 * It names the group on descriptor 8, so that Plank can signal the job itself. `script` would send bash SIGTERM twice,
 * and the second would hang up on the job before its time to end. If bash is ended all the same, it ends the job.
 */
const NEVER_SUSPENDED = `set -m; exec 3>&2 2</dev/tty
(kill -STOP 0; exec "$@" 2>&3 3>&- 8>&-)
plank_group=-$(jobs -p)
echo "job \${plank_group#-}" >&8
trap 'set +m; kill -TERM -- $plank_group; while kill -0 -- $plank_group; do sleep 0.05; done' EXIT
plank_resume() { fg >/dev/null; plank_code=$?; [ -z "$(jobs -s)" ] || plank_resume; }
plank_resume; trap - EXIT; kill -HUP -- $plank_group; exit $plank_code`;

/** A word for the shell. Any line break in it lies between single quotes. */
export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command as one line for the shell. */
export function commandText(command: Command): string {
  return typeof command === 'string' ? command : command.map(quote).join(' ');
}

/** A command as typed after `--`. A single word is a line for the shell; several are a program and its arguments. */
export function typedCommand(words: readonly string[]): string {
  return commandText(words.length === 1 ? String(words[0]) : words);
}

export function shellProgram(): string {
  return findProgram('bash') ?? (existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh');
}

/** A line for the shell that turns it into the command, in `cwd`. Descriptor 8 takes reports to Plank until then. */
export function commandLine(argv: readonly string[], cwd: string, { interactive, env = {} }: RunOptions): string {
  const missing = `plank: The pending changes leave no directory ${cwd}. Run this from another.`;
  return [
    `cd -- ${quote(cwd)} 2>/dev/null || { printf '%s\\n' ${quote(missing)} >&2; exit 126; }`,
    ...Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}`),
    `exec ${interactive ? onOwnTerminal(argv) : withoutReports(argv)}`,
  ].join('; ');
}

/** The user's terminal is never the command's own, or it could type into it. `script` relays one that is. */
export function relayProgram(): string | undefined {
  return [0, 1, 2].every((descriptor) => isatty(descriptor)) ? findProgram('script') : undefined;
}

function withoutReports(argv: readonly string[]): string {
  return `${commandText(argv)} 8>&-`;
}

function onOwnTerminal(argv: readonly string[]): string {
  const script = relayProgram();
  if (!script) return withoutReports(argv);
  if (process.platform !== 'linux') return withoutReports([script, '-q', '/dev/null', ...argv]);
  const shell = shellProgram();
  const job = shell.endsWith('bash') ? [shell, '--norc', '-p', '-c', NEVER_SUSPENDED, 'plank'] : [];
  const line = `exec ${commandText([...job, 'env', `SHELL=${environment().SHELL ?? '/bin/sh'}`, ...argv])}`;
  const relayed = ['env', 'SHELL=/bin/sh', script, '-qec', line, '/dev/null'];
  return job.length > 0 ? commandText(relayed) : withoutReports(relayed);
}
