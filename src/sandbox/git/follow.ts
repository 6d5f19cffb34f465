// Brings a commit or a checkout that the user makes meanwhile into git's private layer. The files reach the sandbox by
// themselves, and over an older HEAD and index they would look like changes to discard.
import type { ProjectHead } from '../../git/head.ts';
import { runGit, splitRecords } from '../../git/run.ts';
import { FOLLOWED, type Git, lines } from './state.ts';

/** Moves the sandbox's HEAD and index from the user's old place to the new. Gives false if it has moved by itself. */
export async function followHead(workTree: string, inside: Git, from: ProjectHead, to: ProjectHead): Promise<boolean> {
  if (!to.commit) return true;
  // Through an overlay the new place may show already, in part.
  const [head] = await lines(inside, 'rev-parse', '--verify', '--quiet', 'HEAD');
  if (head !== undefined && head !== from.commit && head !== to.commit) return false;

  const range = `${to.commit}\n${from.commit ? `^${from.commit}\n` : ''}`;
  const pack = await runGit(workTree, ['pack-objects', '--revs', '--stdout', '--quiet'], { input: range });
  if (pack.code !== 0 || (await inside(['index-pack', '--stdin'], pack.stdout)).length === 0) return false;

  const plain = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.logAllRefUpdates=true'];
  const [ref] = await lines(inside, 'symbolic-ref', '--quiet', 'HEAD');
  // A branch that a command has started here moves along, in place of the user's.
  const isOwn = ref !== undefined && ![from, to].some(({ branch }) => ref === `refs/heads/${branch}`);
  if (to.branch && !isOwn) await inside([...plain, 'symbolic-ref', 'HEAD', `refs/heads/${to.branch}`]);
  await inside([
    ...plain,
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
      ['--literal-pathspecs', ...plain, 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', to.commit],
      paths,
    );
    const staged = new Set(
      splitRecords(await inside(['diff-index', '--cached', '--name-only', '-z', to.commit, '--'])),
    );
    if (splitRecords(paths).some((path) => staged.has(path))) return false;
  }
  // A running program may already have committed on top of it.
  return (await lines(inside, 'merge-base', 'HEAD', to.commit))[0] === to.commit;
}
