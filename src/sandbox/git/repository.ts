import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { stateHome } from '../../config/paths.ts';
import type { Repository } from '../../git/repository.ts';
import { contains, realPaths } from '../confine/paths.ts';
import { lstat } from '../files.ts';

/**
 * The directories beside the project's own files that git and jj write to, which a sandbox gets a private version of. They
 * include the rest of a monorepo, since a checkout changes that too.
 */
export function gitPlaces(root: string, repository: Repository | undefined): string[] {
  if (!repository) return [];
  const { workTree, gitDir, commonDir } = repository;
  const isTooMuch = realPaths([userHome(), stateHome(), '/tmp']).some((path) => contains(workTree, path));
  const around = workTree === root || isTooMuch ? [] : [workTree];
  const jj = lstat(join(workTree, '.jj'))?.isDirectory() ? [join(workTree, '.jj')] : [];
  const places = [...new Set([...around, commonDir, gitDir, ...jj])];
  return places.filter(
    (path) => !places.some((other) => other !== path && contains(other, path) && !contains(root, path)),
  );
}
