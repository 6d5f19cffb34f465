import { kindIs, type StoredTurn, type TurnRecord } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import { type Changeset, filterChanges, listChanges } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import type { Place } from '../place.ts';
import { askedOf, namePaths, oneLine } from '../record.ts';

const LISTED = 20;

/** A commit message, and the model that wrote it. */
export type Written = Pick<TurnRecord, 'model'> & { text: string };

/** What led to some changes, oldest first. */
export interface Background {
  /** The prompts, and the lines that steered their turns. */
  prompts: string[];
  turns: StoredTurn[];
}

/** Asks a model for a message. `text` is empty if it gave none. */
export type MessageWriter = (place: Place, changes: Changeset, background: Background) => Promise<Written>;

export interface MessageOptions {
  /** The user's own, which goes before any other. */
  message?: string;
  writer?: MessageWriter;
}

/** The user's message, or else one that a model writes now, or the prompts. */
export async function commitMessage(
  place: Place,
  tip: StoredTurn,
  changes: Changeset,
  { message, writer }: MessageOptions = {},
): Promise<Written> {
  if (message !== undefined) return { text: paragraphs([message]) };
  const background = await backgroundOf(place, tip, changes);
  const written = await writer?.(place, changes, background);
  return { ...written, text: paragraphs(written?.text ? [written.text] : fromPrompts(background.prompts, changes)) };
}

/** Without characters that would act on a terminal in `git log`. */
export function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '');
}

function paragraphs(texts: readonly string[]): string {
  const kept = texts.map((text) => text.replaceAll('\0', '').replaceAll('\r\n', '\n').trim()).filter(Boolean);
  return `${kept.join('\n\n')}\n`;
}

/** Every prompt, whole. The first one's first line is the subject if it is short enough for one. */
function fromPrompts(prompts: readonly string[], changes: Changeset): string[] {
  const files = listChanges(changes);
  const listed = files.slice(0, LISTED).map(({ change, path }) => `${change}: ${path}`);
  if (files.length > LISTED) listed.push(`and ${files.length - LISTED} more`);
  const [first = '', ...others] = prompts.map((prompt) => prompt.trim().replace(/^#+ /, ''));
  const [opening = '', ...rest] = first.split('\n');
  const line = opening.trim().replace(/\.$/, '');
  const isSubject = line !== '' && oneLine(line) === line.replace(/\s+/g, ' ');
  const subject = isSubject ? line : oneLine(`Update ${namePaths(files.map(({ path }) => path))}`);
  return [
    subject.charAt(0).toUpperCase() + subject.slice(1),
    isSubject ? rest.join('\n') : first,
    others.map((prompt) => `- ${prompt.replace(/\n(?=.)/g, '\n  ')}`).join('\n'),
    listed.join('\n'),
  ];
}

/** The turns that changed one of these files since it last had nothing pending. */
export async function backgroundOf(place: Place, tip: StoredTurn, changes: Changeset): Promise<Background> {
  const turns: StoredTurn[] = [];
  const open = new Set(changes.keys());
  const pendingAt = (turn: StoredTurn): Changeset => filterChanges(turn.changes, (path) => open.has(path));
  // What was unapplied is followed back through its apply.
  let unapplied = 0;
  for (let turn = tip; turn.parent && open.size > 0; ) {
    const { kind } = turn.record;
    const parent = await readTurn(place.store, turn.parent);
    const isAsked = kindIs(kind, 'modelEdits') && kind !== 'resolve';
    const hasChanged = (await between(place.store.blobs, pendingAt(parent), pendingAt(turn))).size > 0;
    if (isAsked && hasChanged) turns.unshift(turn);
    unapplied = Math.max(0, unapplied + Number(kind === 'unapply') - Number(kind === 'apply'));
    if (unapplied === 0) for (const path of open) if (!parent.changes.has(path)) open.delete(path);
    turn = parent;
  }
  const prompts: string[] = [];
  for (const turn of turns) prompts.push(await askedOf(place, turn), ...steeringOf(turn.record));
  return { prompts: [...new Set(prompts)], turns };
}

function steeringOf({ messages }: TurnRecord): string[] {
  const replied = messages.findIndex(({ role }) => role === 'assistant');
  const later = replied === -1 ? [] : messages.slice(replied);
  return later.flatMap((message) => (message.role === 'user' && message.kind === 'prompt' ? message.content : []));
}
