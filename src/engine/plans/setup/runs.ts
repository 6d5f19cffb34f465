// The runs of `setup` that a plan remembers, and whether one still holds for the files as they are.
import { join } from 'node:path';
import { sha256 } from '../../../config/paths.ts';
import { childPath, children, loadRecord, removeTree, stamp } from '../../../sandbox/files.ts';
import type { Change } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { hashFiles, workspaceFiles } from '../checked.ts';
import { cleanDir, type Site } from '../scratch.ts';
import type { Setup } from './find.ts';
import { isManifest } from './installers.ts';

/** A check of changed tests runs on up to three versions of the files, and attempts on more. */
const KEPT_RUNS = 6;
const INSTALLER_SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs', 'uv.toml', '.python-version'];
export const RUN_RECORD = 'setup.json';

export interface SetupRun {
  command: string;
  /** The pending files that it was seen not to read. They may change without its running again. */
  unread: string[];
  /** The digests of its inputs, before and after its own changes to the source. */
  before: string;
  after: string;
  /** Those changes, such as a lockfile that it brought up to date. */
  changes: [string, Change][];
  /** The ignored paths that it wrote. */
  output: string[];
}

export const setupsDir = (site: Site): string => join(cleanDir(site), 'setups');

/** Newest first. Each one's directory holds its output, as a scratch layer. */
export function listSetupRuns(site: Site, { command }: Setup): (SetupRun & { dir: string })[] {
  return newestFirst(setupsDir(site)).flatMap((dir) => {
    const run = loadRecord<SetupRun>(join(dir, RUN_RECORD));
    return run?.command === command ? { ...run, dir } : [];
  });
}

export function forgetOldSetupRuns(site: Site): void {
  for (const dir of newestFirst(setupsDir(site)).slice(KEPT_RUNS)) removeTree(dir);
}

function newestFirst(dir: string): string[] {
  return children(dir)
    .map(({ name }) => name)
    .sort()
    .reverse()
    .map((name) => join(dir, name));
}

/** Gives the digest of setup's inputs, for the files that a run of it did not read. It has none where they cannot be listed. */
export async function inputDigester(
  workspace: Workspace,
  { packages }: Setup,
  variables: object | undefined,
): Promise<(unread: readonly string[]) => string | undefined> {
  const files = packages ? await manifestFiles(workspace, packages) : await workspaceFiles(workspace);
  return (unread) => {
    if (!files) return undefined;
    const inputs = new Map(files);
    for (const path of unread) if (inputs.get(path)) inputs.set(path, 'unread');
    return sha256(JSON.stringify([workspace.root, variables, hashFiles(inputs)]));
  };
}

async function manifestFiles(
  workspace: Workspace,
  packages: readonly string[],
): Promise<Map<string, string | undefined>> {
  const isInput = (path: string): boolean => isManifest(path) || INSTALLER_SETTINGS.includes(path.replace(/.*\//, ''));
  const onDisk = [...packages, ...packages.map((dir) => childPath(dir, 'requirements'))].flatMap((dir) =>
    children(join(workspace.root, dir)).map(({ name }) => childPath(dir, name)),
  );
  const files = new Map<string, string | undefined>();
  for (const path of onDisk.filter(isInput)) files.set(path, stamp(statOnDisk(workspace.root, path)));
  for (const [path, { file }] of workspace.changes) if (isInput(path)) files.set(path, file?.oid);
  return files;
}
