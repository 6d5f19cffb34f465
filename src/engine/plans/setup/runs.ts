// The runs of `setup` that a plan remembers, and whether one still holds for the files as they are.
import { join } from 'node:path';
import { sha256 } from '../../../config/paths.ts';
import { children, loadRecord, removeTree, stamp } from '../../../sandbox/files.ts';
import type { Change } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { hashFiles, workspaceFiles } from '../checked.ts';
import { cleanDir, type Site } from '../scratch.ts';
import type { Setup } from './find.ts';
import { installInputs } from './packages.ts';

/** A check of changed tests runs on up to three versions of the files, and attempts on more. */
const KEPT_RUNS = 6;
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

/** Those of one setup, or else all, newest first. Each one's directory holds its output, as a scratch layer. */
export function listSetupRuns(site: Site, setup?: Setup): (SetupRun & { dir: string })[] {
  return newestFirst(setupsDir(site)).flatMap((dir) => {
    const run = loadRecord<SetupRun>(join(dir, RUN_RECORD));
    return run && (!setup || run.command === setup.command) ? { ...run, dir } : [];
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
  const files = packages ? manifestFiles(workspace, packages) : await workspaceFiles(workspace);
  return (unread) => {
    if (!files) return undefined;
    const inputs = new Map(files);
    for (const path of unread) if (inputs.get(path)) inputs.set(path, 'unread');
    return sha256(JSON.stringify([workspace.root, variables, hashFiles(inputs)]));
  };
}

function manifestFiles(workspace: Workspace, packages: readonly string[]): Map<string, string | undefined> {
  const { root, changes } = workspace;
  const versionOf = (path: string): string | undefined =>
    changes.has(path) ? changes.get(path)?.file?.oid : stamp(statOnDisk(root, path));
  return new Map(installInputs(workspace, packages).map((path) => [path, versionOf(path)]));
}
