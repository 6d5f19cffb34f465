import { resolve } from 'node:path';
import { describeError, hint, operation, PlankError } from '../../../errors.ts';
import type { ContextItem } from '../../../store/format.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { ancestors, isAtOrUnder } from '../../../vfs/paths.ts';
import { readConversation } from '../../plans/history/conversation.ts';
import { givenPath, type Place } from '../../plans/place.ts';
import { type Draft, namePaths, openDraft, recordTurn } from '../../plans/record.ts';
import { contentOf, type ItemContext, type Surveyed, setItems, survey } from './content.ts';
import { keyOf, labelOf, shownBy } from './items.ts';
import { pageItem } from './sources.ts';

export type ListedItem = ContextItem & Pick<Surveyed, 'status'> & { id: number };

export function itemContext(place: Place, { workspace, state }: Pick<Draft, 'workspace' | 'state'>): ItemContext {
  return { place, workspace, state, hidden: hiddenRules(place.root) };
}

/** The loaded items, each with its number and with the tokens that it takes now. */
export async function listContext(place: Place): Promise<ListedItem[]> {
  const surveyed = await survey(itemContext(place, await openDraft(place)));
  return surveyed.map(({ item, content, status }, at) => ({ id: at + 1, ...(content?.item ?? item), status }));
}

/** Takes items out of the context and the conversation: those that `words` name, or all. */
export async function removeContext(place: Place, words?: readonly string[]): Promise<ContextItem[]> {
  let removed: ContextItem[] = [];
  await recordTurn(place, 'context', async ({ state, tip }) => {
    const chosen = new Set(words ? [] : state.context);
    for (const word of words ?? []) for (const item of await named(place, state.context, word)) chosen.add(item);
    removed = [...chosen];
    if (removed.length === 0) return undefined;
    setItems(
      state,
      state.context.filter((item) => !chosen.has(item)),
    );
    const keys = new Set(removed.map(keyOf));
    const before = await readConversation(place, tip.id);
    const conversation = before.filter((message) => !keys.has(shownBy(message) ?? ''));
    const restart = conversation.length < before.length ? { at: 0, conversation } : undefined;
    return { summary: `Unload ${namePaths(removed.map(labelOf))}`, restart };
  });
  return removed;
}

/** A word is tried as a name or a path, then as a number or a range from `ls`, then as a glob. */
async function named(place: Place, items: readonly ContextItem[], word: string): Promise<ContextItem[]> {
  const path = word === '' ? undefined : givenPath(place, word);
  const inProject = items.filter(({ document }) => document === undefined);
  const [, first, last = first] = word.match(/^([1-9]\d*)(?:-(\d+))?$/) ?? [];
  const { default: picomatch } = await import('picomatch');
  const matches = path ? picomatch(path, { dot: true }) : () => false;
  const found = [
    items.filter(({ name, document }) => document && [word, resolve(place.cwd, word)].includes(name)),
    inProject.filter(({ name }) => path !== undefined && isAtOrUnder(name, path)),
    first && Number(last) <= items.length ? items.slice(Number(first) - 1, Number(last)) : [],
    inProject.filter(({ name }) => [...ancestors(name), name].some((at) => matches(at))),
  ].find((some) => some.length > 0);
  if (found) return found;
  throw new PlankError('usage', `Nothing that is loaded matches ${word}.`, {
    next: hint`Run ${operation('ls')} to see what is.`,
  });
}

export interface Updated {
  updated: ContextItem[];
  removed: ContextItem[];
  /** The pages that could not be fetched. Each keeps its text. */
  failed: { name: string; reason: string }[];
}

/** Accepts the present content of every item, and fetches each page again. */
export async function updateContext(place: Place): Promise<Updated> {
  const result: Updated = { updated: [], removed: [], failed: [] };
  await recordTurn(place, 'context', async (draft) => {
    const context = itemContext(place, draft);
    const items: ContextItem[] = [];
    for (const { item, content } of await survey(context)) {
      let fresh = content?.item;
      try {
        if (item.kind === 'url') fresh = (await contentOf(context, await pageItem(context, item.name))).item;
      } catch (error) {
        if (!(error instanceof PlankError)) throw error;
        result.failed.push({ name: item.name, reason: describeError(error) });
      }
      if (fresh) items.push(fresh);
      if (fresh?.hash !== item.hash) result[fresh ? 'updated' : 'removed'].push(fresh ?? item);
    }
    setItems(draft.state, items);
    const changed = [...result.updated, ...result.removed];
    return changed.length > 0 ? { summary: `Update ${namePaths(changed.map(labelOf))}` } : undefined;
  });
  return result;
}
