import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { redact } from './filter.ts';
import { plankHome } from './paths.ts';

const MAX_LOG_BYTES = 1024 * 1024;
const MAX_ENTRY_CHARACTERS = 32 * 1024;

/** Keeps the full text behind a one-line error, with its stack and causes, in `errors.log`. */
export function logError(what: string, error: unknown): void {
  append('errors.log', what, typeof error === 'string' ? error : withCauses(error));
}

/** Keeps a call that could not be parsed or was refused in `tool-call-errors.log`. */
export function logToolCallError(call: { name: string; arguments: string }, reason: string): void {
  append('tool-call-errors.log', `${call.name}: ${reason}`, call.arguments);
}

function withCauses(error: unknown, depth = 0): string {
  const { stack, cause } = (error ?? {}) as { stack?: unknown; cause?: unknown };
  const text = typeof stack === 'string' ? stack : inspect(error);
  return cause === undefined || depth === 5 ? text : `${text}\nCaused by: ${withCauses(cause, depth + 1)}`;
}

/** A full log becomes `NAME.1`, replacing the one before. */
function append(name: string, heading: string, body: string): void {
  try {
    const path = join(plankHome(), name);
    const text = redact(`${new Date().toISOString()} ${heading}\n${body}`).slice(0, MAX_ENTRY_CHARACTERS);
    // Logs are read with `cat`, so they hold no control characters.
    const entry = Buffer.from(`${text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd').replaceAll('\n', '\n  ')}\n`);
    mkdirSync(plankHome(), { recursive: true });
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (size + entry.length > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
    appendFileSync(path, entry, { mode: 0o600 });
  } catch {
    // A failure to log must not hide the failure that was being logged.
  }
}
