import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { REPOSITORY, temporaryDir } from './project.ts';

/** Unpacks the sample of a store format: a `store.git`, and the `project` that it belongs to. Never remake one. */
export function unpackStore(format, sample = 'store') {
  const dir = temporaryDir();
  execFileSync('tar', ['-xzf', join(REPOSITORY, `test/fixtures/${sample}-${format}.tar.gz`), '-C', dir]);
  return { store: join(dir, 'store.git'), files: join(dir, 'project') };
}
