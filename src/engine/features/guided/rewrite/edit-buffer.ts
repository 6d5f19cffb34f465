import type { ToolCall } from '../../../../models/types.ts';
import { FILE } from '../../../../vfs/changeset.ts';
import { rewriteFile } from '../../../../vfs/edit/rewrite.ts';
import { decodeFile } from '../../../../vfs/file-text.ts';
import { sharedEdges, splitLines } from '../../../../vfs/lines.ts';
import type { Workspace } from '../../../../vfs/workspace.ts';
import { reach } from '../../../agent/tools/access.ts';
import { listFiles } from '../../../agent/tools/list.ts';
import { ripgrepProject } from '../../../agent/tools/ripgrep.ts';
import { markSeen } from '../../../agent/tools/seen.ts';
import type { Input, ToolContext } from '../../../agent/tools/tool.ts';

const LARGEST_FILE = 1 << 20;
/** A longer file is changed by `edit`, so that the conversation does not hold all of it. */
const LONGEST_WRITE = 2000;

/** The workspace with a guided step's changes on top, until they become its calls. Texts have `\n` endings. */
export class EditBuffer {
  readonly #context: ToolContext;
  readonly #loaded: readonly { path?: string }[];
  readonly #allowed: (path: string) => boolean;
  readonly #originals = new Map<string, { text: string; bytes: Buffer } | undefined>();
  readonly #changed = new Map<string, string>();
  /** The files to remove, or to move where there is a `to`. */
  readonly moves: { from: string; to?: string }[] = [];
  #files: Promise<string[]> | undefined;

  /** Where the plan does not let the model read by itself, it sees only the `loaded` files. */
  constructor(context: ToolContext, loaded: readonly { path?: string }[]) {
    this.#loaded = loaded;
    this.#context = context;
    this.#allowed = (path) =>
      !context.hidden(path) && (context.config['auto-load-context'] || loaded.some((file) => file.path === path));
  }

  get shown(): string[] {
    return this.#loaded.flatMap(({ path }) => path ?? []);
  }

  get changed(): string[] {
    return [...this.#changed.keys()];
  }

  /** The project path for one that a task gives, and whether something is there; `undefined` if it is out of reach. */
  async locate(given: string): Promise<{ path: string; exists: boolean } | undefined> {
    const path = await reach(this.#context, given, 'read').catch(() => undefined);
    return path ? { path, exists: this.#context.workspace.kind(path) !== undefined } : undefined;
  }

  /** `undefined` for a file that is missing, hidden, binary or huge. */
  async read(path: string): Promise<string | undefined> {
    if (!this.#originals.has(path)) {
      const { workspace } = this.#context;
      const readable = this.#allowed(path) && workspace.kind(path) === 'file';
      const bytes = readable ? (await workspace.read(path, LARGEST_FILE).catch(() => undefined))?.bytes : undefined;
      const text = bytes && decodeFile(bytes)?.text.replaceAll('\r\n', '\n');
      this.#originals.set(path, bytes && text !== undefined ? { text, bytes } : undefined);
    }
    return this.#changed.get(path) ?? this.#originals.get(path)?.text;
  }

  files(): Promise<string[]> {
    this.#files ??= listFiles(this.#context).then((paths) => paths.filter(this.#allowed));
    return this.#files;
  }

  /** The files that hold a text, in any letter case. */
  async filesWith(text: string): Promise<string[]> {
    const args = ['--files-with-matches', '--fixed-strings', '--ignore-case', `--max-filesize=${LARGEST_FILE}`];
    const onDisk = (await ripgrepProject(this.#context, [...args, `--regexp=${text}`], '')).split('\0').slice(0, -1);
    const pending = new Set([...this.#context.workspace.changes.keys(), ...this.changed]);
    const found = onDisk.map((path) => path.slice(2)).filter((path) => !pending.has(path) && this.#allowed(path));
    for (const path of pending)
      if ((await this.read(path))?.toLowerCase().includes(text.toLowerCase())) found.push(path);
    return found.sort();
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
    const all = [...this.#changed].map(([path, after]) => ({ path, before: this.#originals.get(path)?.text, after }));
    return all.filter(({ before, after }) => before !== after);
  }

  copy(): EditBuffer {
    const copy = new EditBuffer(this.#context, this.#loaded);
    for (const [path, original] of this.#originals) copy.#originals.set(path, original);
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
      const original = this.#originals.get(path);
      if (original) await markSeen(this.#context, path, original.bytes);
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
