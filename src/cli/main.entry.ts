import { Config, run, settings } from '@oclif/core';
import { installedFile } from '../config/paths.ts';
import { PlankError } from '../errors.ts';
import { reportFailure } from './failure.ts';

const OWN_FLAGS = ['--help', '-h', '--version'];

/** Runs one command line. */
export async function main(given: string[]): Promise<void> {
  const argv = wantsRepl(given) ? ['repl', ...given] : given;
  settings.enableAutoTranspile = false;
  // A reader that leaves, or a terminal that closes, must not end the work.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  try {
    const config = await Config.load(installedFile('.'));
    await requireKnownCommand(argv[0], config);
    await run(argv, config);
  } catch (error) {
    process.exitCode = await reportFailure(error, argv);
  }
}

/** On a terminal, a command line with no command opens the REPL. */
function wantsRepl([first]: readonly string[]): boolean {
  const isBare = first === undefined || (first.startsWith('-') && !OWN_FLAGS.includes(first));
  return isBare && Boolean(process.stdin.isTTY && process.stdout.isTTY);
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
    next: `Did you mean plank ${closest(word, names)}? Run plank help for the list.`,
  });
}
