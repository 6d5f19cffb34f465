// Finds which pending files a command did not read, by their access times.

import * as fs from 'node:fs';
import { join } from 'node:path';
import { systemCallFilter } from '../confine/seccomp.ts';
import { lstat, removeTree } from '../files.ts';
import type { Contents } from './contents.ts';

/**
 * Call this before a sandbox's first command, and what it gives as soon as that has ended. Where the file system does
 * not record every way to read a file, all of them count as read. `dir` is Plank's own, on the same file system.
 */
export function watchReads({ top }: Contents, paths: Iterable<string>, dir: string): () => string[] {
  if (process.platform !== 'linux' || !systemCallFilter() || !recordsReads(dir)) return () => [];
  const watched = [...paths].flatMap((path) => {
    const stat = lstat(`${top}/${path}`);
    if (!stat?.isFile() || stat.size === 0) return [];
    fs.lutimesSync(`${top}/${path}`, 0, stat.mtimeMs / 1000);
    return { path, changedMs: lstat(`${top}/${path}`)?.ctimeMs };
  });
  return () =>
    watched.flatMap(({ path, changedMs }) => {
      const stat = lstat(`${top}/${path}`);
      return stat?.atimeMs === 0 && stat.ctimeMs === changedMs ? path : [];
    });
}

/** A copy that shares the file's blocks is the read that is least likely to be recorded. */
function recordsReads(dir: string): boolean {
  const [probe, copy] = [join(dir, 'read-probe'), join(dir, 'read-probe-copy')];
  fs.writeFileSync(probe, 'probe');
  fs.utimesSync(probe, 0, new Date());
  fs.copyFileSync(probe, copy, fs.constants.COPYFILE_FICLONE);
  const isRecorded = fs.statSync(probe).atimeMs > 0;
  for (const path of [probe, copy]) removeTree(path);
  return isRecorded;
}
