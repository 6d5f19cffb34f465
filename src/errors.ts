/** What a command exits with, for each way that it can end badly. */
export const EXIT_CODES = {
  failed: 1,
  usage: 2,
  conflict: 3,
  unfinished: 4,
  'needs-answer': 5,
  interrupted: 130,
} as const;

export type ErrorKind = keyof typeof EXIT_CODES;

export function errorKindOf(exitCode: number): ErrorKind {
  return (Object.keys(EXIT_CODES) as ErrorKind[]).find((kind) => EXIT_CODES[kind] === exitCode) ?? 'failed';
}

/** An expected failure: what happened, and what to do next. Any other error is a bug. */
export class PlankError extends Error {
  readonly kind: ErrorKind;
  readonly next: string | undefined;

  constructor(kind: ErrorKind, message: string, options: { next?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.name = 'PlankError';
    this.kind = kind;
    this.next = options.next;
  }
}

/** One line of `doctor`: the state of something, and what to do about it. */
export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  next?: string;
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** An error as the user or the model reads it, with its next step if it has one. */
export function describeError(error: unknown): string {
  if (error instanceof PlankError && error.next)
    return `${error.message}${error.message.endsWith('\n') ? '' : ' '}${error.next}`;
  return (error as { message?: string } | null | undefined)?.message ?? String(error);
}

/** Runs a file operation, and gives `undefined` if its path does not exist. */
export function ifExists<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}
