import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readUserText } from '../config/text.ts';
import type { Excludes } from '../git/excludes.ts';
import { runGit, splitRecords } from '../git/run.ts';
import { ancestors } from '../vfs/paths.ts';
import { childPath, ifReadable } from './files.ts';

/** Never source, even in a project with no `.gitignore`. */
const ALWAYS = ['node_modules/', '__pycache__/'];
const MAX_PATHSPECS = 200;

/** Gives the outermost ignored path at or above a path, if there is one. */
export type IgnoredRoot = (path: string, isDirectory: boolean) => string | undefined;

/** Git's ignore rules. Only the `.gitignore` files above a path that is asked about are read, through `read`. */
export function ignoreRules({ files, top, prefix }: Excludes, read: (path: string) => string | undefined): IgnoredRoot {
  const parse = (text: string): Ignore => ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
  const onDisk = (path: string): string | undefined => ifReadable(() => readUserText(path));
  const general = parse([...ALWAYS, ...files.map(onDisk)].join('\n'));
  const rulesIn = remember((directory) => {
    const path = childPath(directory, '.gitignore');
    return parse((path.startsWith(prefix) ? read(path.slice(prefix.length)) : onDisk(join(top, path))) ?? '');
  });

  const isIgnored = remember((marked) => {
    for (const directory of ['', ...ancestors(marked.replace(/\/$/, ''))].reverse()) {
      const { ignored, unignored } = rulesIn(directory).test(directory ? marked.slice(directory.length + 1) : marked);
      if (ignored || unignored) return ignored;
    }
    return general.ignores(marked);
  });
  // A project that an outer repository ignores as a whole is no part of it.
  if (ancestors(`${prefix}.`).some((directory) => isIgnored(`${directory}/`))) {
    return ignoreRules({ files: [], top: join(top, prefix), prefix: '' }, read);
  }
  return (path, isDirectory) =>
    ancestors(path).find((directory) => isIgnored(`${prefix}${directory}/`)) ??
    (isIgnored(prefix + (isDirectory ? `${path}/` : path)) ? path : undefined);
}

/** The files at or under these paths that git tracks. Ignore rules do not apply to them. */
export async function trackedFiles(root: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const options = ['--literal-pathspecs', '-c', 'core.fsmonitor=false'];
  const pathspecs = paths.length > MAX_PATHSPECS ? [] : paths;
  const listed = await runGit(root, [...options, 'ls-files', '-z', '--', ...pathspecs]).catch(() => undefined);
  return listed?.code === 0 ? splitRecords(listed.stdout) : [];
}

function remember<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as T;
  };
}
