import { join } from 'node:path';
import { children, lstat } from '../files.ts';

/** The configuration files of a repository, its linked worktrees and its submodules, whether or not they exist. */
export function configurationFiles(gitDir: string): string[] {
  const directoriesIn = (path: string): string[] =>
    children(path).flatMap((entry) => (entry.isDirectory() ? join(path, entry.name) : []));
  // A submodule's name may hold slashes.
  const ofModule = (path: string): string[] =>
    lstat(join(path, 'HEAD')) ? configurationFiles(path) : directoriesIn(path).flatMap(ofModule);
  return [
    join(gitDir, 'config'),
    ...[gitDir, ...directoriesIn(join(gitDir, 'worktrees'))].map((path) => join(path, 'config.worktree')),
    ...directoriesIn(join(gitDir, 'modules')).flatMap(ofModule),
  ];
}
