// What a check's result means: whether it has passed, and whether the files are still those that it ran on.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { planConfig } from '../../config/plan-config.ts';
import { ifPossible } from '../../errors.ts';
import { projectHead } from '../../git/head.ts';
import { git, splitRecords } from '../../git/run.ts';
import type { CheckResult, GivenCheck, StoredTurn, TurnRecord } from '../../store/format.ts';
import { blobId } from '../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import type { Workspace } from '../../vfs/workspace.ts';

/** How much is read of the files that differ from git's index. The rest go by their size and time. */
const READ_BYTES = 16 * 1024 * 1024;
/** Where the id starts in a record of `git ls-files -t --stage`, after its tag and mode. */
const OID_COLUMN = 'H 100644 '.length;

/**
 * A hash of the content of every file in the workspace that git does not ignore, so an apply or a commit leaves it as it
 * is. Outside a repository it covers only the pending files.
 */
export async function fingerprint(workspace: Workspace, listed?: ProjectFiles): Promise<string> {
  const files = withChanges((await (listed ?? (() => listProject(workspace.root)))()) ?? new Map(), workspace);
  for (const path of files.keys()) if (path.startsWith('.plank/')) files.delete(path);
  return hashFiles(files);
}

/** What stands for each file's content. A deleted one has nothing. */
type Files = Map<string, string | undefined>;

/** The workspace's files that git does not ignore, or `undefined` outside a repository. */
export async function workspaceFiles(workspace: Workspace): Promise<Files | undefined> {
  const files = await listProject(workspace.root);
  return files && withChanges(files, workspace);
}

async function listProject(root: string): Promise<Files | undefined> {
  return (await projectHead(root)) && projectFiles(root).catch(() => undefined);
}

/** Gives the project's files, in a map that the caller may change. */
export type ProjectFiles = () => Promise<Files | undefined>;

/** Lets several fingerprints share one listing of the project. */
export function listProjectOnce(root: string): ProjectFiles {
  let listing: Promise<Files | undefined> | undefined;
  return async () => {
    listing ??= listProject(root);
    return new Map(await listing);
  };
}

function withChanges(files: Files, { changes }: Workspace): Files {
  for (const [path, { file }] of changes) files.set(path, file?.oid);
  return files;
}

export function hashFiles(files: Files): string {
  const lines = [...files.keys()].sort().map((path) => (files.get(path) ? `${path}\0${files.get(path)}\0` : ''));
  return createHash('sha1').update(lines.join('')).digest('hex');
}

/** Whether work has passed the check that it `isHeldTo`, if any. A check that has not run has not passed. */
export function meetsCheck(isHeldTo: boolean, check: CheckResult | undefined): boolean {
  return check ? check.passed : !isHeldTo;
}

/** The check that a turn was given in place of its plan's. Turns in format 1 have only the result. */
export function givenCheck({ record, state }: StoredTurn): GivenCheck | undefined {
  const given = record.heldTo ?? record.check;
  return given?.command === planConfig(state.config).check ? undefined : given;
}

/** Whether the check failed before the work, and passes only because the tests were edited. */
export const passesByEditedTests = (check: CheckResult | undefined): boolean =>
  check?.editedTests?.failedBefore === true;

/** Whether the files have changed since a turn's check ran. A turn with no fingerprint goes by git's HEAD. */
export async function isCheckOutdated(
  workspace: Workspace,
  { checked, head }: TurnRecord,
  listed?: ProjectFiles,
): Promise<boolean> {
  return checked
    ? checked !== (await fingerprint(workspace, listed))
    : head?.commit !== (await projectHead(workspace.root))?.commit;
}

async function projectFiles(root: string): Promise<Map<string, string | undefined>> {
  // Each record is tagged. `?` is a file that git does not track, and `C` repeats a tracked one that has changed.
  const listing = await git(root, ['ls-files', '-z', '-t', '--stage', '--modified', '--others', '--exclude-standard']);
  const files: Files = new Map();
  const differing: string[] = [];
  for (const record of splitRecords(listing)) {
    const path = record.slice(record[0] === '?' ? 2 : record.indexOf('\t') + 1);
    if (record[0] === '?' || record[0] === 'C') differing.push(path.replace(/\/$/, ''));
    else files.set(path, record.slice(OID_COLUMN, record.indexOf(' ', OID_COLUMN)));
  }
  let room = READ_BYTES;
  for (const path of differing) {
    let isRepository = false;
    ifPossible(() => {
      const stat = statOnDisk(root, path);
      const isRead = (stat?.isFile() || stat?.isSymbolicLink()) && stat.size <= room;
      const version = isRead ? readFromDisk(root, path) : undefined;
      room -= version?.bytes.length ?? 0;
      isRepository = stat?.isDirectory() === true;
      files.set(path, version ? blobId(version.bytes) : stat && `${stat.size} ${stat.mtimeMs}`);
    });
    if (isRepository) files.set(path, (await projectHead(join(root, path)))?.commit);
  }
  return files;
}
