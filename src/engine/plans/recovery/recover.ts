import { EXIT_CODES, explain, hint, operation, PlankError } from '../../../errors.ts';
import { copyState, type StoredTurn, type TurnRecord, type UnsavedTurn } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { listBranches } from '../../../store/plans.ts';
import { publish } from '../../../store/publish.ts';
import { branchRef } from '../../../store/refs.ts';
import { listRuns, type RunFile, writeRun } from '../../../store/runs.ts';
import { readTurn } from '../../../store/turns.ts';
import { listChanges } from '../../../vfs/changeset.ts';
import { diffStats } from '../../../vfs/patch.ts';
import { NO_USAGE, type TurnFinished, unrecorded } from '../../base/events.ts';
import { freeName } from '../create.ts';
import { ownChanges } from '../history/compare.ts';
import type { Place, Project } from '../place.ts';
import { saveTurn } from '../record.ts';
import { type Journal, type JournalLine, noticeUnread, readJournal, type SavedStep } from './journal.ts';

const KILLED = { status: 'interrupted', reason: 'Its process was killed.' } as const;

/** Commits what a turn had finished before it was killed or could not be stored, and closes its journal. Being killed here does no harm either. */
export async function recoverRun(project: Project, run: RunFile): Promise<void> {
  const journal = readJournal(run);
  const { finished } = journal;
  const writer = writeRun<JournalLine>(project.store, run);
  if (!finished.some(({ id }) => id)) {
    const turn = await recoverTurn(project, journal, (stored) => writer.append({ stored })).catch((error: unknown) => {
      if (!(error instanceof PlankError)) throw error;
      project.user.notice(hint`A killed turn could not be recovered. ${explain(error)}`);
      return undefined;
    });
    if (finished.length === 0) writer.append({ event: await lastEvent(project, turn) });
  }
  noticeUnread(project, run.id);
  writer.close();
}

async function recoverTurn(
  project: Project,
  { start, steps, stored, finished }: Journal,
  onStored: (id: string) => void,
): Promise<StoredTurn | undefined> {
  if (!start || steps.length === 0) return undefined;
  const { store, user } = project;
  const { plan, branch, parent } = start;
  const replay = async (): Promise<StoredTurn> => {
    const draft = foldSteps(await readTurn(store, parent), start.record, steps);
    const record = { ...draft.record, ...KILLED, reason: finished[0]?.reason ?? KILLED.reason };
    return saveTurn({ ...project, plan, branch }, { ...draft, record });
  };
  const turn = await (stored ? readTurn(store, stored) : replay());
  onStored(turn.id);

  const branches = listBranches(store, plan);
  if ((await new Outline(store, plan).reach(branches.values())).has(turn.id)) return turn;
  const hasMoved = branches.get(branch) !== parent;
  const name = hasMoved ? freeName('recovered', branches.keys()) : branch;
  const refs = [{ ref: branchRef(plan, name), from: hasMoved ? undefined : parent, to: turn.id }];
  await publish(store, { reason: 'recover', refs });
  const next = turn.record.status === 'done' ? '' : hint`Run ${operation('continue')} to go on.`;
  user.notice([`Recovered an interrupted turn onto ${plan}/${name}, with the steps that it had finished.`, next]);
  return turn;
}

/** A turn as far as the steps in its journal take it from `tip`. */
function foldSteps(tip: StoredTurn, opening: TurnRecord, steps: SavedStep[]): UnsavedTurn {
  const changes = new Map(tip.changes);
  for (const [path, change] of steps.flatMap((step) => step.changes)) {
    if (change) changes.set(path, change);
    else changes.delete(path);
  }
  const messages = steps.flatMap(({ record }) => record.messages ?? []);
  return {
    parent: tip.id,
    record: Object.assign(opening, ...steps.map(({ record }) => record), { messages }),
    state: copyState(steps.findLast(({ state }) => state)?.state),
    changes,
    conflicts: steps.at(-1)?.conflicts ?? [],
    elsewhere: steps.at(-1)?.elsewhere,
    commits: steps.at(-1)?.commits,
  };
}

/** Even a turn that was stored whole may have been killed before its apply, so the exit code is never 0. */
async function lastEvent({ store }: Project, turn: StoredTurn | undefined): Promise<TurnFinished> {
  const event = unrecorded({ ...KILLED, exitCode: EXIT_CODES.interrupted });
  if (!turn) return event;
  const { answer = '', usage = NO_USAGE, check } = turn.record;
  // Damage must not keep the journal open, or `doctor` could never start.
  const edited = await ownChanges(store, turn)
    .then((changes) => diffStats(changes, store.blobs))
    .catch(() => []);
  return { ...event, id: turn.id, answer, usage, check, edited, changes: listChanges(turn.changes) };
}

/** The turn that is running on a branch, as far as it has come. It has no id yet, so it goes by its parent's. */
export async function runningTurn(place: Place): Promise<StoredTurn | undefined> {
  const { store, plan, branch } = place;
  for (const run of listRuns(store).filter(({ process }) => process)) {
    const { start, steps } = readJournal(run);
    if (start?.plan !== plan || start.branch !== branch || steps.length === 0) continue;
    return { ...foldSteps(await readTurn(store, start.parent), start.record, steps), id: start.parent };
  }
  return undefined;
}
