import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readUserText } from '../../config/text.ts';
import type { Excludes } from '../../git/excludes.ts';
import { splitRecords, tryGit } from '../../git/run.ts';
import { ancestors } from '../../vfs/paths.ts';
import { childPath, ifReadable } from '../files.ts';
import { parentOf } from './tree.ts';

/** Never source, even in a project with no `.gitignore`. */
const ALWAYS = ['node_modules/', '__pycache__/', '.venv/', '*.egg-info/'];

/** Gives the outermost ignored path at or above a path, if there is one. */
export type IgnoredRoot = (path: string, isDirectory: boolean) => string | undefined;

/** Rules are read after every command and seldom change, so a sandbox parses each text once. */
export function ignoreParser(): (text: string) => Ignore {
  return remember((text) => ignore({ ignorecase: false, allowRelativePaths: true }).add(text));
}

/** Git's ignore rules. Only the `.gitignore` files above a path that is asked about are read, through `read`. */
export function ignoreRules(
  { files, top, prefix, rules = [] }: Excludes & { rules?: readonly string[] },
  parse: (text: string) => Ignore,
  read: (path: string) => string | undefined,
): IgnoredRoot {
  const onDisk = (path: string): string | undefined => ifReadable(() => readUserText(path));
  const general = parse([...ALWAYS, ...rules, ...files.map(onDisk)].join('\n'));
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
    return ignoreRules({ files: [], top: join(top, prefix), prefix: '', rules }, parse, read);
  }
  return (path, isDirectory) =>
    ancestors(path).find((directory) => isIgnored(`${prefix}${directory}/`)) ??
    (isIgnored(prefix + (isDirectory ? `${path}/` : path)) ? path : undefined);
}

/** The files that git tracks, and the directories above them. Ignore rules do not apply to them. */
export async function trackedPaths(root: string): Promise<Set<string>> {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--recurse-submodules'];
  return withAncestors(splitRecords(await tryGit(root, args)));
}

export function withAncestors(paths: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const path of paths) for (let at = path; at && !all.has(at); at = parentOf(at)) all.add(at);
  return all;
}

export function remember<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as T;
  };
}
