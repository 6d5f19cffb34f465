// Runs the user's commit hooks for commits that exist already, without moving their branch or touching their index.
import { accessSync, constants, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inTemporaryDir } from '../config/paths.ts';
import { orUndefined, PlankError } from '../errors.ts';
import type { Commit } from './history.ts';
import { findRepository, type OpenRepository } from './repository.ts';
import { git, runGit } from './run.ts';

/** Those of these hooks that the user has. */
export async function hooksAmong({ top }: OpenRepository, ...names: string[]): Promise<string[]> {
  const dir = resolve(top, await git(top, ['rev-parse', '--git-path', 'hooks']));
  return names.filter((name) => orUndefined(() => accessSync(join(dir, name), constants.X_OK) ?? true));
}

/**
 * Runs `pre-commit` and `commit-msg` for each commit to judge, with its parent as HEAD and its tree staged. Gives the messages
 * that they changed, by commit. Whatever a hook stages is thrown away.
 */
export async function runCommitHooks(
  repository: OpenRepository,
  branch: string | undefined,
  toJudge: () => Promise<Commit[]>,
): Promise<Map<string, string>> {
  const { top, gitDir, head } = repository;
  const messages = new Map<string, string>();
  const hooks = await hooksAmong(repository, 'pre-commit', 'commit-msg');
  const commits = hooks.length > 0 ? await toJudge() : [];
  if (commits.length === 0) return messages;
  const commonDir = findRepository(top)?.commonDir ?? gitDir;
  return inTemporaryDir(async (dir) => {
    // This is a linked worktree's git directory, which git is never told about. Reftable has no HEAD file to write.
    const own = existsSync(join(commonDir, 'reftable')) ? {} : { GIT_DIR: dir, GIT_WORK_TREE: top };
    const env = { ...own, GIT_INDEX_FILE: join(dir, 'index'), GIT_EDITOR: ':' };
    const messageFile = join(dir, 'COMMIT_EDITMSG');
    writeFileSync(join(dir, 'commondir'), `${commonDir}\n`);
    for (const name of readdirSync(gitDir).filter((one) => /^(index|sharedindex\..*|config\.worktree)$/.test(one)))
      cpSync(join(gitDir, name), join(dir, name), { preserveTimestamps: true, dereference: true });
    for (const { id, tree, parents, message, subject } of commits) {
      const [parent, ...merged] = parents;
      const onBranch = parent === head && branch ? `ref: refs/heads/${branch}` : undefined;
      writeFileSync(join(dir, 'HEAD'), `${onBranch ?? parent ?? `ref: refs/heads/${id}`}\n`);
      rmSync(join(dir, 'MERGE_HEAD'), { force: true });
      if (merged.length > 0) writeFileSync(join(dir, 'MERGE_HEAD'), `${merged.join('\n')}\n`);
      for (const file of [messageFile, join(dir, 'MERGE_MSG')]) writeFileSync(file, message);
      await git(top, ['read-tree', '--reset', '-i', tree], { env });
      for (const hook of hooks) {
        const args = hook === 'commit-msg' ? ['--', messageFile] : [];
        const { code, stdout, stderr } = await runGit(top, ['hook', 'run', hook, ...args], { env });
        if (code === 0) continue;
        const said = `${stdout}${stderr}`.trim() || `It exited with ${code}.`;
        throw new PlankError('failed', `Your ${hook} hook refused "${subject}":\n${said}\n`);
      }
      const edited = readFileSync(messageFile, 'utf8');
      if (edited !== message) messages.set(id, edited);
    }
    return messages;
  });
}
