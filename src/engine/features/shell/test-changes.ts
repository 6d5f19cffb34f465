// Finds out what a pass proves when the change touches the tests themselves.
import { basename } from 'node:path';
import type { CheckResult } from '../../../store/format.ts';
import { type Change, type Changeset, type Entry, sameEntry } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { isManifest } from '../../plans/setup/installers.ts';
import { addsTests, asTestFile, selectsTests, type TestFile } from './test-files.ts';

/** A test file that differs between a starting point and the workspace. */
interface TestChange extends TestFile {
  path: string;
  /** The project's version, and those at the starting point and in the workspace. */
  base?: Entry;
  old?: Entry;
  now?: Entry;
  /** Its test part at the starting point and in the workspace. */
  before: string;
  after: string;
}

export interface Proving {
  workspace: Workspace;
  command: string;
  /** What was pending when the work began. Tests that an earlier turn added count as original ones too. */
  start?: Changeset;
  /** Does not try new tests on their own. */
  editsOnly?: boolean;
  /** Runs the check from a clean start, on the project with these changes. */
  passesWith(changes: Changeset): Promise<boolean>;
}

/** For a workspace on which the check has passed. Where no test has changed, this runs nothing. */
export async function proveTests(proving: Proving): Promise<Pick<CheckResult, 'editedTests' | 'addedTests'>> {
  const { start } = proving;
  const project: Changeset = new Map();
  const sinceProject = await findTestChanges(proving, project);
  const sinceStart = start?.size ? await findTestChanges(proving, start) : [];
  let editedTests = await runOriginals(proving, project, sinceProject);
  const hasPendingOriginals = start && sinceStart.some(({ path }) => start.has(path));
  if (hasPendingOriginals && !editedTests?.failedBefore) {
    const later = await runOriginals(proving, start, sinceStart);
    if (later?.failedBefore || !editedTests) editedTests = later;
  }
  const addedTests = proving.editsOnly ? undefined : await runNewTests(proving, sinceProject);
  return { ...(editedTests && { editedTests }), ...(addedTests && { addedTests }) };
}

/** Latin-1 gives every byte back as it was. */
async function textOf({ blobs }: Workspace, entry: Entry | undefined): Promise<string> {
  return entry ? (await blobs.read(entry.oid)).toString('latin1').replace(/^ï»¿/, '') : '';
}

async function findTestChanges({ workspace, command }: Proving, from: Changeset): Promise<TestChange[]> {
  const found: TestChange[] = [];
  for (const path of [...new Set([...from.keys(), ...workspace.changes.keys()])].sort()) {
    const { base } = workspace.changes.get(path) ?? from.get(path) ?? {};
    const [old, now] = [from, workspace.changes].map((changes) => (changes.get(path) ?? { file: base }).file);
    if (sameEntry(old, now)) continue;
    const read = (): Promise<string[]> => Promise.all([textOf(workspace, old), textOf(workspace, now)]);
    const file = await asTestFile(path, command, async () => (await read()).join('\n'));
    // A file that came or went with its code has no tests that could run apart from that code.
    if (!file || (file.mixed && !file.isConfiguration && !(old && now))) continue;
    const [before = '', after = ''] = (await read()).map(file.mixed?.part ?? String);
    if (!file.mixed || before !== after) found.push({ ...file, path, base, old, now, before, after });
  }
  return found;
}

/** A path's change, with the tests of one version and, where the file holds code too, the code of the other. */
async function withTests(
  workspace: Workspace,
  { base, mixed }: TestChange,
  code?: Entry,
  tests?: Entry,
): Promise<Change> {
  if (!mixed || !code) return { base, file: tests };
  const text = mixed.combine(await textOf(workspace, code), await textOf(workspace, tests));
  return { base, file: { ...code, oid: await workspace.blobs.write(Buffer.from(text, 'latin1')) } };
}

/** Runs the tests as they were at `from` on the new code. */
async function runOriginals(
  { workspace, command, passesWith }: Proving,
  from: Changeset,
  changed: readonly TestChange[],
): Promise<CheckResult['editedTests']> {
  const isEdit = ({ old, mixed, isConfiguration, before, after }: TestChange): boolean =>
    (mixed ? before !== '' : old !== undefined) || (isConfiguration && selectsTests(after));
  const edited = changed.filter(isEdit);
  if (edited.length === 0) return undefined;
  const original = new Map(workspace.changes);
  for (const change of changed) {
    const isNeeded = !change.old && !change.isConfiguration && command.includes(basename(change.path));
    if (!isNeeded) original.set(change.path, await withTests(workspace, change, change.now, change.old));
  }
  const paths = edited.map(({ path }) => path);
  if (await passesWith(original)) return { paths, originalsPass: true };
  return { paths, originalsPass: false, failedBefore: !(await passesWith(from)) };
}

/** Runs the changed tests without the rest of the change. */
async function runNewTests(
  { workspace, passesWith }: Proving,
  changed: readonly TestChange[],
): Promise<CheckResult['addedTests']> {
  const added = changed.filter(({ isConfiguration, before, after }) => !isConfiguration && addsTests(before, after));
  const whole = new Set(changed.filter(({ mixed }) => !mixed).map(({ path }) => path));
  const rest = [...workspace.changes.keys()].filter((path) => !whole.has(path));
  if (added.length === 0 || rest.length === 0) return undefined;
  // The new tests may need a new package, unless that package is the whole of the change.
  const kept = rest.every(isManifest) ? [] : rest.filter(isManifest);
  const testsAlone = new Map(kept.map((path) => [path, workspace.changes.get(path) ?? {}]));
  for (const change of changed.filter(({ path }) => !kept.includes(path)))
    testsAlone.set(change.path, await withTests(workspace, change, change.old, change.now));
  return { paths: added.map(({ path }) => path), passAlone: await passesWith(testsAlone) };
}
