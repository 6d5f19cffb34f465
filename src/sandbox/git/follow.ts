// Brings the pending commits, and a commit or a checkout that the user makes meanwhile, into git's private layer. The
// files reach the sandbox by themselves, and over an older HEAD and index they would look like changes to discard.

import type { ProjectHead } from '../../git/head.ts';
import { commandsToEnd, type Operation } from '../../git/operation.ts';
import { splitRecords } from '../../git/run.ts';
import { type Git, lines } from './state.ts';

const FOLLOWED = 'plank: follow the project';
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.logAllRefUpdates=true'];

/** Moves the sandbox's HEAD and index to another place, whose new objects are in `pack`. Gives false if it has moved by itself. */
export async function followHead(inside: Git, pack: Buffer, from: ProjectHead, to: ProjectHead): Promise<boolean> {
  if (!to.commit) return true;
  // Through an overlay the new place may show already, in part.
  const [head] = await lines(inside, 'rev-parse', '--verify', '--quiet', 'HEAD');
  if (head !== undefined && head !== from.commit && head !== to.commit) return false;

  if ((await inside(['index-pack', '--stdin', '--fix-thin'], pack)).length === 0) return false;

  const [ref] = await lines(inside, 'symbolic-ref', '--quiet', 'HEAD');
  // A branch that a command has started here moves along, in place of the user's.
  const isOwn = ref !== undefined && ![from, to].some(({ branch }) => ref === `refs/heads/${branch}`);
  if (to.branch && !isOwn) await inside([...NO_HOOKS, 'symbolic-ref', 'HEAD', `refs/heads/${to.branch}`]);
  await inside([
    ...NO_HOOKS,
    'update-ref',
    '-m',
    FOLLOWED,
    ...(to.branch || isOwn ? [] : ['--no-deref']),
    'HEAD',
    to.commit,
  ]);

  // What commands have staged stays so, except in the files that the user's move changed.
  const compare = ['diff-tree', '-r', '--name-only', '--no-renames', '-z'];
  const paths = await inside(
    from.commit ? [...compare, from.commit, to.commit] : ['ls-tree', '-r', '--name-only', '-z', to.commit],
  );
  if (paths.length > 0) {
    await inside(
      [
        '--literal-pathspecs',
        ...NO_HOOKS,
        'reset',
        '--quiet',
        '--pathspec-from-file=-',
        '--pathspec-file-nul',
        to.commit,
      ],
      paths,
    );
    // Some commands, such as `reset --keep`, refuse a file whose times the index lacks.
    await inside([...NO_HOOKS, 'update-index', '-q', '--refresh']);
    const staged = new Set(
      splitRecords(await inside(['diff-index', '--cached', '--name-only', '-z', to.commit, '--'])),
    );
    if (splitRecords(paths).some((path) => staged.has(path))) return false;
  }
  // A running program may already have committed on top of it.
  return (await lines(inside, 'merge-base', 'HEAD', to.commit))[0] === to.commit;
}

/** Puts the sandbox where it would be after the user's merge or rebase had ended at `tip`. */
export async function endOperation(inside: Git, pack: Buffer, operation: Operation, tip: string): Promise<boolean> {
  if ((await inside(['index-pack', '--stdin', '--fix-thin'], pack)).length === 0) return false;
  const move = ['update-ref', '-m', FOLLOWED, operation.branch ? `refs/heads/${operation.branch}` : 'HEAD', tip];
  for (const args of [move, ...commandsToEnd(operation), ['reset', '--quiet', '--refresh']])
    await inside([...NO_HOOKS, ...args]);
  return (await lines(inside, 'rev-parse', 'HEAD'))[0] === tip;
}
