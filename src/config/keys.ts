import { PlankError } from '../errors.ts';
import { isObject, parseJsonc } from './jsonc.ts';

/** A configuration key as data. Its checks, its help and its JSON Schema all come from this. */
export type Key = { summary: string; default?: Value; unset?: string } & (
  | { type: 'boolean' | 'text' | 'url' | 'dollars' | 'variables' | 'services' | 'prices' }
  | { type: 'integer'; min: number; max?: number }
  | { type: 'choice'; options: readonly string[] }
);

/** A throw-away server. It is ready once its port is open and the `ready` command, if it has one, succeeds. */
export interface Service {
  command: string;
  port: number;
  ready?: string;
  waitSecs?: number;
}

/** US dollars for a million tokens. Reading and writing the cache cost as much as `input`, unless they are given. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

interface Tables {
  prices: Record<string, Price>;
  variables: Record<string, string>;
  services: Record<string, Service>;
}

export type Value = string | number | boolean | Tables[keyof Tables];

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

const SERVICE_FIELDS = {
  command: { type: 'text', summary: 'The command that starts it' },
  port: { type: 'integer', min: 1, max: 65_535, summary: 'The port that it listens on' },
  ready: { type: 'text', summary: 'A command that succeeds once it can be used' },
  waitSecs: { type: 'integer', min: 1, max: 3600, summary: 'How long it may take to start. Default: 60' },
} as const satisfies Record<keyof Service, Key>;

const PRICE_FIELDS = {
  input: { type: 'dollars', summary: 'A million tokens of input' },
  output: { type: 'dollars', summary: 'A million tokens of output' },
  cacheRead: { type: 'dollars', summary: 'A million tokens that are read from the cache' },
  cacheWrite: { type: 'dollars', summary: 'A million tokens that are written to the cache' },
} as const satisfies Record<keyof Price, Key>;

/** The fields of each entry, in a table of services or of prices. */
export const ENTRIES: Record<'services' | 'prices', { fields: Record<string, Key>; required: string[] }> = {
  services: { fields: SERVICE_FIELDS, required: ['command', 'port'] },
  prices: { fields: PRICE_FIELDS, required: ['input', 'output'] },
};

export type ValueOf<K> = K extends { options: readonly (infer Option)[] }
  ? Option
  : K extends { type: 'boolean' }
    ? boolean
    : K extends { type: 'integer' | 'dollars' }
      ? number
      : K extends { type: infer Table extends keyof Tables }
        ? Tables[Table]
        : string;

/** The values of a table of keys. Those without a default may be absent. */
export type ValuesOf<T> = { -readonly [N in keyof T as T[N] extends { default: Value } ? N : never]: ValueOf<T[N]> } & {
  -readonly [N in keyof T as T[N] extends { default: Value } ? never : N]?: ValueOf<T[N]>;
};

export function defaultsOf<T extends Record<string, Key>>(keys: T): ValuesOf<T> {
  const entries = Object.entries(keys).filter(([, key]) => key.default !== undefined);
  return Object.fromEntries(entries.map(([name, key]) => [name, key.default])) as ValuesOf<T>;
}

export function accepts(key: Key, value: unknown): value is Value {
  switch (key.type) {
    case 'boolean':
      return typeof value === 'boolean';
    case 'integer':
      return Number.isSafeInteger(value) && Number(value) >= key.min && Number(value) <= (key.max ?? Infinity);
    case 'dollars':
      return typeof value === 'number' && Number.isFinite(value) && value >= 0;
    case 'choice':
      return key.options.includes(value as string);
    case 'text':
      return typeof value === 'string' && value.trim() !== '';
    case 'url':
      return typeof value === 'string' && /^https?:\/\/[^/@]+(\/|$)/i.test(value) && URL.canParse(value);
    case 'variables':
      return (
        isObject(value) &&
        Object.entries(value).every(
          ([name, text]) => VARIABLE_NAME.test(name) && typeof text === 'string' && !text.includes('\0'),
        )
      );
    case 'services':
    case 'prices': {
      const entry = ENTRIES[key.type];
      return isObject(value) && Object.values(value).every((one) => isEntry(entry, one));
    }
  }
}

function isEntry(entry: (typeof ENTRIES)['prices'], value: unknown): boolean {
  if (!isObject(value) || entry.required.some((name) => value[name] === undefined)) return false;
  const isField = (name: string): boolean => Object.hasOwn(entry.fields, name);
  return Object.entries(value).every(([name, given]) => isField(name) && accepts(entry.fields[name] as Key, given));
}

/** A value as it is typed and shown. */
export function valueText(value: unknown): string {
  return isObject(value) ? JSON.stringify(value) : String(value);
}

/** What a key takes, worded to follow "must be". */
export function expected(key: Key): string {
  switch (key.type) {
    case 'boolean':
      return 'true or false';
    case 'integer':
      return `a whole number ${key.max === undefined ? `of ${key.min} or more` : `from ${key.min} to ${key.max}`}`;
    case 'dollars':
      return 'an amount of US dollars, such as 5 or 0.50';
    case 'choice':
      return `one of ${key.options.join(', ')}`;
    case 'text':
      return 'text that is not empty';
    case 'url':
      return 'an http:// or https:// address with no password in it';
    case 'variables':
      return 'an object of names and quoted values, such as {"PORT": "3000"}';
    case 'services':
      return 'an object such as {"db": {"command": "redis-server", "port": 6379}}, where a service may also have "ready" and "waitSecs"';
    case 'prices':
      return 'an object such as {"my-model": {"input": 2, "output": 10}}, where a model may also have "cacheRead" and "cacheWrite"';
  }
}

/** A value as typed on the command line, or `undefined` if the key does not take it. */
export function parseValue(key: Key, text: string): Value | undefined {
  let value: unknown = text;
  if (['variables', 'services', 'prices'].includes(key.type)) value = parseJsonc(text).value;
  if (key.type === 'integer' && /^\d+$/.test(text)) value = Number(text);
  if (key.type === 'dollars' && /^\$?(\d+\.?\d*|\.\d+)$/.test(text)) value = Number(text.replace('$', ''));
  if (key.type === 'boolean' && /^(true|yes|on|false|no|off)$/i.test(text)) value = /^(true|yes|on)$/i.test(text);
  return accepts(key, value) ? value : undefined;
}

export function requireValue(name: string, key: Key, text: string): Value {
  const value = parseValue(key, text);
  if (value === undefined) throw new PlankError('usage', `${name} must be ${expected(key)}.`);
  return value;
}
