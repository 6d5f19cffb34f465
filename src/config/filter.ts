// The filter on text that leaves Plank. It replaces each secret with a placeholder, which is the same every time.
import { createHmac, randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { orUndefined } from '../errors.ts';
import { environment } from './environment.ts';
import { stateHome } from './paths.ts';
import { isSecretVariable, looksRandom, type Secret, secretsIn, tokensIn } from './secrets.ts';

/** A placeholder needs no quoting or escaping in any language. This also matches one that was copied incompletely. */
export const PLACEHOLDER = /plank-redacted-[0-9a-f]{4,8}/g;
/** A command may cut a long secret short. This much of its start or its end is still recognised. */
const FRAGMENT = 16;
/** Each known value costs a search of every text, and a hidden data file may hold thousands. */
const MOST_DOUBTFUL = 300;
const MOST_KNOWN = 2000;

export interface Found extends Secret {
  /** Where Plank learnt the value: the environment, or a hidden file's path. Absent if only its form gives it away. */
  source?: string;
}

export const ENVIRONMENT = 'the environment';

/** The values that any filter of this process has learnt, for text that belongs to no project, such as a log. */
const learntAnywhere = new Map<string, Found>();

/** Knows the secrets in the environment, and well-known formats. A project's filter extends it. */
export class SecretFilter {
  readonly #known: Map<string, Found>;
  readonly #variables = new Set<string>();
  /** What each placeholder that this filter has given stands for. It is never stored. */
  readonly #replaced = new Map<string, Found>();
  #isStale = true;
  /** The last text that held no candidate. A result passes the filter several times on its way to a request. */
  #clean = '';

  constructor(known = new Map<string, Found>()) {
    this.#known = known;
  }

  /** Has the next search look for new secrets first. */
  refresh(): this {
    this.#isStale = true;
    return this;
  }

  learn(secrets: readonly Secret[], source: string): void {
    const isLimited = source !== ENVIRONMENT && !basename(source).startsWith('.env');
    for (const secret of secrets) {
      if (isLimited && this.#known.size >= (secret.isDoubtful ? MOST_DOUBTFUL : MOST_KNOWN)) continue;
      for (const value of [secret.value, JSON.stringify(secret.value).slice(1, -1), urlEncoded(secret.value)]) {
        const earlier = this.#known.get(value);
        const isNew = !earlier?.source || (earlier.isDoubtful && !secret.isDoubtful);
        if (!isNew) continue;
        this.#clean = '';
        for (const known of [this.#known, learntAnywhere]) known.set(value, { ...secret, value, source });
      }
    }
  }

  /** Learns the secrets that are new since it was last called. */
  protected update(): void {
    for (const [name, value = ''] of [...Object.entries(environment()), ...keysInArguments()]) {
      if (this.#variables.has(`${name}=${value}`)) continue;
      this.#variables.add(`${name}=${value}`);
      if (isSecretVariable(name, value)) this.learn(secretsIn(name, value), ENVIRONMENT);
    }
  }

  /** Leaves out the candidates that may be shown after all. */
  protected confirm(candidates: Found[]): Found[] {
    return candidates;
  }

  /** All that may be a secret in a text. */
  candidates(text: string): Found[] {
    if (this.#isStale) this.update();
    this.#isStale = false;
    if (text === this.#clean) return [];
    const found = new Map<string, Found>(tokensIn(text).map((value) => [value, { value, isDoubtful: false }]));
    for (const secret of this.#known.values()) {
      for (const value of partsIn(text, secret)) {
        const isDoubtful = secret.isDoubtful && !found.has(value);
        found.set(value, { ...secret, value, isDoubtful });
      }
    }
    if (found.size === 0) this.#clean = text;
    return [...found.values()];
  }

  find(text: string): Found[] {
    const candidates = this.candidates(text);
    return candidates.length > 0 ? this.confirm(candidates) : [];
  }

  /** The text with a placeholder for each secret. It has the same lines, and filtering it again changes nothing. */
  redact(text: string): string {
    const found = this.find(text);
    for (const secret of found) {
      this.#clean = '';
      this.#replaced.set(placeholderOf(secret.value), secret);
      // A line of a private key is then recognised without its header.
      if (!secret.source && this.#known.size < MOST_DOUBTFUL) this.#known.set(secret.value, secret);
    }
    return replaceValues(text, found);
  }

  /** The secrets that this filter has replaced, by their placeholders. */
  get replaced(): ReadonlyMap<string, Found> {
    return this.#replaced;
  }

  /** The text with the secrets back that this filter has replaced. Any other placeholder stays. */
  restore(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.#replaced.get(placeholder)?.value ?? placeholder);
  }
}

const shared = new SecretFilter(learntAnywhere);

/** Filters text that belongs to no project, such as a log or an error. `keys` are replaced as well. */
export function redact(text: string, keys: readonly (string | undefined)[] = []): string {
  shared.learn(
    keys.flatMap((key) => secretsIn('API_KEY', key ?? '')),
    ENVIRONMENT,
  );
  return shared.refresh().redact(text);
}

export function placeholdersIn(text: string): string[] {
  return [...new Set(text.match(PLACEHOLDER))];
}

/** The hash is keyed, so that a placeholder gives nobody a way to test guesses at a weak password. */
export function placeholderOf(value: string): string {
  return `plank-redacted-${createHmac('sha256', placeholderKey()).update(value).digest('hex').slice(0, 8)}`;
}

const placeholderKeys = new Map<string, Buffer>();

/** Where the key cannot be stored, placeholders last only as long as this process. */
function placeholderKey(): Buffer {
  const path = join(stateHome(), 'placeholder.key');
  const read = (): Buffer | undefined => orUndefined(() => readFileSync(path));
  const key = placeholderKeys.get(path) ?? read() ?? storeKey(path) ?? read() ?? randomBytes(32);
  placeholderKeys.set(path, key);
  return key;
}

/** The file appears whole, and only if no other process has made it. */
function storeKey(path: string): Buffer | undefined {
  const [key, temporary] = [randomBytes(32), `${path}.${process.pid}`];
  return orUndefined(() => {
    mkdirSync(stateHome(), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(temporary, key, { mode: 0o600, flush: true });
      linkSync(temporary, path);
      return key;
    } finally {
      rmSync(temporary, { force: true });
    }
  });
}

function keysInArguments(): [string, string][] {
  return process.argv.flatMap((word, index, words): [string, string][] => {
    const key = words[index - 1] === '--api-key' ? word : word.match(/^--api-key=(.*)/)?.[1];
    return key === undefined ? [] : [['--api-key', key]];
  });
}

function urlEncoded(value: string): string {
  return orUndefined(() => encodeURIComponent(value)) ?? value;
}

/** The secret if the text holds it, and each longest piece of its start or its end that stands there alone. */
function partsIn(text: string, { value, source }: Found): string[] {
  const parts = new Set(text.includes(value) ? [value] : []);
  if (!source || value.length <= FRAGMENT) return [...parts];
  const [start, end] = [value.slice(0, FRAGMENT), value.slice(-FRAGMENT)];
  for (let at = text.indexOf(start); at !== -1; at = text.indexOf(start, at + FRAGMENT)) {
    let length = FRAGMENT;
    while (length < value.length && text[at + length] === value[length]) length++;
    parts.add(value.slice(0, length));
  }
  for (let at = text.indexOf(end); at !== -1; at = text.indexOf(end, at + FRAGMENT)) {
    let length = FRAGMENT;
    while (length < value.length && text[at + FRAGMENT - length - 1] === value[value.length - length - 1]) length++;
    parts.add(value.slice(-length));
  }
  // All the keys of one service start alike, as in `sk-ant-api03-`, so a piece needs a random part of its own.
  return [...parts].filter((part) => part === value || (part.match(/[A-Za-z0-9]{10,}/g) ?? []).some(looksRandom));
}

function replaceValues(text: string, secrets: readonly Secret[]): string {
  if (secrets.length === 0) return text;
  const placeholders = new Map(secrets.map(({ value }) => [value, placeholderOf(value)]));
  const longestFirst = [...placeholders.keys()].sort((a, b) => b.length - a.length);
  const alternatives = longestFirst.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp([PLACEHOLDER.source, ...alternatives].join('|'), 'g');
  return text.replace(pattern, (match) => placeholders.get(match) ?? match);
}
