import { type Entry, type Pending, sameEntry } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import { mergeInto } from '../../../vfs/merge-into.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { namePaths } from '../../plans/record.ts';

/**
 * Merges three ways what a subagent has changed in `theirs` since it showed `start`. Gives what the model must be told
 * of conflicts.
 */
export async function mergeBack(
  ours: Workspace,
  theirs: Workspace,
  start: Pick<Pending, 'changes' | 'commits'>,
): Promise<string[]> {
  const changes = await between(ours.blobs, start.changes, theirs.changes);
  const earlier = new Map(ours.changes);
  const own = await between(ours.blobs, start.changes, earlier);
  const conflicted = await mergeInto(ours, { changes }, { ours: 'plan', theirs: 'subagent', own });
  const notes =
    conflicted.length > 0 ? [`They conflict with others in ${namePaths(conflicted, 20)}: settle that.`] : [];
  if (ours.commits === start.commits) ours.commits = theirs.commits;
  else if (theirs.commits !== start.commits)
    notes.push(
      "Others were committed meanwhile, so only the files of the subagent's commits are kept: commit them again.",
    );
  for (const [path, { file }] of changes) {
    const replaced = earlier.get(path)?.file;
    if (conflicted.includes(path) && replaced && sameEntry(ours.changes.get(path)?.file, file)) {
      notes.push(
        `Markers cannot show the conflict in ${path}. The other version is ${setAside(ours, path, replaced)}.`,
      );
    }
  }
  return notes;
}

function setAside(workspace: Workspace, path: string, file: Entry): string {
  let aside = `${path}.other`;
  for (let count = 2; workspace.kind(aside); count++) aside = `${path}.other-${count}`;
  workspace.set(aside, { file });
  return aside;
}
