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

/**
 * Text that may name operations and options, which each front end spells in its own terms. An array is a list of
 * sentences: a front end leaves out those that name something it does not offer.
 *
 * No hint is a symbol. That member makes the type checker refuse a hint in a plain template string, or beside `+`.
 */
export type Hint =
  | string
  | (symbol & { kind?: never })
  | readonly Hint[]
  | { kind: 'operation'; name: string; options: string[] }
  | { kind: 'option'; name: string }
  | { kind: 'phrase' | 'either' | 'fact'; parts: Hint[] };

/** How a front end spells an operation or an option. It returns `undefined` for one that it does not offer. */
export interface Terms {
  operation(name: string, options: readonly string[]): string | undefined;
  option(name: string): string | undefined;
}

/** These terms are also used for text that is stored, logged or sent to a model, since every user has the command. */
export const COMMAND_LINE: Terms = {
  operation: (name, options) => ['plank', name, ...options.map(COMMAND_LINE.option)].join(' '),
  option: (name) => `--${name}`,
};

/** A tag for one sentence, such as hint`Run ${operation('apply', 'markers')}.` */
export function hint(texts: TemplateStringsArray, ...values: (Hint | number)[]): Hint {
  const parts = values.map((value) => (typeof value === 'number' ? String(value) : value));
  return { kind: 'phrase', parts: texts.flatMap((text, index) => [text, parts[index] ?? '']) };
}

export function operation(name: string, ...options: string[]): Hint {
  return { kind: 'operation', name, options };
}

export function option(name: string): Hint {
  return { kind: 'option', name };
}

/** The sentence "A, b, or c.", made of the alternatives that the front end offers. */
export function either(...parts: Hint[]): Hint {
  return { kind: 'either', parts };
}

/** Marks a statement of what happened. It is never left out, and falls back on the command line's terms. */
export function fact(text: Hint): Hint {
  return { kind: 'fact', parts: [text] };
}

/** A hint in a front end's terms. It is empty if the front end offers nothing that the hint names. */
export function word(text: Hint, terms: Terms = COMMAND_LINE): string {
  const spell = (part: Hint): string | undefined => {
    if (typeof part !== 'object') return String(part);
    if (!('kind' in part)) return part.map(spell).filter(Boolean).reduce(joinSentences, '');
    if (part.kind === 'operation') return terms.operation(part.name, part.options);
    if (part.kind === 'option') return terms.option(part.name);
    if (part.kind === 'fact') return spell(part.parts) || word(part.parts);
    const spelled = part.parts.map(spell);
    if (part.kind === 'phrase') return spelled.includes(undefined) ? undefined : spelled.join('');
    const offered = spelled
      .filter(Boolean)
      .map((one, index, all) => (index > 0 && index === all.length - 1 ? `or ${one}` : one))
      .join(', ');
    return offered && `${offered.charAt(0).toUpperCase()}${offered.slice(1)}.`;
  };
  return spell(text) ?? '';
}

function joinSentences(before: string | undefined = '', after = ''): string {
  return before === '' || before.endsWith('\n') ? before + after : `${before} ${after}`;
}

/** An expected failure: what happened, and what to do next. Any other error is a bug. */
export class PlankError extends Error {
  readonly kind: ErrorKind;
  readonly next: string | undefined;
  /** `message` and `next` as data, for a front end to word. */
  readonly hints: { message: Hint; next?: Hint };

  constructor(kind: ErrorKind, message: Hint, { next, cause }: { next?: Hint; cause?: unknown } = {}) {
    super(word(message), { cause });
    this.name = 'PlankError';
    this.kind = kind;
    this.next = word(next ?? '') || undefined;
    this.hints = { message, next };
  }
}

/** The error for a name that is not among the `known` ones. `ifNone` is the advice where there are none. */
export function unknownName(
  what: string,
  name: unknown,
  known: readonly string[],
  ifNone: Hint = 'There are none yet.',
): PlankError {
  const listed = known.length > 10 ? [...known.slice(0, 10), '…'] : known;
  const next = known.length > 0 ? `Choose from: ${listed.join(', ')}.` : ifNone;
  return new PlankError('usage', `There is no ${what} named ${name}.`, { next });
}

/** One line of `doctor`: the state of something, and what to do about it. */
export interface Finding {
  name: string;
  ok: boolean;
  detail: Hint;
  next?: Hint;
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

const FULL = { reason: 'the disk is full', remedy: 'Free some space' };
const DENIED = { reason: 'permission is denied', remedy: 'Check the owner and the mode of it and of its directory' };
const FILE_PROBLEMS: Record<string, { reason: string; remedy: string }> = {
  ENOSPC: FULL,
  EDQUOT: { ...FULL, reason: 'the disk quota is used up' },
  EACCES: DENIED,
  EPERM: DENIED,
  EROFS: { reason: 'the file system is read-only', remedy: 'Mount it for writing' },
  EIO: { reason: 'the disk gave an input/output error', remedy: 'Check the disk' },
};

/** What Plank knows of a failed file operation. `outcome` is a sentence that takes the place of "try again". */
interface FileFailure {
  path?: string;
  outcome?: Hint;
}

/** Adds to a system error. One from an open file has no path of its own, and one from a temporary file no useful one. */
export function explained(error: unknown, known: FileFailure): unknown {
  return errorCode(error) ? Object.assign(error as Error, known) : error;
}

/** Runs a file operation whose failure is to name `path`. */
export function atPath<T>(path: string, action: () => T): T {
  const fail = (error: unknown): never => {
    throw explained(error, { path });
  };
  try {
    const result = action();
    return result instanceof Promise ? (result.catch(fail) as T) : result;
  } catch (error) {
    return fail(error);
  }
}

/** An error as the user or the model reads it, with its next step if it has one. */
export function describeError(error: unknown, terms?: Terms): string {
  return word(explain(error), terms);
}

/** The same as data, to pass on in a notice or in another error. */
export function explain(error: unknown): Hint {
  if (error instanceof PlankError) return [fact(error.hints.message), error.hints.next ?? ''];
  const { message = String(error), code = '', path, outcome } = (error ?? {}) as NodeJS.ErrnoException & FileFailure;
  // Without a path, the other codes may come from a process or a socket.
  const problem = path !== undefined || code === 'ENOSPC' ? FILE_PROBLEMS[code] : undefined;
  if (!problem) return outcome ? [`${message}.`, outcome] : message;
  const reason = `Could not use ${path ?? 'a file'}: ${problem.reason} (${code}). ${problem.remedy}`;
  return outcome ? [`${reason}.`, outcome] : `${reason}, then try again.`;
}

/** Runs a file operation, and gives `undefined` if its path does not exist. */
export function ifExists<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Gives `undefined` if `action` throws. It is for where no failure has a cause that is worth telling. */
export function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** `undefined` for text that is not JSON. Nothing checks that the value is a `T`. */
export function parseJson<T = unknown>(text: string): T | undefined {
  return orUndefined(() => JSON.parse(text));
}

/** Runs a file operation that nothing depends on, such as writing a cache, and ignores a system error. */
export function ifPossible(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!errorCode(error)) throw error;
  }
}
