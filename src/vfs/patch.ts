import { deflateSync } from 'node:zlib';
import {
  type Blobs,
  type Change,
  type ChangeKind,
  type Changeset,
  changeKind,
  type Entry,
  isBinary,
  LINK,
  sortedChanges,
} from './changeset.ts';
import { diffLines, groupHunks, type Hunk, splitLines } from './lines.ts';

const DIGITS = Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~');
const LINE_BYTES = 52;
const CONTEXT = 3;
const NO_BLOB = '0'.repeat(40);
const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '"': '\\"', '\\': '\\\\' };

export interface FileStat {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
}

/** The changes as `git diff --binary` writes them, one buffer a file. */
export async function* formatPatch(changes: Changeset, blobs: Blobs): AsyncIterable<Buffer> {
  for (const [path, { base, file }] of sortedChanges(changes)) {
    // Git shows a file that became a link, or the reverse, as a deletion and an addition.
    const retyped = base && file && (base.mode === LINK) !== (file.mode === LINK);
    let patch = '';
    for (const part of retyped ? [{ base }, { file }] : [{ base, file }]) patch += await filePatch(path, part, blobs);
    yield Buffer.from(patch, 'latin1');
  }
}

export async function diffStats(changes: Changeset, blobs: Blobs): Promise<FileStat[]> {
  const stats: FileStat[] = [];
  for (const [path, change] of sortedChanges(changes)) {
    const [before, after] = await contents(change, blobs);
    const binary = isBinary(before) || isBinary(after);
    const hunks = binary ? [] : diffLines(splitLines(before), splitLines(after));
    const added = hunks.reduce((sum, { lines }) => sum + lines.length, 0);
    const removed = hunks.reduce((sum, { start, end }) => sum + end - start, 0);
    stats.push({ path, added, removed, binary });
  }
  return stats;
}

export interface DescribedChange extends FileStat {
  change: ChangeKind;
  patch?: string;
}

/** The changes as data for a script, in the order of their paths. */
export async function describeChanges(
  changes: Changeset,
  blobs: Blobs,
  withPatch: boolean,
): Promise<DescribedChange[]> {
  const described: DescribedChange[] = [];
  for (const { path, ...counts } of await diffStats(changes, blobs)) {
    const change = changes.get(path) ?? {};
    let patch: string | undefined;
    if (withPatch) for await (const bytes of formatPatch(new Map([[path, change]]), blobs)) patch = bytes.toString();
    described.push({ path, change: changeKind(change), ...counts, patch });
  }
  return described;
}

/** One `@@` section of a unified diff, for a group from `groupHunks`. */
function formatSection(before: readonly string[], group: readonly Hunk[]): string {
  const [first, last] = [group[0], group.at(-1)];
  if (!first || !last) return '';
  const start = Math.max(0, first.start - CONTEXT);
  const end = Math.min(before.length, last.end + CONTEXT);
  const newStart = first.newStart - (first.start - start);
  const newEnd = last.newStart + last.lines.length + (end - last.end);
  let section = `@@ -${range(start, end)} +${range(newStart, newEnd)} @@\n`;
  let done = start;
  for (const hunk of group) {
    section += signed(' ', before.slice(done, hunk.start));
    section += signed('-', before.slice(hunk.start, hunk.end)) + signed('+', hunk.lines);
    done = hunk.end;
  }
  return section + signed(' ', before.slice(done, end));
}

function contents({ base, file }: Change, blobs: Blobs): Promise<[Buffer, Buffer]> {
  const read = async (entry: Entry | undefined): Promise<Buffer> => (entry ? blobs.read(entry.oid) : Buffer.alloc(0));
  return Promise.all([read(base), read(file)]);
}

async function filePatch(path: string, change: Change, blobs: Blobs): Promise<string> {
  const { base, file } = change;
  const head = `diff --git ${quote(`a/${path}`)} ${quote(`b/${path}`)}\n${modeLines(change)}`;
  if (base?.oid === file?.oid) return head;

  const [before, after] = await contents(change, blobs);
  const binary = isBinary(before) || isBinary(after);
  const id = (entry: Entry | undefined): string => (entry?.oid ?? NO_BLOB).slice(0, binary ? undefined : 7);
  const index = `index ${id(base)}..${id(file)}${base?.mode === file?.mode ? ` ${file?.mode}` : ''}\n`;
  // The new content comes first, and then the old, so that the patch also applies in reverse.
  if (binary) return `${head}${index}GIT binary patch\n${literal(after)}${literal(before)}`;
  if (before.length + after.length === 0) return head + index;

  const name = (side: string, entry: Entry | undefined): string =>
    entry ? quote(`${side}/${path}`) + (path.includes(' ') ? '\t' : '') : '/dev/null';
  const lines = splitLines(before);
  const sections = groupHunks(diffLines(lines, splitLines(after)), CONTEXT).map((group) => formatSection(lines, group));
  return `${head}${index}--- ${name('a', base)}\n+++ ${name('b', file)}\n${sections.join('')}`;
}

function modeLines({ base, file }: Change): string {
  if (!base) return `new file mode ${file?.mode}\n`;
  if (!file) return `deleted file mode ${base.mode}\n`;
  return base.mode === file.mode ? '' : `old mode ${base.mode}\nnew mode ${file.mode}\n`;
}

function range(start: number, end: number): string {
  if (start === end) return `${start},0`;
  return end - start === 1 ? `${end}` : `${start + 1},${end - start}`;
}

function signed(sign: string, lines: readonly string[]): string {
  return lines.map((line) => sign + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n')).join('');
}

/** Git's quoting: a name with anything but plain ASCII goes in quotes, with its bytes escaped as in C. */
function quote(name: string): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const escaped = Buffer.from(name)
    .toString('latin1')
    .replace(/[^ -~]|["\\]/g, (byte) => ESCAPES[byte] ?? octal(byte));
  return escaped === name ? name : `"${escaped}"`;
}

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export function diffSize(stats: readonly FileStat[]): DiffSize {
  const total = (key: 'added' | 'removed'): number => stats.reduce((sum, stat) => sum + stat[key], 0);
  return { files: stats.length, added: total('added'), removed: total('removed') };
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += LINE_BYTES) lines.push(encodeLine(packed.subarray(at, at + LINE_BYTES)));
  return `${lines.join('\n')}\n\n`;
}

/** The length as a letter (A-Z, then a-z), then each four bytes as five digits of git's base 85. */
function encodeLine(bytes: Buffer): string {
  const words = Math.ceil(bytes.length / 4);
  const padded = bytes.length % 4 === 0 ? bytes : Buffer.concat([bytes], words * 4);
  const line = Buffer.allocUnsafe(1 + words * 5);
  line[0] = DIGITS.readUInt8(9 + bytes.length);
  for (let word = 0; word < words; word++) {
    let value = padded.readUInt32BE(word * 4);
    for (let digit = 5; digit > 0; digit--, value = Math.floor(value / 85)) {
      line[word * 5 + digit] = DIGITS.readUInt8(value % 85);
    }
  }
  return line.toString('latin1');
}
