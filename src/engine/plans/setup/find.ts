// Finds the command that makes a project ready to run: the `setup` setting, or the install that the changes call for.
import { basename, relative } from 'node:path';
import { decodeUserText } from '../../../config/text.ts';
import { childPath } from '../../../sandbox/files.ts';
import { quote } from '../../../sandbox/process/command-line.ts';
import { parentOf } from '../../../sandbox/sync/tree.ts';
import type { Changeset, Entry } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { ancestors } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import {
  INSTALLERS,
  installPart,
  isFixture,
  isManifest,
  manifestsFor,
  onlyInstalls,
  type Package,
  VENVS,
} from './installers.ts';
import { lacksPackages, plainPackages } from './packages.ts';

export interface Setup {
  command: string;
  /** The directories whose manifests are all that its output depends on. Without this, any file may be an input. */
  packages?: string[];
  /** Whether the changes alter what is installed. */
  changesManifest: boolean;
  /** Whether the turn has installed packages that the project declares and lacks. */
  isMissing: boolean;
}

export interface SetupClues {
  /** The `setup` setting. */
  configured: string | undefined;
  /** The ignored paths that the turn's commands wrote. */
  output: readonly string[];
  /** The default is all that is pending. */
  changes?: Changeset;
}

export async function findSetup(workspace: Workspace, clues: SetupClues): Promise<Setup | undefined> {
  const { configured, output, changes = workspace.changes } = clues;
  const has = (path: string): boolean =>
    (workspace.changes.get(path) ?? { file: statOnDisk(workspace.root, path) }).file !== undefined;
  const changed = await changedManifests(workspace, changes);
  const unmet: string[] = [];
  for (const path of new Set(output)) {
    const manifest = manifestsFor(basename(path))
      .map((name) => childPath(parentOf(path), name))
      .find(has);
    if (manifest && (await lacksPackages(workspace, path, manifest))) unmet.push(manifest);
  }
  const installs = [...changed, ...unmet].flatMap((manifest) => installFor(manifest, has, output) ?? []);
  const command = configured ?? [...new Set(installs.map((install) => install.command))].join(' && ');
  if (command === '') return undefined;

  const dirs = [...new Set(['', ...installs.map(({ dir }) => dir), ...changed.map(parentOf)])];
  const isInstall = configured === undefined || onlyInstalls(configured);
  return {
    command,
    packages: isInstall ? await plainPackages(workspace, dirs) : undefined,
    changesManifest: changed.length > 0,
    isMissing: unmet.length > 0,
  };
}

async function changedManifests({ blobs }: Workspace, changes: Changeset): Promise<string[]> {
  const changed: string[] = [];
  for (const [path, { base, file }] of changes) {
    if (!file || !isManifest(path) || isFixture(path)) continue;
    const part = async (entry: Entry | undefined): Promise<string> =>
      entry ? installPart(path, decodeUserText(await blobs.read(entry.oid))) : '';
    if ((await part(base)) !== (await part(file))) changed.push(path);
  }
  return changed.sort();
}

/** The install for a manifest, as a line to run in the project's root. */
function installFor(
  manifest: string,
  has: Package['has'],
  output: readonly string[],
): { dir: string; command: string } | undefined {
  const rows = INSTALLERS.filter(({ files }) => files.test(manifest));
  const upwards = ['', ...ancestors(manifest)].reverse();
  const locked = upwards.flatMap((dir) =>
    rows.flatMap((row) => (row.lockfile && has(childPath(dir, row.lockfile)) ? { dir, row } : [])),
  );
  const own = parentOf(manifest).replace(/(^|\/)(requirements|patches)$/, '');
  const { dir, row } = locked[0] ?? { dir: own, row: rows.find(({ lockfile }) => !lockfile) };
  if (!row || (!row.lockfile && manifest.endsWith('.patch'))) return undefined;
  const fromDir = (path: string): string => relative(`/${dir}`, `/${path}`);
  const venv = upwards
    .flatMap((above) => VENVS.map((name) => childPath(above, name)))
    .find((path) => has(`${path}/pyvenv.cfg`) || output.includes(path));
  const command = row.command({
    has: (path) => has(relative('/', `/${dir}/${path}`)),
    manifest: fromDir(manifest),
    venv: venv === undefined ? undefined : { path: fromDir(venv), exists: has(`${venv}/pyvenv.cfg`) },
  });
  return { dir, command: dir === '' ? command : `(cd ${quote(`./${dir}`)} && ${command})` };
}
