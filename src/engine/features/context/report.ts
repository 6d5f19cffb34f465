import { estimateMessage } from '../../../models/tokens.ts';
import type { Message } from '../../../models/types.ts';
import { copyState } from '../../../store/format.ts';
import { withPersonalText } from '../../agent/personal-text.ts';
import { readConversation } from '../../plans/history/conversation.ts';
import { type Place, readTip } from '../../plans/place.ts';
import { keyOf, latestShown } from './items.ts';

const PART_OF_KIND = {
  instructions: 'instructions',
  file: 'files',
  summary: 'summary',
  prompt: 'prompts',
  notice: 'notices',
  failure: 'notices',
} as const;

export type WindowPart = (typeof PART_OF_KIND)[keyof typeof PART_OF_KIND] | 'system' | 'replies' | 'results' | 'unsent';

/** Estimates, in tokens. The first two are those of the last model, and `null` until one has run. */
export interface WindowReport {
  window: number | null;
  compactsAt: number | null;
  used: number;
  parts: Record<WindowPart, number>;
}

/** What the next request on a branch would hold. */
export async function reportWindow(place: Place | undefined): Promise<WindowReport> {
  const tip = place && (await readTip(place));
  const state = tip?.state ?? copyState();
  const conversation = place && tip ? (await readConversation(place, tip.id)).map(withPersonalText) : [];
  const { size = null, limit = null, fixed = 0, scale = 1 } = state.window ?? {};
  const none = { instructions: 0, files: 0, summary: 0, prompts: 0, replies: 0, results: 0, notices: 0, unsent: 0 };
  const parts = { system: Math.round(fixed * scale), ...none };
  for (const message of conversation) parts[partOf(message)] += Math.round(estimateMessage(message) * scale);
  const shown = latestShown(conversation);
  for (const item of state.context) if (!shown.has(keyOf(item))) parts.unsent += item.tokens;
  return { window: size, compactsAt: limit, used: Object.values(parts).reduce((sum, part) => sum + part), parts };
}

function partOf(message: Message): WindowPart {
  if (message.role === 'user') return PART_OF_KIND[message.kind];
  return message.role === 'tool' ? 'results' : 'replies';
}
