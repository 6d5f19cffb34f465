import { Config, run, settings } from '@oclif/core';
import { PlankError } from '../errors.ts';
import { reportFailure } from './failure.ts';

/** Runs one command line. `from` is the address of a file in Plank's installation. */
export async function main(argv: string[], from: string): Promise<void> {
  settings.enableAutoTranspile = false;
  // A reader that leaves, or a terminal that closes, must not end the work.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  try {
    const config = await Config.load(from);
    await requireKnownCommand(argv[0], config);
    await run(argv, config);
  } catch (error) {
    process.exitCode = await reportFailure(error, argv);
  }
}

async function requireKnownCommand(word: string | undefined, config: Config): Promise<void> {
  if (word === undefined || ['--help', '-h', '--version'].includes(word)) return;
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
