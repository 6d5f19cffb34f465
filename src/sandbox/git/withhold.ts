// Keeps a sandbox's git from showing what commands may not see. All of it is written to the sandbox's own version of a
// repository, so git goes on working there, and can change its configuration.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { WORKTREES } from '../../config/paths.ts';
import type { Repository } from '../../git/repository.ts';
import { FILE } from '../../vfs/changeset.ts';
import { namedByUser } from '../../vfs/hidden.ts';
import { innermost } from '../confine/paths.ts';
import { ifReadable, lstat, stamp } from '../files.ts';
import { withoutGitSecrets } from '../home/settings.ts';
import type { Sandbox } from '../sandbox.ts';
import { Tree } from '../sync/tree.ts';
import type { Git } from './state.ts';

/** What has been done in each sandbox: the stamps of the configuration files, and the hidden paths that git knows of. */
const done = new WeakMap<Sandbox, { stamps: Map<string, string>; skipped: Set<string> }>();

function progressOf(sandbox: Sandbox): { stamps: Map<string, string>; skipped: Set<string> } {
  const progress = done.get(sandbox) ?? { stamps: new Map(), skipped: new Set() };
  done.set(sandbox, progress);
  return progress;
}

/** Empties the credentials in those of these configuration files that are new to the sandbox, or have changed. */
export function withholdCredentials(sandbox: Sandbox, files: readonly string[]): void {
  const { supervisor, layout, limits } = sandbox;
  const { stamps } = progressOf(sandbox);
  const cleaned = (bytes: Buffer | undefined): Buffer | undefined => {
    const text = bytes?.toString('latin1') ?? '';
    const clean = withoutGitSecrets(text);
    return clean === text ? undefined : Buffer.from(clean, 'latin1');
  };
  for (const file of files) {
    const stat = lstat(file);
    if (!stat?.isFile() || stamps.get(file) === stamp(stat)) continue;
    stamps.set(file, stamp(stat));
    const place = innermost(limits.places, file);
    if (!place || !cleaned(ifReadable(() => readFileSync(file)))) continue;
    const tree = new Tree(supervisor.outside(layout.inside(place)));
    try {
      const path = relative(place, file);
      const bytes = tree.stat(path)?.isFile() ? cleaned(tree.read(path)?.bytes) : undefined;
      if (bytes) tree.write(path, { bytes, mode: FILE, mtimeMs: stat.mtimeMs });
    } finally {
      tree.close();
    }
  }
}

/** Has git ignore the stand-ins for hidden files, so that `git add -A` commits no placeholder. */
export function excludeStandIns(
  { contents, supervisor, layout, limits }: Sandbox,
  { workTree, commonDir }: Repository,
): void {
  const place = innermost(limits.places, commonDir);
  if (contents.standIns.size === 0 || !place) return;
  const rules = [...contents.standIns.keys()].map(
    (path) => `/${relative(workTree, join(contents.root, path)).replace(/[\\*?[ ]/g, '\\$&')}`,
  );
  const tree = new Tree(supervisor.outside(layout.inside(place)));
  try {
    const path = relative(place, join(commonDir, 'info/exclude'));
    const old = (tree.stat(path)?.isFile() && tree.read(path)?.bytes) || Buffer.alloc(0);
    const missing = rules.filter((rule) => !old.includes(`\n${rule}\n`));
    const bytes = Buffer.concat([old, Buffer.from(`\n${missing.join('\n')}\n`)]);
    if (missing.length > 0) tree.write(path, { bytes, mode: FILE, mtimeMs: Date.now() });
  } finally {
    tree.close();
  }
}

/** Tells git not to look for the tracked files among the hidden ones, which it would take for deleted, and print. */
export async function skipHidden(
  sandbox: Sandbox,
  repositories: readonly Repository[],
  gitIn: (repository: Repository) => Git,
): Promise<void> {
  const { skipped } = progressOf(sandbox);
  const { root, index } = sandbox.contents;
  const unseen = sandbox.limits.hidden.filter((path) => !skipped.has(path));
  if (unseen.length === 0) return;
  for (const path of unseen) skipped.add(path);
  const isNamed = namedByUser(index.patterns.split('\n'));
  const paths = unseen
    .filter((path) => path !== WORKTREES && (isNamed(path) || isNamed(`${path}/`)))
    .map((path) => join(root, path));
  const workTrees = repositories.map(({ workTree }) => workTree);
  for (const repository of repositories) {
    const { workTree } = repository;
    const own = paths.filter((path) => innermost(workTrees, path) === workTree).map((path) => relative(workTree, path));
    if (own.length === 0) continue;
    const git = gitIn(repository);
    const plain = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null'];
    const tracked = await git([...plain, '--literal-pathspecs', 'ls-files', '-z', '--', ...own]);
    if (tracked.length > 0) await git([...plain, 'update-index', '--skip-worktree', '-z', '--stdin'], tracked);
  }
}
