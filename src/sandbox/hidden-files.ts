import { join } from 'node:path';
import { mainProject, WORKTREES } from '../config/paths.ts';
import { hiddenPatterns, hiddenRules } from '../vfs/hidden.ts';
import { childPath, children, loadRecord, lstat, saveRecord } from './files.ts';
import { sandboxDir } from './places.ts';

const INSTALLED = ['.git', 'node_modules', '__pycache__'];
const MARKS_INSTALLED = ['CACHEDIR.TAG', 'pyvenv.cfg'];
/** A directory that changed this recently could change again and keep its time. */
const SETTLE_MS = 2000;

/** A directory's change time, its hidden entries, and the directories in it to look into. */
type Listing = [changed: number, hidden: string[], below: string[]];

interface Index {
  patterns: string;
  listings: [directory: string, Listing][];
}

/** For a worktree, the hidden files of the project around it, as absolute paths. */
export function findHiddenAround(root: string): string[] {
  const main = mainProject(root);
  return main === root ? [] : findHidden(main).flatMap((path) => (path === WORKTREES ? [] : join(main, path)));
}

/**
 * The project's hidden files and directories. A directory is listed again only when it has changed, so a command
 * costs one `stat` a directory and nothing a file. Installed packages and caches are searched only if a rule names them.
 */
export function findHidden(root: string): string[] {
  const file = join(sandboxDir(root), 'hidden.json');
  const patterns = hiddenPatterns(root).join('\n');
  const index = loadRecord<Index>(file);
  const known = new Map(index?.patterns === patterns ? index.listings : []);
  const list = lister(root, patterns);
  const listings: Index['listings'] = [];
  const directories = [''];
  let learnt = false;
  for (const directory of directories) {
    const changed = lstat(`${root}/${directory}`)?.ctimeMs ?? 0;
    let listing = known.get(directory);
    if (listing?.[0] !== changed) {
      const settled = Date.now() - changed > SETTLE_MS;
      listing = [settled ? changed : -1, ...list(directory)];
      learnt ||= settled;
    }
    listings.push([directory, listing]);
    for (const name of listing[2]) directories.push(childPath(directory, name));
  }
  if (learnt) saveRecord(file, { patterns, listings });
  return listings.flatMap(([directory, [, hidden]]) => hidden.map((name) => childPath(directory, name)));
}

function lister(root: string, patterns: string): (directory: string) => [hidden: string[], below: string[]] {
  const isHidden = hiddenRules(root);
  const named = new Set(patterns.split(/[\n/]/));
  return (directory) => {
    const hidden: string[] = [];
    const below: string[] = [];
    const entries = children(join(root, directory));
    const isInstalled = directory !== '' && entries.some(({ name }) => MARKS_INSTALLED.includes(name));
    for (const entry of entries) {
      const { name } = entry;
      if (isHidden(childPath(directory, entry.isDirectory() ? `${name}/` : name))) hidden.push(name);
      else if (entry.isDirectory() && (named.has(name) || !(isInstalled || INSTALLED.includes(name)))) below.push(name);
    }
    return [hidden, below];
  };
}
