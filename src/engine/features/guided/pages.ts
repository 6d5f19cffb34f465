import { LIMITS } from '../../../config/limits.ts';
import { hint, option, PlankError } from '../../../errors.ts';
import { BYTES_PER_TOKEN, estimateTokens } from '../../../models/tokens.ts';
import { splitLines } from '../../../vfs/lines.ts';
import { documentText } from '../../agent/documents/stored.ts';
import type { Turn } from '../../agent/turn.ts';
import { cutToBytes } from '../../base/fit.ts';
import type { Dialogue } from './rewrite/dialogue.ts';
import type { Goal } from './rewrite/goal.ts';
import { ASK } from './rewrite/prompts.ts';

/** The share of the window that a page takes, and its most tokens: a small model overlooks the middle of a long one. */
const PAGE = { share: 1 / 3, tokens: 2000 };
/** A note is this much shorter than a page at least, so that notes on notes come to an end. */
const NOTE_SHARE = 1 / 8;

/** A goal's text with notes in place of the documents that it names. The model reads every page, and notes what matters. */
export async function withNotes(
  turn: Turn,
  { text: asked, task: question }: Goal,
  dialogue: Dialogue,
): Promise<string> {
  const names = Object.keys(turn.state.documents).filter((name) => asked.includes(name));
  if (names.length === 0) return asked;
  const tokens = Math.floor(Math.min(PAGE.tokens, dialogue.model.window * PAGE.share));
  const notes: string[] = [];
  for (const name of names) {
    const text = (await documentText(turn, name)) ?? '';
    requireBudget(turn, name, text, tokens);
    notes.push(await digest(dialogue, name, text, question, tokens));
  }
  dialogue.forget();
  return ASK.withNotes(notes.join('\n'), question);
}

function requireBudget({ request }: Turn, name: string, text: string, pageTokens: number): void {
  const { maxSteps = LIMITS.steps, maxTokens = Infinity } = request;
  const tokens = estimateTokens(text);
  const pages = Math.ceil(tokens / pageTokens);
  if (pages <= maxSteps && tokens <= maxTokens) return;
  const limit =
    pages > maxSteps
      ? hint`${maxSteps} steps (${option('max-steps')})`
      : hint`${maxTokens} tokens (${option('max-tokens')})`;
  throw new PlankError('unfinished', hint`Reading ${name} takes ${pages} pages, which passes the limit of ${limit}.`, {
    next: 'Give less input, raise the limit, or use a model that can search it.',
  });
}

/** Notes that fit in one page. Where they do not, they are read in their turn. */
async function digest(
  dialogue: Dialogue,
  name: string,
  text: string,
  question: string,
  tokens: number,
): Promise<string> {
  const pages = pagesOf(text, tokens * BYTES_PER_TOKEN);
  const notes = new Set<string>();
  for (const [at, page] of pages.entries()) {
    dialogue.emit({ type: 'notice', text: `Reading ${name}, page ${at + 1} of ${pages.length}.` });
    dialogue.forget();
    notes.add(await dialogue.note(ASK.page(page, question), Math.ceil(tokens * NOTE_SHARE)));
  }
  const all = [...notes].filter(Boolean).join('\n');
  if (estimateTokens(all) <= tokens) return all;
  if (all.length >= text.length) throw new PlankError('failed', `The model's notes on ${name} are no shorter than it.`);
  return digest(dialogue, 'the notes', all, question, tokens);
}

/** Pages end with a line, unless the line is longer than a page. */
function pagesOf(text: string, bytes: number): string[] {
  const pages: string[] = [];
  let room = 0;
  for (let rest of splitLines(text)) {
    while (rest) {
      const piece = cutToBytes(rest, bytes);
      const size = Buffer.byteLength(piece);
      if (size > room) [pages[pages.length], room] = ['', bytes];
      pages[pages.length - 1] += piece;
      room -= size;
      rest = rest.slice(piece.length);
    }
  }
  return pages;
}
