import { logError } from '../config/logs.ts';
import { describeError, EXIT_CODES, errorCode, PlankError } from '../errors.ts';
import { safe } from '../ui/text.ts';

const RUN_A_COMMAND = ['exec', 'debug', 'bisect'];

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
    const reason = error.message.replace(/\s*See more help with --help$/, '').replace(/\s*\n\s*/g, ' ');
    const isCommandsOwn = /^Nonexistent flag/.test(reason) && RUN_A_COMMAND.includes(argv[0] ?? '');
    const hint = isCommandsOwn && !argv.includes('--') ? ' Put -- before the command that is to run.' : '';
    say(`${reason.replace(/\.?$/, '.')}${hint} Run plank help${argv[0] === 'help' ? '' : ` ${argv[0]}`}.`);
    return EXIT_CODES.usage;
  }
  logError(`plank ${argv[0]} failed`, error);
  const isSystemError = error instanceof Error && 'syscall' in error;
  say(isSystemError ? error.message : `This is a bug in Plank.\n${error instanceof Error ? error.stack : error}`);
  return EXIT_CODES.failed;
}
