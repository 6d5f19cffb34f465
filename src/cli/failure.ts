import { logError } from '../config/logs.ts';
import { describeError, EXIT_CODES, errorCode, PlankError } from '../errors.ts';
import { safe } from '../ui/text.ts';
import { usageError } from './usage.ts';

/** Tells the user why a command failed, and gives its exit code. Only a bug prints a stack. */
export async function reportFailure(error: unknown, argv: readonly string[]): Promise<number> {
  const say = (text: string): void => void process.stderr.write(`plank: ${safe(text)}\n`);
  if (error instanceof PlankError) {
    if (error.cause !== undefined) logError(`plank ${argv[0]} failed`, error);
    say(describeError(error));
    return EXIT_CODES[error.kind];
  }
  if (error instanceof Error && 'oclif' in error) {
    if (errorCode(error) === 'EEXIT') return (error.oclif as { exit: number }).exit;
    return reportFailure(usageError(error, argv), argv);
  }
  logError(`plank ${argv[0]} failed`, error);
  const isSystemError = error instanceof Error && 'syscall' in error;
  say(isSystemError ? error.message : `This is a bug in Plank.\n${error instanceof Error ? error.stack : error}`);
  return EXIT_CODES.failed;
}
