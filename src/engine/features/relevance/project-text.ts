import { decodeFile } from '../../../vfs/file-text.ts';
import { reach } from '../../agent/tools/access.ts';
import { listFiles } from '../../agent/tools/list.ts';
import { ripgrepProject } from '../../agent/tools/ripgrep.ts';
import type { ToolContext } from '../../agent/tools/tool.ts';

const LARGEST_FILE = 1 << 20;

/** The workspace's text files that the model may be shown. Each is read once, and has `\n` endings. */
export class ProjectText {
  protected readonly context: ToolContext;
  protected readonly loaded: readonly { path?: string }[];
  protected readonly originals = new Map<string, { text: string; bytes: Buffer } | undefined>();
  readonly #allowed: (path: string) => boolean;
  #files: Promise<string[]> | undefined;

  /** Where the plan does not let the model read by itself, it sees only the `loaded` files. */
  constructor(context: ToolContext, loaded: readonly { path?: string }[]) {
    this.loaded = loaded;
    this.context = context;
    this.#allowed = (path) =>
      !context.hidden(path) && (context.config['auto-load-context'] || loaded.some((file) => file.path === path));
  }

  /** The files that `read` gives otherwise than the workspace holds them. */
  get changed(): string[] {
    return [];
  }

  /** The project path for one that a task gives, and whether something is there; `undefined` if it is out of reach. */
  async locate(given: string): Promise<{ path: string; exists: boolean } | undefined> {
    const path = await reach(this.context, given, 'read').catch(() => undefined);
    return path ? { path, exists: this.context.workspace.kind(path) !== undefined } : undefined;
  }

  /** `undefined` for a file that is missing, hidden, binary or huge. */
  async read(path: string): Promise<string | undefined> {
    if (!this.originals.has(path)) {
      const { workspace } = this.context;
      const readable = this.#allowed(path) && workspace.kind(path) === 'file';
      const bytes = readable ? (await workspace.read(path, LARGEST_FILE).catch(() => undefined))?.bytes : undefined;
      const text = bytes && decodeFile(bytes)?.text.replaceAll('\r\n', '\n');
      this.originals.set(path, bytes && text !== undefined ? { text, bytes } : undefined);
    }
    return this.originals.get(path)?.text;
  }

  files(): Promise<string[]> {
    this.#files ??= listFiles(this.context).then((paths) => paths.filter(this.#allowed));
    return this.#files;
  }

  /** The files that hold a text, in any letter case. */
  async filesWith(text: string): Promise<string[]> {
    const args = ['--files-with-matches', '--fixed-strings', '--ignore-case', `--max-filesize=${LARGEST_FILE}`];
    const onDisk = (await ripgrepProject(this.context, [...args, `--regexp=${text}`], '')).split('\0').slice(0, -1);
    const pending = new Set([...this.context.workspace.changes.keys(), ...this.changed]);
    const found = onDisk.map((path) => path.slice(2)).filter((path) => !pending.has(path) && this.#allowed(path));
    for (const path of pending)
      if ((await this.read(path))?.toLowerCase().includes(text.toLowerCase())) found.push(path);
    return found.sort();
  }
}
