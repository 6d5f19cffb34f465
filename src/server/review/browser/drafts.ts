// Comments as they are typed. Each edit goes to the server at once, and stays in the browser until it has arrived.
import { orUndefined, parseJson } from '../../../errors.ts';
import type { DiffLine, PageData, PlacedComment } from '../protocol.ts';
import { call } from './api.ts';
import { byId, type Card, redraw, state } from './state.ts';

/** The id of the comment on the change as a whole. */
export const NOTE = 'note';

const unsaved = new Set<string>();
let isSaving = false;

export function boxId(id: string): string {
  return id === NOTE ? NOTE : `comment-${id}`;
}

export function writtenComments(): PlacedComment[] {
  return [...state.comments.values()].filter(({ text }) => text.trim() !== '');
}

/** Puts the focus in the user's comment on a line, or on the whole file, making one if there is none. */
export function commentOn({ file: { path, versions } }: Card, line?: DiffLine): void {
  const side = line?.new === undefined ? 'old' : 'new';
  const anchor = line && {
    side,
    line: Number(line[side]),
    code: line.spans.map(({ text }) => text).join(''),
    blob: (side === 'old' ? versions.base : versions.file)?.oid,
  };
  const isHere = (other: PlacedComment): boolean =>
    other.path === path &&
    !other.severity &&
    other.anchor?.blob === anchor?.blob &&
    other.anchor?.line === anchor?.line;
  const comment =
    writtenComments().find(isHere) ?? ({ id: crypto.randomUUID(), path, anchor, text: '', edited: 0 } as PlacedComment);
  state.comments.set(comment.id, comment);
  state.editing = comment.id;
  redraw();
  byId(boxId(comment.id)).focus();
}

/** Rewords a comment. With no text, it is removed. */
export function setText(id: string, text: string): void {
  const before = state.comments.get(id) ?? { id, text: '', edited: 0 };
  const comment = { ...before, text, edited: Math.max(Date.now(), before.edited + 1) };
  state.comments.set(id, comment);
  unsaved.add(id);
  keepLocally(id, comment);
  // Most keys change nothing but the box itself.
  if (id !== state.editing || !before.text.trim() || !text.trim()) redraw();
  void save();
}

/** Sends what is unsaved, one request at a time. After a failure, the next poll tries again. */
export async function save(): Promise<void> {
  if (isSaving || unsaved.size === 0) return;
  isSaving = true;
  const drafts = unsavedComments();
  const saved = await call<{ revision: number }>('drafts', { drafts }).catch(() => undefined);
  isSaving = false;
  if (!saved) return;
  // The page's own write needs no new overview, unless another came between.
  if (state.data?.revision === saved.revision - 1) state.data.revision = saved.revision;
  for (const { id, edited } of drafts) {
    if (state.comments.get(id)?.edited !== edited) continue;
    unsaved.delete(id);
    keepLocally(id, undefined);
  }
  return save();
}

export function saveOnLeaving(): void {
  if (unsaved.size > 0) navigator.sendBeacon('drafts', JSON.stringify({ drafts: unsavedComments() }));
}

/** What the server must place besides the stored comments. */
export function openComments(): PlacedComment[] {
  return [...state.comments.values()].filter(({ id }) => unsaved.has(id) || id === state.editing);
}

/** Takes the server's comments, but no text that is older than the page's. `asked` is what the page had when it asked. */
export function takeComments(data: PageData, asked: ReadonlyMap<string, PlacedComment>): void {
  const merged = new Map(data.comments.map((comment) => [comment.id, comment]));
  const restored = state.data ? [] : keptLocally(data.planId);
  for (const { id } of restored) unsaved.add(id);
  for (const own of [...state.comments.values(), ...restored]) {
    const { id, text, edited } = own;
    const theirs = merged.get(id);
    if (theirs && theirs.edited < edited) merged.set(id, { ...theirs, text, edited });
    if (!theirs && (unsaved.has(id) || id === state.editing || asked.get(id) !== own)) merged.set(id, own);
  }
  state.comments = merged;
}

function unsavedComments(): PlacedComment[] {
  return [...unsaved].flatMap((id) => state.comments.get(id) ?? []);
}

/** The browser's storage may be full or turned off. The server's copy is the one that counts. */
function keepLocally(id: string, comment: PlacedComment | undefined): void {
  const key = `${state.data?.planId} ${id}`;
  orUndefined(() => (comment ? localStorage.setItem(key, JSON.stringify(comment)) : localStorage.removeItem(key)));
}

function keptLocally(planId: string): PlacedComment[] {
  const entries = orUndefined(() => Object.entries(localStorage)) ?? [];
  return entries.flatMap(([key, json]) => (key.startsWith(planId) && parseJson<PlacedComment>(json)) || []);
}
