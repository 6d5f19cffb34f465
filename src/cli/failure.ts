import { EXIT_CODES, errorCode, PlankError } from '../errors.ts';
import { describeFailure } from '../ui/terms.ts';
import { safe } from '../ui/text.ts';
import { currentHost } from './repl/host.ts';

/** Tells the user why a command failed, and gives its exit code. */
export async function reportFailure(error: unknown, argv: readonly string[]): Promise<number> {
  if (error instanceof Error && 'oclif' in error) {
    if (errorCode(error) === 'EEXIT') return (error.oclif as { exit: number }).exit;
    return reportFailure(usageError(error, argv), argv);
  }
  // The log loads the filter for secrets, which a command that succeeds does not need.
  if (!(error instanceof PlankError) || error.cause !== undefined)
    (await import('../config/logs.ts')).logError(`plank ${argv[0]} failed`, error);
  const text = `plank: ${safe(describeFailure(error))}`;
  await (currentHost()?.fail?.(text) ?? process.stderr.write(`${text}\n`));
  return EXIT_CODES[error instanceof PlankError ? error.kind : 'failed'];
}

/** oclif's wordings, and plainer ones. */
const REWORDINGS: [RegExp, string][] = [
  [/\s*See more help with --help$/, ''],
  [/\s*\n\s*/g, ' '],
  [/^The following errors? occurred: /, ''],
  [/All of the following must be provided when using (\S+): /g, '$1 needs '],
  [/^Missing \d+ required args?: (\S+).*/, 'The argument <$1> is missing'],
  [/^Parsing (\S+) /, '$1: '],
  [/\.?$/, '.'],
];

/** What oclif has against a command line, as a usage error. */
export function usageError(
  { message }: Error,
  [command = 'help', ...rest]: readonly string[],
  { args = {}, flags = {} }: { args?: object; flags?: object } = {},
): PlankError {
  const reason = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message);
  const isTakenForFlag = reason.startsWith('Nonexistent flag') && !rest.includes('--');
  const hints = [
    isTakenForFlag && ('command' in args || 'program' in args) && 'Put -- before the command that is to run.',
    isTakenForFlag && 'no-stdin' in flags && 'Put -- before a prompt that starts with a dash.',
    command === 'help' ? 'Run plank help.' : `Run plank help ${command.replace(':', ' ')}.`,
  ];
  return new PlankError('usage', reason, { next: hints.filter(Boolean).join(' ') });
}
