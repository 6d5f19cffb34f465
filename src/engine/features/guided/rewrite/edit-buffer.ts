import type { ToolCall } from '../../../../models/types.ts';
import { FILE } from '../../../../vfs/changeset.ts';
import { rewriteFile } from '../../../../vfs/edit/rewrite.ts';
import { sharedEdges, splitLines } from '../../../../vfs/lines.ts';
import type { Workspace } from '../../../../vfs/workspace.ts';
import { markSeen } from '../../../agent/tools/seen.ts';
import type { Input } from '../../../agent/tools/tool.ts';
import { ProjectText } from '../../relevance/project-text.ts';

/** A longer file is changed by `edit`, so that the conversation does not hold all of it. */
const LONGEST_WRITE = 2000;

/** The workspace with a guided step's changes on top, until they become its calls. Texts have `\n` endings. */
export class EditBuffer extends ProjectText {
  readonly #changed = new Map<string, string>();
  /** The files to remove, or to move where there is a `to`. */
  readonly moves: { from: string; to?: string }[] = [];

  get shown(): string[] {
    return this.loaded.flatMap(({ path }) => path ?? []);
  }

  override get changed(): string[] {
    return [...this.#changed.keys()];
  }

  override async read(path: string): Promise<string | undefined> {
    const original = await super.read(path);
    return this.#changed.get(path) ?? original;
  }

  write(path: string, text: string): void {
    this.#changed.set(path, text);
  }

  remove(path: string): void {
    this.moves.push({ from: path });
  }

  move(from: string, to: string): void {
    this.moves.push({ from, to });
  }

  /** The files whose text differs from the workspace's. */
  changes(): { path: string; before?: string; after: string }[] {
    const all = [...this.#changed].map(([path, after]) => ({ path, before: this.originals.get(path)?.text, after }));
    return all.filter(({ before, after }) => before !== after);
  }

  copy(): EditBuffer {
    const copy = new EditBuffer(this.context, this.loaded);
    for (const [path, original] of this.originals) copy.originals.set(path, original);
    for (const [path, text] of this.#changed) copy.#changed.set(path, text);
    copy.moves.push(...this.moves);
    return copy;
  }

  /** Does to a copy of the workspace what the calls would do. */
  async writeTo(workspace: Workspace): Promise<void> {
    for (const { path, after } of this.changes()) {
      const current = await workspace.read(path);
      const bytes = current ? rewriteFile(current.bytes, after) : Buffer.from(after);
      await workspace.write(path, { mode: FILE, ...current, bytes });
    }
    for (const { from, to } of this.moves) {
      if (to) await workspace.write(to, await workspace.read(from));
      await workspace.write(from, undefined);
    }
  }

  /** The calls that make the workspace match. The tools keep the bytes of every line that stays. */
  async calls(): Promise<ToolCall[]> {
    const calls: { name: string; input: Input }[] = [];
    for (const { path, after: content } of this.changes()) {
      const original = this.originals.get(path);
      if (original) await markSeen(this.context, path, original.bytes);
      const span = original && content.length > LONGEST_WRITE ? changedSpan(original.text, content) : undefined;
      calls.push(span ? { name: 'edit', input: { path, ...span } } : { name: 'write', input: { path, content } });
    }
    for (const { from, to } of this.moves)
      calls.push(to ? { name: 'move', input: { from, to } } : { name: 'remove', input: { path: from } });
    return calls.map(({ name, input }, at) => ({
      id: `guided_${at + 1}`,
      name,
      arguments: JSON.stringify(input),
    }));
  }
}

/** The lines that differ, with enough around them to occur once. */
function changedSpan(before: string, after: string): { old: string; new: string } | undefined {
  const [a, b] = [splitLines(before), splitLines(after)];
  const { head, tail } = sharedEdges(a, b);
  for (let context = 1; context < a.length; context *= 2) {
    const cut = (lines: string[]): string =>
      lines.slice(Math.max(0, head - context), lines.length - Math.max(0, tail - context)).join('');
    const old = cut(a);
    if (old.length > LONGEST_WRITE && old.length * 2 > after.length) break;
    if (old.trim() && before.indexOf(old) === before.lastIndexOf(old)) return { old, new: cut(b) };
  }
  return undefined;
}
