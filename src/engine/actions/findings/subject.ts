import { PlankError } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { type GitEntry, readBlobs, treeEntries } from '../../../git/objects.ts';
import { commitNamed, git, splitRecords, tryGit } from '../../../git/run.ts';
import {
  type Change,
  type Changeset,
  type Mode,
  sameEntry,
  storeVersion,
  type Version,
} from '../../../vfs/changeset.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { SUBMODULE } from '../../plans/apply/git-form.ts';
import { backgroundOf } from '../../plans/apply/message.ts';
import { findPlace, type Project } from '../../plans/place.ts';
import { openDraft } from '../../plans/record.ts';

const MESSAGES = 50;

/** What a model is to review. */
export interface Subject {
  changes: Changeset;
  /** The project with those changes made. */
  workspace: Workspace;
  /** What they are meant to do: the prompts behind them, or the commits' messages. */
  intent: string[];
}

export async function pendingSubject(project: Project): Promise<Subject> {
  const place = findPlace(project);
  if (!place) return { changes: new Map(), workspace: new Workspace(project.root, project.store.blobs), intent: [] };
  const { tip, workspace } = await openDraft(place);
  const changes = new Map(workspace.changes);
  return { changes, workspace, intent: (await backgroundOf(place, tip, changes)).prompts };
}

/** What the end of a git range changed since it parted from the start, as a pull request shows it. */
export async function rangeSubject({ root, store }: Project, range: string): Promise<Subject> {
  const { from, to } = await resolveRange(root, range);
  const [before, after, unlikeDisk, log] = await Promise.all([
    treeEntries(root, from),
    treeEntries(root, to),
    git(root, ['diff-index', '--name-only', '--relative', '-z', to, '--']).then(splitRecords),
    git(root, ['log', `-${MESSAGES}`, '--reverse', '--no-show-signature', '-z', '--format=%B', `${from}..${to}`, '--']),
  ]);
  const isFile = (path: string): boolean => [before, after].every((tree) => tree.get(path)?.mode !== SUBMODULE);
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => isFile(path) && !sameEntry(before.get(path), after.get(path)),
  );
  const isHidden = hiddenRules(root);
  const stale = unlikeDisk.filter((path) => isFile(path) && !isHidden(path));
  const entries = [
    ...changed.map((path) => before.get(path)),
    ...[...changed, ...stale].map((path) => after.get(path)),
  ];
  const oids = entries.flatMap((entry) => entry?.oid ?? []);
  const contents = await readBlobs(root, oids);
  const versionOf = (entry: GitEntry | undefined): Version | undefined =>
    entry && { mode: entry.mode as Mode, bytes: contents.get(entry.oid) ?? Buffer.alloc(0) };

  const changes = new Map<string, Change>();
  for (const path of changed) {
    const [base, file] = await Promise.all(
      [before, after].map((tree) => storeVersion(store.blobs, versionOf(tree.get(path)))),
    );
    changes.set(path, { base, file });
  }
  const workspace = new Workspace(root, store.blobs);
  // A deletion may be what makes room for a file.
  for (const path of stale.sort((a, b) => Number(after.has(a)) - Number(after.has(b)))) {
    if (after.has(path) || workspace.kind(path) !== 'directory')
      await workspace.write(path, versionOf(after.get(path)));
  }
  return { changes, workspace, intent: splitRecords(log).map((message) => message.trim()) };
}

/** `A..B` and `A...B` are the same, an end that is left out is HEAD, `A` is `A..HEAD`, and `A^!` is that commit alone. */
async function resolveRange(root: string, range: string): Promise<{ from: string; to: string }> {
  const next = 'Give a git range such as main..HEAD, or nothing for the pending changes.';
  if (!(await projectHead(root))) throw new PlankError('usage', 'This is not a git repository.', { next });
  if (range.trim() === '') throw new PlankError('usage', 'The range is empty.', { next });
  const single = /^(.+)\^!$/.exec(range)?.[1];
  const [start, end, ...more] = single ? [`${single}^`, single] : range.split(/\.{2,3}/);
  if (more.length > 0) throw new PlankError('usage', `${range} has more than two ends.`, { next });
  const commitOf = async (name: string): Promise<string> => {
    const commit = await commitNamed(root, name);
    if (commit) return commit;
    throw new PlankError('usage', `Git has no commit named ${name}.`, { next });
  };
  const [first, to] = [await commitOf(start || 'HEAD'), await commitOf(end || 'HEAD')];
  const from = await tryGit(root, ['merge-base', first, to]);
  if (from) return { from, to };
  throw new PlankError('failed', `The two ends of ${range} have no commit in common here.`, {
    next: 'In a shallow clone, run git fetch --unshallow.',
  });
}
