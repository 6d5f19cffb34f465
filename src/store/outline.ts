import { ifPossible } from '../errors.ts';
import type { TurnRecord } from './format.ts';
import { planFile } from './plans.ts';
import { appendStoreFile, parseLines, readStoreFile, type Store, writeStoreFile } from './store.ts';
import { readHeader, type TurnHeader } from './turns.ts';

type CachedField =
  'kind' | 'status' | 'summary' | 'time' | 'check' | 'hosts' | 'onApply' | 'undoes' | 'model' | 'usage';

/** What listings and walks need to know of a turn. */
export interface TurnLine extends Pick<TurnRecord, CachedField> {
  id: string;
  parent?: string;
  /** Whether it adds to the conversation or restarts it. */
  talks?: boolean;
}

/** Walks a plan's history through a cache of its turns' lines. Deleting the cache's file loses nothing. */
export class Outline {
  readonly #store: Store;
  readonly #plan: string;
  readonly #lines: Map<string, TurnLine>;

  constructor(store: Store, plan: string) {
    this.#store = store;
    this.#plan = plan;
    const lines = parseLines<TurnLine>(readStoreFile(store, outlineFile(plan)));
    this.#lines = new Map(lines.map((line) => [line.id, line]));
  }

  async line(id: string): Promise<TurnLine> {
    const line = this.#lines.get(id) ?? noteTurn(this.#store, this.#plan, await readHeader(this.#store, id));
    this.#lines.set(id, line);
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

/** Adds a turn to the cache, so that no walk has to read it, and gives its line. */
export function noteTurn(store: Store, plan: string, { id, parent, record }: TurnHeader): TurnLine {
  const { kind, status, summary, time, check, hosts, onApply, undoes, model, usage } = record;
  const talks = record.messages.length > 0 || record.restart !== undefined;
  const line = { id, parent, kind, status, summary, time, check, hosts, onApply, undoes, model, usage, talks };
  ifPossible(() => appendStoreFile(store, outlineFile(plan), `\n${JSON.stringify(line)}`));
  return line;
}

/** Leaves only these lines in the cache. */
export function writeOutline(store: Store, plan: string, lines: Iterable<TurnLine>): void {
  writeStoreFile(store, outlineFile(plan), Array.from(lines, (line) => JSON.stringify(line)).join('\n'));
}

function outlineFile(plan: string): string {
  // The number changes when a line gains a field, so that an older cache is never read.
  return planFile(plan, 'outline-2.jsonl');
}
