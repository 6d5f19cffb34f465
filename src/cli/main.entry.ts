import { existsSync } from 'node:fs';
import { installedFile, plankVersion } from '../config/paths.ts';
import { EXIT_CODES, errorCode } from '../errors.ts';
import { reportFailure } from './failure.ts';
import { countGlobalFlags } from './flags.ts';

const HELP_FLAGS = ['--help', '-h'];
/** What a write fails with when its reader has left, or its terminal has closed. */
const NOBODY_READS = ['EPIPE', 'EIO', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

/** Runs one command line. */
export async function main(given: string[]): Promise<void> {
  let argv = given;
  outlastWriteErrors();
  try {
    argv = commandFirst(given);
    const found = wantsHelp(argv) ? undefined : findCommand(argv);
    if (found) await Object.assign((await import(found.file)).default, { id: found.id }).run(argv.slice(found.length));
    else if (argv[0] === '--version') process.stdout.write(`${versionLine()}\n`);
    else await (await import('./help.ts')).runWithManifest(argv, wantsHelp(argv));
  } catch (error) {
    process.exitCode = await reportFailure(error, argv);
  }
}

function versionLine(): string {
  return `plank/${plankVersion()} ${process.platform}-${process.arch} node-${process.version}`;
}

/** A failed write must not end the work. If it loses output that someone wanted, as on a full disk, the command fails. */
function outlastWriteErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  process.stdout.once('error', (error: Error) => {
    if (NOBODY_READS.includes(errorCode(error) ?? '')) return;
    process.stderr.write(`plank: Could not write to standard output: ${error.message}.\n`);
    process.once('exit', () => {
      process.exitCode ||= EXIT_CODES.failed;
    });
  });
}

/** The command that the first words name. Looking for its file is much quicker than loading oclif's configuration. */
function findCommand(argv: readonly string[]): { id: string; file: string; length: number } | undefined {
  for (const length of [2, 1]) {
    const id = argv.slice(0, length).join(':');
    if (argv.length < length || !/^[a-z-]+(:(?!index$)[a-z-]+)?$/.test(id)) continue;
    const stem = installedFile(`dist/commands/${id.replace(':', '/')}`);
    const file = [`${stem}.cjs`, `${stem}/index.cjs`].find(existsSync);
    if (file) return { id, file, length };
  }
  return undefined;
}

/** Global flags may stand before the command, as in git. On a terminal, a command line with no command opens the REPL. */
function commandFirst(argv: string[]): string[] {
  const start = countGlobalFlags(argv);
  const end = start + (findCommand(argv.slice(start))?.length ?? 0);
  if (end > start) return [...argv.slice(start, end), ...argv.slice(0, start), ...argv.slice(end)];
  const [first] = argv;
  const isBare = first === undefined || (first.startsWith('-') && ![...HELP_FLAGS, '--version'].includes(first));
  return isBare && process.stdin.isTTY && process.stdout.isTTY ? ['repl', ...argv] : argv;
}

function wantsHelp(argv: readonly string[]): boolean {
  const first = argv.find((word) => word === '--' || HELP_FLAGS.includes(word));
  return argv.length === 0 || (first !== undefined && first !== '--');
}
