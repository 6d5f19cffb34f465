// How this process names operations and options. The REPL and editors have slash commands.
import { COMMAND_LINE, describeError, fact, type Hint, operation, PlankError, type Terms, word } from '../errors.ts';

let current = COMMAND_LINE;

export function currentTerms(): Terms {
  return current;
}

export function useTerms(terms: Terms): void {
  current = terms;
}

/** Names an operation as `/name` if it starts with one of these words. The others need a command line. */
export function slashTerms(names: readonly string[]): Terms {
  return {
    ...COMMAND_LINE,
    operation: (name, options) =>
      names.includes(name.split(' ')[0] ?? '')
        ? [`/${name}`, ...options.map(COMMAND_LINE.option)].join(' ')
        : COMMAND_LINE.operation(name, options),
  };
}

export function worded(text: Hint): string {
  return word(fact(text), current);
}

/** What the user types for an operation, such as `plank diff` or `/diff`. */
export function typed(name: string): string {
  return worded(operation(name));
}

/** What the user is told of a failure. Only a bug shows a stack. */
export function describeFailure(error: unknown): string {
  const isExpected = error instanceof PlankError || (error instanceof Error && 'syscall' in error);
  return isExpected ? describeError(error, current) : `This is a bug in Plank.\n${(error as Error)?.stack ?? error}`;
}
