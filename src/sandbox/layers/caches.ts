// What tools keep only to be faster. A cache is never news to the user, and some are safe for a check to reuse.

import { join } from 'node:path';
import { children, lstat, removeTree } from '../files.ts';
import { listInLayers } from './pool.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Where package managers keep downloads that they compare with a checksum whenever they use them, under the home. */
export const VERIFIED_DOWNLOADS = words(`
  .npm/_cacache .local/share/pnpm/store .yarn/berry/cache .cache/pypoetry/artifacts`);

/** Other caches under the home. A tool believes what it finds there, so a check is never given the model's. */
export const HOME_CACHES = words(`
  .npm .cache/pnpm .cache/yarn .cache/node .cache/node-gyp .yarn/berry .bun/install/cache .cache/deno
  .cache/ms-playwright .cache/puppeteer .cache/Cypress .cache/pip .cache/uv .cache/pypoetry/cache .local/share/uv/python
  .local/share/virtualenv .cargo/registry .cargo/git .cargo/.global-cache .cargo/.package-cache
  .cargo/.package-cache-mutate .cache/go-build go/pkg .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper
  .cache/ccache .cache/sccache .nuget/packages .cache/composer`);

/** Where packages are installed under the home. */
export const HOME_INSTALLS = words('.local/lib .cache/pypoetry/virtualenvs .local/share/virtualenvs');

const PROJECT_CACHES = new Set(
  words(`
  __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage .cache .vite .vite-temp .eslintcache
  .nyc_output`),
);

/** Whether a path of the project is a cache, or lies in one. */
export function isCachePath(path: string): boolean {
  return path.endsWith('.tsbuildinfo') || path.split('/').some((name) => PROJECT_CACHES.has(name));
}

/** Whether `layers` hold nothing but caches at a path, as where Python has only compiled some of a virtual environment. */
export function holdsOnlyCaches(layers: readonly string[], path: string): boolean {
  if (isCachePath(path)) return true;
  const entries = listInLayers(layers, path);
  return entries.length > 0 && entries.every(({ name }) => holdsOnlyCaches(layers, `${path}/${name}`));
}

/** Python uses a compiled file only while its source is there, with the same size and time. */
export function isBytecodePath(path: string): boolean {
  return path.split('/').includes('__pycache__');
}

/** What Cargo looks up by a fingerprint, in each profile's directory. */
const CARGO_CACHES = ['.fingerprint', 'build', 'deps', 'incremental'];
export const CARGO_MARK = '.rustc_info.json';

/** Leaves only those in a target directory. A program beside them would still be found once its source is gone. */
export function stripCargoTarget(target: string): void {
  for (const entry of children(target)) {
    if (CARGO_CACHES.includes(entry.name) || entry.name === CARGO_MARK || entry.name === 'CACHEDIR.TAG') continue;
    if (entry.isDirectory()) stripCargoTarget(join(target, entry.name));
    else removeTree(join(target, entry.name));
  }
}

/** Removes what `mvn install` put in a repository, which is the project's own code and no download. */
export function stripMavenInstalls(directory: string): void {
  if (!lstat(directory)?.isDirectory()) return;
  const entries = children(directory);
  if (entries.some(({ name }) => name === 'maven-metadata-local.xml')) removeTree(directory);
  else for (const entry of entries) if (entry.isDirectory()) stripMavenInstalls(join(directory, entry.name));
}
