import { randomUUID } from 'node:crypto';
import { PlankError } from '../../../errors.ts';
import type { Blobs } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { keptLines, splitLines, withoutEnding } from '../../../vfs/lines.ts';
import { isSafePath } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import type { Place } from '../../plans/place.ts';
import { type Anchor, type Comment, readReview, type Severity, updateReview } from './stored.ts';

/** A comment at the place where its line is now. An `outdated` one has lost its line, and keeps the place that it had. */
export interface PlacedComment extends Comment {
  outdated?: boolean;
}

export interface ReviewFinding {
  path: string;
  /** From 1, in the version that was reviewed. Without it, the finding is about the whole file. */
  line?: number;
  severity: Severity;
  text: string;
}

/** Stores a model's findings as comments, in place of those of the review before. Their lines count in what was `reviewed`. */
export async function saveFindings(
  place: Place,
  findings: readonly ReviewFinding[],
  reviewed: Workspace,
): Promise<void> {
  const isHidden = hiddenRules(place.root);
  const anchorAt = async (path: string, line: number | undefined): Promise<Anchor | undefined> => {
    if (line === undefined || !isSafePath(path) || isHidden(path)) return undefined;
    const bytes = (await reviewed.read(path).catch(() => undefined))?.bytes;
    const code = bytes && linesOf(bytes)[line - 1];
    return bytes && code !== undefined
      ? { side: 'new', line, code, blob: await place.store.blobs.write(bytes) }
      : undefined;
  };
  const found: Comment[] = [];
  for (const { path, line, severity, text } of findings) {
    found.push({ id: randomUUID(), path, anchor: await anchorAt(path, line), text, severity, edited: Date.now() });
  }
  await place.store.objects.flush();
  await updateReview(place, ({ comments }) => ({ comments: [...comments.filter((c) => !c.severity), ...found] }));
}

/** Adds or rewords comments, and removes those that come with no text. Gives the review's revision. */
export async function saveComments(place: Place, edited: readonly Comment[]): Promise<number> {
  // A version that was merged with the user's own edits is only in memory so far.
  await place.store.objects.flush();
  return updateReview(place, ({ comments }) => ({ comments: withEdits(comments, edited).filter(({ text }) => text) }));
}

/** Removes the comments that the model has answered, except one that was reworded meanwhile. */
export async function removeAnswered(place: Place, sent: readonly Pick<Comment, 'id' | 'text'>[]): Promise<void> {
  const texts = new Map(sent.map(({ id, text }) => [id, text]));
  await updateReview(place, ({ comments }) => ({
    comments: comments.filter(({ id, text }) => texts.get(id) !== text),
  }));
}

/** A known comment takes only the text of its edit: its first anchor still finds the line after a rewind. */
function withEdits(comments: readonly Comment[], edits: readonly Comment[]): Comment[] {
  const byId = new Map(comments.map((comment) => [comment.id, comment]));
  for (const edit of edits) {
    const known = byId.get(edit.id) ?? edit;
    if (known.edited <= edit.edited) byId.set(edit.id, { ...known, text: edit.text, edited: edit.edited });
  }
  return [...byId.values()];
}

/**
 * The plan's comments, and `drafts` that may not be saved yet, each followed to where its line is in the workspace.
 * `renames` gives the old path of each renamed file by its new one.
 */
export async function placeComments(
  place: Place,
  workspace: Workspace,
  renames: ReadonlyMap<string, string>,
  drafts: readonly Comment[] = [],
): Promise<PlacedComment[]> {
  const follow = lineFollower(workspace.blobs);
  const newPaths = new Map([...renames].map(([to, from]) => [from, to]));
  const placeOne = async (comment: Comment): Promise<PlacedComment> => {
    if (comment.path === undefined || !isSafePath(comment.path)) return comment;
    const path = newPaths.get(comment.path) ?? comment.path;
    const { anchor } = comment;
    if (!anchor?.blob) return { ...comment, path };
    const file = (await workspace.entry(path).catch(() => undefined))?.oid;
    const blob = anchor.side === 'new' ? file : workspace.changes.get(renames.get(path) ?? path)?.base?.oid;
    const line = await follow(anchor.blob, blob, anchor.line);
    const isRestored = line && anchor.side === 'old' && (await follow(blob, file, line)) !== undefined;
    if (line === undefined || isRestored) return { ...comment, path, outdated: true };
    return { ...comment, path, anchor: { ...anchor, line, blob } };
  };
  const placed: PlacedComment[] = [];
  for (const comment of withEdits(readReview(place).comments, drafts)) placed.push(await placeOne(comment));
  return placed;
}

type Follow = (from: string | undefined, to: string | undefined, line: number) => Promise<number | undefined>;

/** Finds a line of one blob in another. Each pair of blobs is compared once. */
function lineFollower(blobs: Blobs): Follow {
  const maps = new Map<string, Promise<(number | undefined)[]>>();
  const compare = async (from: string, to: string): Promise<(number | undefined)[]> => {
    // `gc` may have dropped a version that no turn holds.
    const read = (oid: string): Promise<string[]> => blobs.read(oid).then(linesOf, () => []);
    const [before, after] = [await read(from), await read(to)];
    // Among equal lines a diff guesses. Only where it guesses the same from both ends is the line surely the same one.
    const fromEnd = keptLines(before.toReversed(), after.toReversed()).reverse();
    return keptLines(before, after).map((at, index) =>
      at === after.length - 1 - Number(fromEnd[index]) ? at : undefined,
    );
  };
  return async (from, to, line) => {
    if (!from || !to) return undefined;
    if (from === to) return line;
    if (!maps.has(from + to)) maps.set(from + to, compare(from, to));
    const index = (await maps.get(from + to))?.[line - 1];
    return index === undefined ? undefined : index + 1;
  };
}

function linesOf(bytes: Buffer): string[] {
  return splitLines(decodeFile(bytes)?.text ?? '').map(withoutEnding);
}

/** A review as the model's next prompt: the overall note, then each comment under its place and line, in file order. */
export function commentsPrompt(comments: readonly PlacedComment[]): string {
  const written = comments.filter(({ text }) => text.trim() !== '');
  if (written.length === 0) throw new PlankError('usage', 'There are no comments to send.');
  const notes = written.filter(({ path }) => path === undefined).map(({ text }) => text.trim());
  const remarks = written
    .filter(({ path }) => path !== undefined)
    .toSorted(
      (a, b) => String(a.path).localeCompare(String(b.path), 'en') || (a.anchor?.line ?? 0) - (b.anchor?.line ?? 0),
    )
    .map(({ path, anchor, outdated, severity, text }) => {
      const said = `${severity ? `A review found (${severity} severity): ` : ''}${text.trim()}`;
      if (!anchor) return `In ${path}:\n${said}`;
      const line = ` line ${anchor.line}${anchor.side === 'old' ? ', which you removed' : ''}`;
      return `In ${path}${outdated ? ', on a line that has changed since' : line}:\n> ${anchor.code.trim()}\n${said}`;
    });
  return [...(notes.length > 0 ? notes : ['Address these review comments on your changes.']), ...remarks].join('\n\n');
}
