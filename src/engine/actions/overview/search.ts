import { Outline } from '../../../store/outline.ts';
import { listBranches } from '../../../store/plans.ts';
import type { Store } from '../../../store/store.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';

const BEFORE_MATCH = 30;
const MATCH_LENGTH = 100;

export interface Match {
  kind: 'name' | 'prompt' | 'answer' | 'path';
  /** The stretch of text around the first word. */
  text: string;
  turn?: string;
}

const fold = (text: string): string => text.normalize('NFC').toLowerCase();

/** Where the words are found, if a plan has every one of them in its prompts, answers, paths or name, on any branch. */
export async function searchPlan(store: Store, plan: string, query: string): Promise<Match | undefined> {
  const words = fold(query).split(/\s+/).filter(Boolean);
  const missing = new Set(words);
  let best: { match: Match; found: string[] } | undefined;
  for await (const match of textsOf(store, plan)) {
    const text = fold(match.text);
    const found = words.filter((word) => text.includes(word));
    for (const word of found) missing.delete(word);
    if (found.length > (best?.found.length ?? 0)) best = { match, found };
    if (found.length === words.length) break;
  }
  if (!best || missing.size > 0) return undefined;
  const text = best.match.text.replace(/\s+/g, ' ').normalize('NFC');
  const start = Math.max(0, fold(text).indexOf(best.found[0] ?? '') - BEFORE_MATCH);
  const end = start + MATCH_LENGTH;
  const around = `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`;
  return { ...best.match, text: around.toWellFormed() };
}

async function* textsOf(store: Store, plan: string): AsyncIterable<Match> {
  const tips = [...listBranches(store, plan).values()];
  for (const { id: turn, kind } of (await new Outline(store, plan).reach(tips)).values()) {
    // A path that was ever changed is either still pending, or was applied.
    const whole = kind === 'apply' || tips.includes(turn) ? await readTurn(store, turn) : undefined;
    const { prompt, answer } = (whole ?? (await readHeader(store, turn))).record;
    if (prompt) yield { kind: 'prompt', turn, text: `${prompt.text} ${prompt.piped ?? ''}`.trim() };
    if (answer) yield { kind: 'answer', turn, text: answer };
    for (const text of [...(whole?.changes.keys() ?? []), ...(whole?.applied?.keys() ?? [])])
      yield { kind: 'path', turn, text };
  }
  yield { kind: 'name', text: plan };
}
