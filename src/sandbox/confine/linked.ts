// What a project uses from outside itself. Only what was installed into it counts: a clone must not be able to choose
// what commands can read, so a link or a file that git tracks is never followed.
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { findRepository } from '../../git/repository.ts';
import { runGitSync, splitRecords } from '../../git/run.ts';
import { ancestors } from '../../vfs/paths.ts';
import { children, ifReadable, lstat } from '../files.ts';

const PYTHON_PROJECT = ['pyproject.toml', 'setup.py', 'setup.cfg'];
/** An absolute path, as a line of a `.pth` file or in quotes in the finder of an editable install. */
const EDITABLE_PATH = /^(\/.*?)\s*$|: '(\/[^']+)'/gm;

/** A path outside the project, and the file or link in the project that names it. */
interface Reference {
  from: string;
  to: string;
}

/** The packages that are linked into a project, and its virtual environments' interpreters, if `isWanted`. */
export function linkedPackages(
  root: string,
  isWanted: (path: string) => boolean,
): { packages: string[]; pythons: string[] } {
  const environments = children(root)
    .filter((entry) => !entry.isFile() && existsSync(join(root, entry.name, 'pyvenv.cfg')))
    .map(({ name }) => join(root, name));
  const installed = (references: Reference[]): string[] =>
    untracked(
      root,
      references.filter(({ to }) => isWanted(to)),
    ).map(({ to }) => to);
  const pythons = environments.flatMap((from) =>
    [join(from, 'bin/activate'), virtualEnvironmentBase(from) ?? []].flat().map((to) => ({ from, to })),
  );
  return {
    packages: installed([...nodeLinks(join(root, 'node_modules')), ...environments.flatMap(editableInstalls)]),
    pythons: installed(pythons),
  };
}

/** The interpreter that a virtual environment was made from. */
export function virtualEnvironmentBase(directory: string): string | undefined {
  const home = /^home\s*=\s*(\/.*?)\s*$/m.exec(readText(join(directory, 'pyvenv.cfg')))?.[1];
  return home && ['python3', 'python', 'pypy3'].map((name) => join(home, name)).find(existsSync);
}

/** The `node_modules` directories in which Node looks after the project's own. */
export function packagesAbove(root: string): string[] {
  return ancestors(root).map((directory) => `${directory}/node_modules`);
}

/** The object directories of the repositories that this one borrows from. */
export function borrowedObjects(root: string): string[] {
  const repository = findRepository(root);
  if (!repository) return [];
  const objects = join(repository.commonDir, 'objects');
  const lines = readText(join(objects, 'info/alternates')).split('\n');
  return lines.map((line) => resolve(objects, line)).filter((path) => basename(path) === 'objects');
}

function nodeLinks(directory: string): Reference[] {
  return children(directory).flatMap((entry) => {
    const from = join(directory, entry.name);
    if (entry.isDirectory() && entry.name.startsWith('@')) return nodeLinks(from);
    return entry.isSymbolicLink() && existsSync(join(from, 'package.json')) ? { from, to: from } : [];
  });
}

function editableInstalls(from: string): Reference[] {
  const sites = children(join(from, 'lib')).map(({ name }) => join(from, 'lib', name, 'site-packages'));
  const files = sites.flatMap((site) =>
    children(site).flatMap(({ name }) => (/\.pth$|^__editable__.*\.py$/.test(name) ? join(site, name) : [])),
  );
  const paths = files.flatMap((file) => [...readText(file).matchAll(EDITABLE_PATH)].map(([, a, b]) => a ?? b ?? ''));
  const isInProject = (path: string): boolean =>
    ['.', '..', '../..'].some((up) => PYTHON_PROJECT.some((name) => existsSync(join(path, up, name))));
  return paths.filter(isInProject).map((to) => ({ from, to }));
}

/** Those that lie in a directory of the project in which git tracks nothing. */
function untracked(root: string, references: Reference[]): Reference[] {
  if (references.length === 0 || !findRepository(root)) return references;
  const topOf = ({ from }: Reference): string => relative(root, from).split('/')[0] ?? '';
  const args = ['--literal-pathspecs', 'ls-files', '-z', '--', ...references.map(topOf)];
  const { status, stdout } = runGitSync(root, args);
  const tracked = new Set(
    status === 0 ? splitRecords(stdout).map((path) => path.split('/')[0]) : references.map(topOf),
  );
  return references.filter((reference) => !tracked.has(topOf(reference)));
}

/** A project may hold a pipe or a device under any name, so only a regular file is opened. */
function readText(path: string): string {
  return (lstat(path)?.isFile() && ifReadable(() => readFileSync(path, 'utf8'))) || '';
}
