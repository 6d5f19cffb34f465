// Reads a project's packages: what their install depends on, and whether the project has what they declare.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseJsonc } from '../../../config/jsonc.ts';
import { decodeUserText } from '../../../config/text.ts';
import { splitRecords, tryGit } from '../../../git/run.ts';
import { childPath, children } from '../../../sandbox/files.ts';
import { parentOf } from '../../../sandbox/sync/tree.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { ancestors } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { isManifest, readsOtherFiles } from './installers.ts';

const INSTALLER_SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs', 'uv.toml', '.python-version'];
const MEMBER_MANIFESTS = ['package.json', 'pyproject.toml'];
const NATIVE_BUILDS = ['Cargo.toml', 'meson.build', 'CMakeLists.txt'];

async function textOf(workspace: Workspace, path: string): Promise<string> {
  const file = workspace.kind(path) === 'file' ? await workspace.read(path) : undefined;
  return file ? decodeUserText(file.bytes) : '';
}

/** The manifests, lockfiles and installers' settings that are pending, or that lie in these directories. */
export function installInputs({ root, changes }: Workspace, packages: readonly string[]): string[] {
  const onDisk = packages
    .flatMap((dir) => [dir, childPath(dir, 'requirements'), childPath(dir, 'patches')])
    .flatMap((dir) => children(join(root, dir)).map(({ name }) => childPath(dir, name)));
  return [...new Set([...onDisk, ...changes.keys()])].filter(
    (path) => isManifest(path) || INSTALLER_SETTINGS.includes(basename(path)),
  );
}

/**
 * The directories whose manifests are all that an install in `dirs` depends on, with a monorepo's members. There are
 * none if it builds a package, runs a package's scripts or copies files of the project.
 */
export async function plainPackages(workspace: Workspace, dirs: readonly string[]): Promise<string[] | undefined> {
  const isMonorepo = await Promise.all(dirs.map((dir) => hasMembers(workspace, dir)));
  const members = isMonorepo.includes(true) ? await findMembers(workspace) : [];
  if (!members) return undefined;
  const packages = [...new Set([...dirs, ...members])];
  for (const path of installInputs(workspace, packages)) {
    const isNative =
      basename(path) === 'pyproject.toml' &&
      NATIVE_BUILDS.some((name) => workspace.kind(childPath(parentOf(path), name)));
    if (isNative || (await readsOtherFiles(path, () => textOf(workspace, path)))) return undefined;
  }
  return packages;
}

async function hasMembers(workspace: Workspace, dir: string): Promise<boolean> {
  if (workspace.kind(childPath(dir, 'pnpm-workspace.yaml'))) return true;
  const texts = await Promise.all(MEMBER_MANIFESTS.map((name) => textOf(workspace, childPath(dir, name))));
  return texts.some((text) => /"workspaces"|\[tool\.uv\.workspace\]/.test(text));
}

/** Every package counts as a member. Outside a repository, they cannot be listed. */
async function findMembers({ root }: Workspace): Promise<string[] | undefined> {
  const listing = await tryGit(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  if (listing === undefined) return undefined;
  return splitRecords(listing).flatMap((path) => (MEMBER_MANIFESTS.includes(basename(path)) ? parentOf(path) : []));
}

/** Whether the project's own `installed` directory is missing, or lacks a package that `manifest` names. */
export async function lacksPackages(workspace: Workspace, installed: string, manifest: string): Promise<boolean> {
  const { root } = workspace;
  if (!statOnDisk(root, installed)) return true;
  if (basename(manifest) === 'package.json') {
    const { dependencies, devDependencies } = parseJsonc(await textOf(workspace, manifest)).value ?? {};
    const names = [dependencies, devDependencies].flatMap((field) => Object.keys(Object(field)));
    // A monorepo keeps most of them in a directory above.
    const above = ['', ...ancestors(manifest)];
    return names.some((name) => !above.some((dir) => existsSync(join(root, dir, 'node_modules', name))));
  }
  if (basename(manifest) !== 'requirements.txt') return false;
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '_');
  const lib = join(root, installed, 'lib');
  const entries = children(lib).flatMap(({ name }) => children(join(lib, name, 'site-packages')));
  const present = new Set(entries.map(({ name }) => normal(name.replace(/-.*/, ''))));
  // A line with a marker, after a semicolon, may be for another platform.
  const names = (await textOf(workspace, manifest)).match(/^\w[\w.-]*(?=([ \t<>=!~[][^;\n]*)?$)/gm) ?? [];
  return names.some((name) => !present.has(normal(name)));
}
