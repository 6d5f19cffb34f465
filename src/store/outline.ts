import { ifPossible } from '../errors.ts';
import type { Usage } from '../models/types.ts';
import type { CheckResult, TurnKind, TurnStatus } from './format.ts';
import { planFile } from './plans.ts';
import { appendStoreFile, parseLines, readStoreFile, type Store, writeStoreFile } from './store.ts';
import { readHeader, type TurnHeader } from './turns.ts';

/** What listings and walks need to know of a turn. */
export interface TurnLine {
  id: string;
  parent?: string;
  kind: TurnKind;
  status: TurnStatus;
  summary: string;
  time: string;
  check?: CheckResult;
  hosts?: string[];
  onApply?: string;
  undoes?: string;
  model?: string;
  usage?: Usage;
  /** Whether it adds to the conversation or restarts it. */
  talks?: boolean;
}

/** Walks a plan's history through a cache of its turns' lines. Deleting the cache's file loses nothing. */
export class Outline {
  readonly #store: Store;
  readonly #file: string;
  readonly #lines: Map<string, TurnLine>;

  constructor(store: Store, plan: string) {
    this.#store = store;
    this.#file = outlineFile(plan);
    this.#lines = new Map(parseLines<TurnLine>(readStoreFile(store, this.#file)).map((line) => [line.id, line]));
  }

  async line(id: string): Promise<TurnLine> {
    let line = this.#lines.get(id);
    if (!line) {
      line = lineOf(await readHeader(this.#store, id));
      this.#lines.set(id, line);
      cacheLine(this.#store, this.#file, line);
    }
    return line;
  }

  /** The turns from `tip` back to the root, newest first, or back to just after the first that `until` accepts. */
  async path(tip: string, until?: (id: string) => boolean): Promise<TurnLine[]> {
    const path: TurnLine[] = [];
    for (let id: string | undefined = tip; id && !until?.(id); id = path.at(-1)?.parent) {
      path.push(this.#lines.get(id) ?? (await this.line(id)));
    }
    return path;
  }

  /** Every turn that one of `tips` leads back to, by id. */
  async reach(tips: Iterable<string>): Promise<Map<string, TurnLine>> {
    const found = new Map<string, TurnLine>();
    for (const tip of tips) for (const line of await this.path(tip, (id) => found.has(id))) found.set(line.id, line);
    return found;
  }
}

/** Adds a new turn to the cache, so that no walk has to read it. */
export function noteTurn(store: Store, plan: string, turn: TurnHeader): void {
  cacheLine(store, outlineFile(plan), lineOf(turn));
}

function cacheLine(store: Store, file: string, line: TurnLine): void {
  ifPossible(() => appendStoreFile(store, file, `\n${JSON.stringify(line)}`));
}

/** Leaves only these lines in the cache. */
export function writeOutline(store: Store, plan: string, lines: Iterable<TurnLine>): void {
  writeStoreFile(store, outlineFile(plan), Array.from(lines, (line) => JSON.stringify(line)).join('\n'));
}

function outlineFile(plan: string): string {
  // The number changes when a line gains a field, so that an older cache is never read.
  return planFile(plan, 'outline-2.jsonl');
}

function lineOf({ id, parent, record }: TurnHeader): TurnLine {
  const { kind, status, summary, time, check, hosts, onApply, undoes, model, usage } = record;
  const talks = record.messages.length > 0 || record.restart !== undefined;
  return { id, parent, kind, status, summary, time, check, hosts, onApply, undoes, model, usage, talks };
}
