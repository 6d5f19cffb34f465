import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import ignore from 'ignore';
import { mainProject, WORKTREES } from '../config/paths.ts';
import { deniedReads } from '../config/permissions/paths.ts';
import { readGuard } from '../config/user-file.ts';
import { gitEnvironment, splitRecords } from '../git/run.ts';
import { ancestors } from './paths.ts';

const SECRETS = ['.env', '.env.*', '!.env/', '!.env.example', '!.env.sample', '!.env.template'];

/**
 * The lines, in gitignore's syntax, that hide files from the model. They come from disk, never from pending changes. A
 * worktree's are followed by those of its project, and worktrees are hidden from that project: they hold copies.
 */
export function hiddenPatterns(root: string, denied = deniedReads(root).patterns): string[] {
  const linesIn = (dir: string): string[] => readGuard(join(dir, '.plankignore'))?.split('\n') ?? [];
  return [...SECRETS, ...[...new Set([root, mainProject(root)])].flatMap(linesIn), ...denied, `/${WORKTREES}/`];
}

export function matchesPatterns(patterns: readonly string[]): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => path !== '' && rules.ignores(path);
}

/**
 * Tells whether a project path is hidden from the model. A directory's path ends with `/`. What git tracks is no
 * secret, unless `.plankignore` or a `Read` rule of Claude Code's settings names it.
 */
export function hiddenRules(root: string): (path: string) => boolean {
  const patterns = hiddenPatterns(root, []);
  const { isDenied } = deniedReads(root);
  const [matches, isNamed] = [matchesPatterns(patterns), matchesPatterns(patterns.slice(SECRETS.length))];
  let tracked: Set<string> | undefined;
  return (path) => {
    if (isDenied(path)) return true;
    if (!matches(path)) return false;
    if (isNamed(path)) return true;
    tracked ??= trackedSecrets(root);
    return !tracked.has(path);
  };
}

/** The tracked files that are named like secrets, and the directories above them. */
function trackedSecrets(root: string): Set<string> {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--recurse-submodules', '--', '.env*', '*/.env*'];
  const { status, stdout } = spawnSync('git', args, { cwd: root, env: gitEnvironment() });
  const files = status === 0 ? splitRecords(stdout) : [];
  return new Set(files.flatMap((path) => [path, ...ancestors(path).map((directory) => `${directory}/`)]));
}
