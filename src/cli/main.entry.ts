import { Config, run, settings } from '@oclif/core';
import { installedFile } from '../config/paths.ts';
import { EXIT_CODES, errorCode, PlankError } from '../errors.ts';
import { reportFailure } from './failure.ts';
import { countGlobalFlags } from './flags.ts';

const HELP_FLAGS = ['--help', '-h'];
const OWN_FLAGS = [...HELP_FLAGS, '--version'];
/** What a write fails with when its reader has left, or its terminal has closed. */
const NOBODY_READS = ['EPIPE', 'EIO', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

/** Runs one command line. */
export async function main(given: string[]): Promise<void> {
  let argv = given;
  settings.enableAutoTranspile = false;
  outlastWriteErrors();
  try {
    const config = await Config.load(installedFile('.'));
    argv = commandFirst(given, config);
    await requireKnownCommand(argv[0], config);
    if (wantsHelp(argv)) await (await import('./help.ts')).showHelp(config, argv);
    else await run(argv, config);
  } catch (error) {
    process.exitCode = await reportFailure(error, argv);
  }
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

/** Global flags may stand before the command, as in git. On a terminal, a command line with no command opens the REPL. */
function commandFirst(argv: string[], config: Config): string[] {
  const start = countGlobalFlags(argv);
  const end = [start + 2, start + 1].find((at) => config.findCommand(argv.slice(start, at).join(':')));
  if (end !== undefined) return [...argv.slice(start, end), ...argv.slice(0, start), ...argv.slice(end)];
  const [first] = argv;
  const isBare = first === undefined || (first.startsWith('-') && !OWN_FLAGS.includes(first));
  return isBare && process.stdin.isTTY && process.stdout.isTTY ? ['repl', ...argv] : argv;
}

function wantsHelp(argv: readonly string[]): boolean {
  const first = argv.find((word) => word === '--' || HELP_FLAGS.includes(word));
  return argv.length === 0 || (first !== undefined && first !== '--');
}

async function requireKnownCommand(word: string | undefined, config: Config): Promise<void> {
  if (word === undefined || OWN_FLAGS.includes(word)) return;
  if (config.findCommand(word) || config.findTopic(word)) return;
  if (word.startsWith('-')) {
    throw new PlankError('usage', `The command comes before ${word}.`, { next: 'Run plank help for the list.' });
  }
  const { closest } = await import('fastest-levenshtein');
  const names = config.commands.filter((command) => !command.hidden).map((command) => command.id.replaceAll(':', ' '));
  throw new PlankError('usage', `${word} is not a command.`, {
    next: `Did you mean plank ${closest(word, [...names, '--version'])}? Run plank help for the list.`,
  });
}
