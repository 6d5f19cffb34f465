import { describeError, EXIT_CODES, errorCode, PlankError } from '../errors.ts';
import { currentTerms } from '../ui/terms.ts';
import { safe } from '../ui/text.ts';

/** Tells the user why a command failed, and gives its exit code. Only a bug prints a stack. */
export async function reportFailure(error: unknown, argv: readonly string[]): Promise<number> {
  // The log loads the filter for secrets, which a command that succeeds does not need.
  const { logError } = await import('../config/logs.ts');
  const say = (text: string): void => void process.stderr.write(`plank: ${safe(text)}\n`);
  if (error instanceof PlankError) {
    if (error.cause !== undefined) logError(`plank ${argv[0]} failed`, error);
    say(describeError(error, currentTerms()));
    return EXIT_CODES[error.kind];
  }
  if (error instanceof Error && 'oclif' in error) {
    if (errorCode(error) === 'EEXIT') return (error.oclif as { exit: number }).exit;
    return reportFailure(usageError(error, argv), argv);
  }
  logError(`plank ${argv[0]} failed`, error);
  const isSystemError = error instanceof Error && 'syscall' in error;
  say(
    isSystemError ? describeError(error) : `This is a bug in Plank.\n${error instanceof Error ? error.stack : error}`,
  );
  return EXIT_CODES.failed;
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
