import { basename } from 'node:path';
import { LIMITS, tooLarge } from '../../../config/limits.ts';
import { grouped } from '../../../config/text.ts';
import { describeError, either, hint, option, PlankError } from '../../../errors.ts';
import { BYTES_PER_TOKEN } from '../../../models/tokens.ts';
import type { ContextItem } from '../../../store/format.ts';
import { projectPath, realPath } from '../../../vfs/disk.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { ensurePlace } from '../../plans/create.ts';
import { findPlace, type Project } from '../../plans/place.ts';
import { namePaths, oneLine, openDraft, outsidePlans, recordTurn } from '../../plans/record.ts';
import { contentOf, type ItemContext, setItems } from './content.ts';
import { keyOf, labelOf, tokensOf } from './items.ts';
import { itemContext } from './manage.ts';
import { hiddenRefusal, type Source, type SourceOptions, sourcesOf, storedItem } from './sources.ts';

export interface Loading extends SourceOptions {
  /** Paths, globs and addresses. */
  words: readonly string[];
  notes?: readonly string[];
  piped?: string;
  /** Files that lie nowhere, such as a pasted image. */
  copies?: readonly { name: string; bytes: Buffer }[];
}

export interface Loaded {
  loaded: ContextItem[];
  /** Those that were in the context already, just as they are. */
  unchanged: ContextItem[];
  skipped: { name: string; reason: string }[];
  /** Of all that is loaded now. */
  tokens: number;
}

/** Adds to the context, all or nothing, and starts a plan if there is none. The model sees it with the next prompt. */
export async function loadContext(project: Project, loading: Loading): Promise<Loaded> {
  // Reading comes first, so that a mistyped name starts no plan, and a long map holds no branch.
  const found = findPlace(project);
  const start = found ? { place: found, draft: await openDraft(found) } : outsidePlans(project);
  const reading = itemContext(start.place, start.draft);
  const { items, skipped } = await readItems(reading, await gather(reading, loading));

  const result: Loaded = { loaded: [], unchanged: [], skipped, tokens: 0 };
  await recordTurn(await ensurePlace(project), 'context', async ({ state }) => {
    const all = new Map(state.context.map((item) => [keyOf(item), item]));
    for (const item of items) {
      const known = all.get(keyOf(item));
      result[known?.hash === item.hash && known?.budget === item.budget ? 'unchanged' : 'loaded'].push(item);
      all.set(keyOf(item), item);
      if (item.document) state.documents[item.document] = reading.state.documents[item.document] as string;
    }
    if (all.size > LIMITS.contextItems) throw tooMany(all.size);
    setItems(state, [...all.values()]);
    result.tokens = tokensOf(state.context);
    return result.loaded.length > 0 ? { summary: `Load ${namePaths(result.loaded.map(labelOf))}` } : undefined;
  });
  return result;
}

async function gather(context: ItemContext, loading: Loading): Promise<Source[]> {
  const sources: Source[][] = [];
  for (const word of loading.words) sources.push(await sourcesOf(context, word, loading));
  for (const note of loading.notes ?? []) {
    if (note.trim() === '') throw new PlankError('usage', 'The note is empty.');
    const item = await storedItem(context, 'note', Buffer.from(note));
    sources.push([oneLine(note) === note.trim() ? { ...item, name: note.trim() } : item]);
  }
  if (loading.piped) sources.push([await storedItem(context, 'piped', Buffer.from(loading.piped))]);
  for (const { name, bytes } of loading.copies ?? []) sources.push([await storedItem(context, 'copy', bytes, name)]);
  const distinct = [...new Map(sources.flat().map((source) => [keyOf(source), source])).values()];
  if (distinct.length > LIMITS.contextItems) throw tooMany(distinct.length);
  return distinct;
}

async function readItems(
  context: ItemContext,
  sources: Source[],
): Promise<Pick<Loaded, 'skipped'> & { items: ContextItem[] }> {
  const items: ContextItem[] = [];
  const skipped: Loaded['skipped'] = [];
  let bytes = 0;
  for (const { optional, ...source } of sources) {
    try {
      const { item, message } = await contentOf(context, source);
      if (optional && message.images) throw new PlankError('failed', `${source.name} is an image.`);
      items.push(item);
      bytes += item.tokens * BYTES_PER_TOKEN;
    } catch (error) {
      if (!optional) throw error;
      skipped.push({ name: source.name, reason: describeError(error) });
    }
    if (bytes > LIMITS.promptBytes)
      throw tooLarge('What would be loaded', LIMITS.promptBytes, hint`Try ${option('map')}.`);
  }
  if (items.length === 0)
    throw new PlankError('failed', `There is no text to load. ${skipped[0]?.reason ?? ''}`.trim());
  return { items, skipped };
}

function tooMany(count: number): PlankError {
  const [found, limit] = [count, LIMITS.contextItems].map(grouped);
  return new PlankError('failed', `That would be ${found} items, and the context holds at most ${limit}.`, {
    next: either('Load fewer', hint`try ${option('map')}`),
  });
}

/** A path as the project names it. One that is hidden is refused, even if the caller has read it by itself. */
export function requireVisible({ root }: Project, path: string): string {
  const name = (projectPath(root, path) ?? path) || '.';
  const hidden = hiddenRules(root);
  if (![path, realPath(path)].some((one) => hidden(projectPath(root, one) ?? basename(one)))) return name;
  throw hiddenRefusal(name);
}
