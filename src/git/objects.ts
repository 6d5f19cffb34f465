import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTemporaryDir } from '../config/paths.ts';
import { atPath, PlankError } from '../errors.ts';
import { git, gitBytes, splitRecords } from './run.ts';

/** A file as a tree or the index of the user's repository holds it. */
export interface GitEntry {
  mode: string;
  oid: string;
}

export interface IndexEntry extends GitEntry {
  flags?: ('skip-worktree' | 'assume-unchanged')[];
}

/** The files of a commit that lie under `dir`, by their paths from there. */
export async function treeEntries(
  dir: string,
  commit: string | undefined,
  env?: NodeJS.ProcessEnv,
): Promise<Map<string, GitEntry>> {
  const listing = commit ? await git(dir, ['ls-tree', '-r', '-z', commit], { env }) : '';
  return parseEntries(listing, ([mode = '', , oid = '']) => ({ mode, oid }));
}

/** The staged files under `dir`, by their paths from there. */
export async function indexEntries(dir: string): Promise<Map<string, IndexEntry>> {
  return parseEntries(await git(dir, ['ls-files', '--stage', '-v', '-z']), ([tag = '', mode = '', oid = '']) => {
    const flags: IndexEntry['flags'] = [];
    if (tag.toUpperCase() === 'S') flags.push('skip-worktree');
    if (tag !== tag.toUpperCase()) flags.push('assume-unchanged');
    return { mode, oid, ...(flags.length > 0 && { flags }) };
  });
}

function parseEntries<T>(listing: string, parse: (fields: string[]) => T): Map<string, T> {
  return new Map(
    splitRecords(listing).map((record) => {
      const tab = record.indexOf('\t');
      return [record.slice(tab + 1), parse(record.slice(0, tab).split(' '))];
    }),
  );
}

/** The contents of blobs, read by one process. */
export async function readBlobs(
  dir: string,
  oids: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (oids.length === 0) return contents;
  const wanted = [...new Set(oids)];
  const output = await gitBytes(dir, ['cat-file', '--batch=%(objectsize)'], { env, input: `${wanted.join('\n')}\n` });
  let at = 0;
  for (const oid of wanted) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start));
    if (Number.isNaN(size))
      throw new PlankError('failed', `The git repository lacks ${oid}.`, { next: 'Run git fsck.' });
    contents.set(oid, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return contents;
}

/** Stores bytes as they are, by one process, and gives their ids in order. */
export async function writeBlobs(dir: string, contents: readonly Buffer[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  if (contents.length === 0) return [];
  return inTemporaryDir(async (scratch) => {
    for (const [index, bytes] of contents.entries())
      atPath(scratch, () => writeFileSync(join(scratch, String(index)), bytes));
    const input = contents.map((_, index) => `${join(scratch, String(index))}\n`).join('');
    return (await git(dir, ['hash-object', '-w', '--no-filters', '--stdin-paths'], { env, input })).split('\n');
  });
}

/** Turns a working file's bytes into what `git add` would store. `stored` is the version that git has now. */
export type Cleaner = (path: string, bytes: Buffer, stored: Buffer | undefined) => Promise<Buffer>;

/** A cleaner for these paths. It starts git only for content that a filter or a line-ending rule could change. */
export async function cleanerFor(dir: string, paths: readonly string[], env?: NodeJS.ProcessEnv): Promise<Cleaner> {
  const names = ['filter', 'ident', 'working-tree-encoding', 'text'];
  const input = paths.map((path) => `${path}\0`).join('');
  const records = splitRecords(await git(dir, ['check-attr', '-z', '--stdin', ...names], { input }));
  const filtered = new Set<string>();
  const alwaysText = new Set<string>();
  for (let at = 0; at < records.length; at += 3) {
    const [path = '', name, value] = records.slice(at, at + 3);
    if (name === 'text' && value === 'set') alwaysText.add(path);
    if (name !== 'text' && value !== 'unspecified' && value !== 'unset') filtered.add(path);
  }
  return async (path, bytes, stored) => {
    // Where git guesses what is text, it leaves alone a file that it already holds with CRLF.
    const mayLoseCr = bytes.includes('\r\n') && (alwaysText.has(path) || !stored?.includes('\r\n'));
    if (!mayLoseCr && !filtered.has(path)) return bytes;
    const hash = ['-c', 'core.safecrlf=false', 'hash-object', '-w', '--stdin', `--path=${path}`];
    return gitBytes(dir, ['cat-file', 'blob', await git(dir, hash, { env, input: bytes })], { env });
  };
}

/** Turns what git stores for a path into what a checkout would write. */
export async function smudge(dir: string, path: string, bytes: Buffer, env?: NodeJS.ProcessEnv): Promise<Buffer> {
  const [oid = ''] = await writeBlobs(dir, [bytes], env);
  return gitBytes(dir, ['cat-file', '--filters', `--path=${path}`, oid], { env });
}
