// Finds what commands need to read outside the project: from the tables, the environment, the PATH and the project.
import { existsSync, readlinkSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { environment, userHome } from '../../config/environment.ts';
import { mainProject } from '../../config/paths.ts';
import { isNamedLikeSecret } from '../../vfs/hidden.ts';
import { children, ifReadable, lstat, searchPath } from '../files.ts';
import { findSettings } from '../home/settings.ts';
import { certificatePaths } from '../process/environment.ts';
import { borrowedObjects, linkedPackages, packagesAbove, virtualEnvironmentBase } from './linked.ts';
import { contains, type Links, realPaths, trace } from './paths.ts';
import { pathsOf, SHARED, START_UP, SYSTEM, TOOL_VARIABLES, TOOLS } from './tables.ts';

/** A directory with one of these at its top is an installed toolchain as a whole, unless it is a git work tree. */
const MARKS_INSTALLATION = ['pyvenv.cfg', 'conda-meta', 'release', 'VERSION', 'NOTICE', 'LICENSE', 'LICENSE.txt'];
/** What any other toolchain keeps beside its `bin`. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share'];
/** Under WSL, these hold Windows programs. They cannot start in a sandbox, and their directories are slow to list. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;
/** How many levels of a linked package are searched for files that hold credentials. */
const PACKAGE_DEPTH = 3;

/** All paths are real ones. */
export interface Toolchains {
  system: string[];
  /** Directories and files outside the system's directories. */
  paths: string[];
  /** The files in those that are named like credentials. */
  secrets: string[];
  /** The links by which all of these are known. */
  links: Links;
  /** Settings files, each with the text that commands get. */
  settings: ReadonlyMap<string, string>;
}

export interface Wanted {
  /** Programs that may lie outside the PATH. */
  programs: readonly string[];
  /** Whether the user's shell and editor must find their start-up files. */
  startUp: boolean;
}

export function findToolchains(root: string, { programs, startUp }: Wanted): Toolchains {
  const links: Links = new Map();
  const home = trace(userHome(), links) ?? userHome();
  const system = pathsOf(SYSTEM).flatMap((path) => trace(path, links) ?? []);
  const shared = realPaths(pathsOf(SHARED));
  const paths: string[] = [];
  const secrets: string[] = [];
  const isTooWide = (path: string): boolean => contains(path, home) || shared.includes(path);
  const isShown = (path: string): boolean =>
    contains(root, path) ||
    paths.some((directory) => contains(directory, path)) ||
    (!contains(home, path) && system.some((directory) => contains(directory, path)));

  /** Gives whether the path was not shown before. */
  const show = (given: string, depth = 0): boolean => {
    const path = trace(given, links);
    if (path === undefined || isShown(path) || isTooWide(path)) return false;
    paths.push(path);
    secrets.push(...credentialFiles(path, depth));
    return true;
  };

  /** Shows a directory of programs, with the toolchain that it is part of. */
  const showBin = (bin: string): void => {
    const prefix = dirname(bin);
    const isBin = /^s?bin$/.test(basename(bin));
    // A version manager keeps its versions beside its shims.
    if (basename(bin) === 'shims' || (isBin && isInstallation(prefix))) {
      const base = show(prefix, 1) && virtualEnvironmentBase(prefix);
      if (base) showProgram(base);
    }
    if (isBin) for (const name of prefix === home ? ['lib'] : BESIDE_BIN) show(join(prefix, name));
    show(bin, 1);
  };

  /** Shows a program where it really lies, with what is installed around it. */
  const showProgram = (program: string): void => {
    const path = trace(program, links);
    if (path === undefined || isShown(path)) return;
    const [packages] = /^.*?\/node_modules(?=\/)/.exec(path) ?? [];
    const directory = dirname(path);
    if (packages) show(packages);
    else if (basename(directory) === 'bin' || isInstallation(directory)) showBin(directory);
    if (lstat(path)?.isFile()) show(path);
  };

  const { files: settings, named } = findSettings(links);
  const variables = TOOL_VARIABLES.flatMap((name) => environment()[name]?.split(delimiter) ?? []).filter(isAbsolute);
  for (const path of [...pathsOf(TOOLS), ...variables, ...named, ...certificatePaths()]) show(path);
  if (startUp) for (const path of pathsOf(START_UP)) show(path);

  const bins = searchPath().flatMap((bin) => (WINDOWS_DRIVE.test(bin) ? [] : (trace(bin, links) ?? [])));
  for (const bin of bins) if (!isShown(bin)) showBin(bin);
  // A system's own links stay within it, except those that someone has added under /usr/local.
  const mayLeadOut = (bin: string): boolean =>
    bin.startsWith('/usr/local/') || !(contains(root, bin) || system.some((directory) => contains(directory, bin)));
  for (const bin of new Set(bins.filter(mayLeadOut))) for (const program of linksOutOf(bin)) showProgram(program);
  for (const program of [process.execPath, ...programs]) showProgram(program);

  // A worktree lies inside its project, and its tools look there for packages and settings.
  for (const path of [mainProject(root), ...packagesAbove(root), ...borrowedObjects(root)]) show(path);
  const users = [root];
  for (const user of users) {
    const linked = linkedPackages(user, (path) => !isShown(trace(path, links) ?? root));
    for (const python of linked.pythons) showProgram(python);
    for (const path of linked.packages.filter((one) => show(one, PACKAGE_DEPTH))) {
      for (const above of packagesAbove(path)) show(above);
      users.push(path);
    }
  }
  return { system, paths, secrets, links, settings };
}

function isInstallation(directory: string): boolean {
  const has = (name: string): boolean => existsSync(join(directory, name));
  return MARKS_INSTALLATION.some(has) && !has('.git');
}

/** The programs in a directory that are links to somewhere else. */
function linksOutOf(bin: string): string[] {
  return children(bin).flatMap((entry) => {
    const target = entry.isSymbolicLink() ? ifReadable(() => readlinkSync(`${bin}/${entry.name}`)) : undefined;
    return target?.includes('/') ? resolve(bin, target) : [];
  });
}

/** The files within `depth` levels of a directory that are named like credentials, and git's configuration. */
export function credentialFiles(directory: string, depth: number): string[] {
  if (depth === 0) return [];
  return children(directory).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.name === '.git') return realPaths([join(path, 'config')]);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : credentialFiles(path, depth - 1);
    return entry.isFile() && isNamedLikeSecret(entry.name) ? path : [];
  });
}
