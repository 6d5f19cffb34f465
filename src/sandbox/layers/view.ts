import { chmodSync, lutimesSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LINK } from '../../vfs/changeset.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors, isSafePath } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { children } from '../files.ts';
import type { ShellOptions } from '../options.ts';
import { statInLayers } from './pool.ts';
import { outermost, type Scratch, type Shown } from './scratch.ts';
import { filesToLay, type LaidFile, renew } from './times.ts';

/** What a sandbox starts with, from the bottom up: the project less `masked`, then `scratch`, then `directories` and `files`. */
export interface View {
  root: string;
  /** Paths of the project, none of them under another. */
  masked: ReadonlySet<string>;
  /** The directories of the scratch layer's files, lowest first. */
  scratch: readonly string[];
  directories: readonly string[];
  files: ReadonlyMap<string, LaidFile>;
}

export interface Hiding {
  /** What exists in the project and must not show. */
  paths: readonly string[];
  matches(path: string): boolean;
}

/**
 * Brings the scratch layer up to date with the workspace, and gives the view and the roots that gave way. A
 * sandbox whose output is not kept leaves no record of the files that it was shown.
 */
export async function buildView(
  workspace: Workspace,
  scratch: Scratch,
  hiding: Hiding,
  { dropsOutput, role }: Pick<ShellOptions, 'dropsOutput' | 'role'>,
): Promise<{ view: View; gaveWay: string[]; shown: Map<string, Shown> }> {
  const { root, changes } = workspace;
  const keepsOutput = !dropsOutput;
  const gaveWay = scratch.giveWay();
  if (gaveWay.length > 0) renew(scratch.shown);
  if (keepsOutput)
    scratch.discard([...changes.keys()].filter((path) => statInLayers(scratch.files, path)?.isDirectory() === false));

  // A layer that no saved record lists may be freed at any moment.
  scratch.save();
  const { files, isTakenBack } = await filesToLay(workspace, scratch);
  // What setup has deleted or made does not depend on the work that was pending when it ran.
  if (isTakenBack && role !== 'check') scratch.takeBack();
  for (const path of files.keys()) {
    const isBeyondFile = ancestors(path).some((directory) => files.has(directory));
    if (isBeyondFile || !isSafePath(path) || hiding.matches(path)) files.delete(path);
  }
  const isFree = (path: string): boolean => (workspace.kind(path) ?? 'directory') === 'directory';
  const directories = [...scratch.directories].filter((path) => [...ancestors(path), path].every(isFree));
  const deleted = [...changes].filter(([, { file }]) => !file).map(([path]) => path);
  const masked = new Set([...deleted, ...scratch.removed, ...hiding.paths].filter((path) => statOnDisk(root, path)));
  maskEmptied(root, masked, deleted);
  if (keepsOutput) scratch.save();
  return {
    view: { root, masked: new Set(outermost(masked)), scratch: scratch.files, directories, files },
    gaveWay,
    shown: scratch.shown,
  };
}

/** Masks each directory that deletions leave with no files. */
function maskEmptied(root: string, masked: Set<string>, deleted: readonly string[]): void {
  const isGone = (directory: string): boolean =>
    children(join(root, directory)).every((entry) => {
      const path = `${directory}/${entry.name}`;
      return masked.has(path) || (entry.isDirectory() && isGone(path));
    });
  const candidates = new Set(deleted.filter((path) => masked.has(path)).flatMap(ancestors));
  for (const directory of [...candidates].sort().reverse()) if (isGone(directory)) masked.add(directory);
}

export function layFile(target: string, { bytes, mode, permissions, mtimeMs }: LaidFile): void {
  if (mode === LINK) symlinkSync(bytes, target);
  else {
    writeFileSync(target, bytes, { flag: 'wx' });
    chmodSync(target, permissions ?? Number.parseInt(mode, 8) & 0o777);
  }
  lutimesSync(target, mtimeMs / 1000, mtimeMs / 1000);
}
