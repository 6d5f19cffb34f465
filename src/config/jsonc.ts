import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { type Loaded, readUserFile } from './user-file.ts';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object written as JSON, with comments and trailing commas allowed. Blank text is an empty object. */
export function parseJsonc(text: string): Loaded<JsonObject> {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    return { problem: 'it is nested too deeply' };
  }
  const [error] = errors;
  if (error) {
    const what = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    return { problem: `line ${text.slice(0, error.offset).split('\n').length} is not JSON (${what.toLowerCase()})` };
  }
  if (value === undefined) return { value: {} };
  return isObject(value) ? { value } : { problem: 'it must hold one JSON object' };
}

/** The object in a user's JSON file. With neither a `value` nor a `problem`, there is no such file. */
export function readJsonc(path: string): Loaded<JsonObject> {
  const { value: text, problem } = readUserFile(path);
  return text === undefined ? { problem } : parseJsonc(text);
}
