import { randomBytes } from 'node:crypto';
import { describeError, explain, explained, hint, operation, option } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { withLock } from '../../../store/locks.ts';
import { readMoves } from '../../../store/moves.ts';
import { type Publication, publish } from '../../../store/publish.ts';
import { keepReachable, readRef } from '../../../store/refs.ts';
import type { Store } from '../../../store/store.ts';
import { finishTransaction } from '../../../store/transaction.ts';
import { readHeader } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { openWorkspace } from '../../../vfs/lay-over.ts';
import type { Writes } from '../../../vfs/write/files.ts';
import { abandonWrites, rollBackWrites } from '../../../vfs/write/roll-back.ts';
import {
  clearTemporaries,
  missingDirectories,
  placeWrites,
  requireInside,
  stageWrites,
} from '../../../vfs/write/write.ts';
import type { Project } from '../place.ts';
import { namePaths } from '../record.ts';
import { APPLY_JOURNAL, type ApplyJournal } from './journal.ts';

const LOCK = 'writing to the project';
const WAYS_TO_ANSWER = hint`Pass ${option('yes')} to agree, answer no on a terminal to leave the files as they are, or take git back.`;

/**
 * The only writer of project files. It writes all of the changes and publishes, or does neither, and drops no version
 * that the store does not hold. Each change must start from the project's present version.
 */
export async function writeProject(project: Project, changes: Changeset, publication: Publication): Promise<void> {
  if (changes.size === 0) return publish(project.store, publication);
  await withLock(project.store.stateDir, LOCK, async () => {
    await settle(project);
    await write(project, changes, publication);
  });
}

async function write(project: Project, changes: Changeset, publication: Publication): Promise<void> {
  const { root, store, user } = project;
  requireInside(root, changes);
  const journal: ApplyJournal = {
    token: randomBytes(4).toString('hex'),
    changes: [...changes],
    newDirectories: missingDirectories(root, changes),
    head: await projectHead(root),
    publication,
  };
  const writes = writesOf(project, journal);
  let placing = false;
  try {
    await store.objects.flush();
    APPLY_JOURNAL.write(store, journal);
    const staged = await stageWrites(writes);
    placing = true;
    await placeWrites(writes, staged);
    await publish(store, publication);
  } catch (cause) {
    if (await takeBack(project, journal, placing)) {
      throw explained(cause, { outcome: 'Nothing was changed, so you can then try again.' });
    }
    user.notice(explain(cause));
  }
  try {
    clearTemporaries(writes, { placed: true });
    APPLY_JOURNAL.clear(store);
  } catch (error) {
    const outcome = `The ${publication.reason} is done, and the next command clears up after it.`;
    user.notice(explain(explained(error, { outcome })));
  }
}

/** Takes a failed write back, unless it failed only after it was published. */
async function takeBack(project: Project, journal: ApplyJournal, placing: boolean): Promise<boolean> {
  const { store } = project;
  const { publication } = journal;
  try {
    if (placing && (await isPublished(store, publication))) return false;
    if (placing) await rollBackWrites(writesOf(project, journal));
    else clearTemporaries(writesOf(project, journal), { placed: false });
    APPLY_JOURNAL.clear(store);
    return true;
  } catch (error) {
    throw explained(error, { outcome: `The next command finishes the ${publication.reason} or rolls it back.` });
  }
}

async function isPublished(store: Store, { move, refs: [first] }: Publication): Promise<boolean> {
  await finishTransaction(store);
  if (move) return readMoves(store, move.plan).some(({ id }) => id === move.id);
  // A process that was running all the while may have added turns since.
  let id = first && readRef(store, first.ref);
  while (id && id !== first?.to && id !== first?.from) id = (await readHeader(store, id)).parent;
  return id !== undefined && id === first?.to;
}

/** Waits for a command that is writing to the project. If it was cut short, finishes its work or rolls it back. */
export function settleWrites(project: Project): Promise<void> {
  return withLock(project.store.stateDir, LOCK, () => settle(project));
}

async function settle(project: Project): Promise<void> {
  const { root, store, user } = project;
  if (!APPLY_JOURNAL.exists(store)) return;
  const journal = APPLY_JOURNAL.read(store);
  if (!journal) {
    user.notice([
      'The record of an interrupted apply is damaged.',
      hint`Run ${operation('status')} to see what it had not written.`,
    ]);
    return APPLY_JOURNAL.clear(store);
  }
  const { publication } = journal;
  const writes = writesOf(project, journal);
  const interrupted = `an interrupted ${publication.reason}`;
  const question = await questionIfMoved(root, journal);
  if (await isPublished(store, publication)) {
    clearTemporaries(writes, { placed: true });
    user.notice(`Finished ${interrupted}.`);
  } else if (!question || (await user.confirm(question, WAYS_TO_ANSWER))) {
    const reverted = await rollBackWrites(writes, { afterKill: true });
    const { changes, conflicts } = await openWorkspace(root, store.blobs, { changes: writes.changes, conflicts: [] });
    const changed = [...new Set([...(question ? [] : reverted), ...conflicts])];
    const obstacle =
      changed.length > 0
        ? `${namePaths(changed)} changed on disk in the meantime.`
        : await write(project, changes, publication).catch((error: unknown) => {
            // A second attempt that could not be taken back is the next command's to settle.
            if (APPLY_JOURNAL.exists(store) && APPLY_JOURNAL.read(store)?.token !== journal.token) throw error;
            return describeError(error);
          });
    if (!obstacle) return user.notice(`Finished ${interrupted}.`);
    user.notice(`Rolled back ${interrupted}: ${obstacle}`);
  } else {
    const records = publication.move?.wrote ? [publication.move.wrote] : publication.refs.flatMap(({ to }) => to ?? []);
    for (const id of records) keepReachable(store, id, interrupted);
    const [record = ''] = records;
    abandonWrites(writes);
    const copies = hint`${operation('git')} show ${record.slice(0, 8)}:applied/before/<path>`;
    user.notice([
      `Gave up ${interrupted}, and left the files as they are.`,
      hint`To see one as it was before: ${copies}`,
    ]);
  }
  APPLY_JOURNAL.clear(store);
}

/** If git's HEAD has moved, the files may be others than those that the user meant. */
async function questionIfMoved(root: string, { head, publication }: ApplyJournal): Promise<string | undefined> {
  const now = await projectHead(root);
  if (!head || (head.branch === now?.branch && head.commit === now?.commit)) return undefined;
  const [then, here] = [head, now].map((at) => [at?.branch, at?.commit?.slice(0, 8)].filter(Boolean).join(' at '));
  const interrupted = `The ${publication.reason} was interrupted while git was on ${then}`;
  return `${interrupted}, and git is now on ${here || 'no commit'}. Finish it here?`;
}

function writesOf({ root, store, user }: Project, { token, changes, newDirectories = [] }: ApplyJournal): Writes {
  return { root, blobs: store.blobs, changes: new Map(changes), token, newDirectories, notice: user.notice };
}
