import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { EXIT_CODES, hint, ifExists, ifPossible, operation, PlankError } from '../../../errors.ts';
import { kindIs, type TurnKind, type TurnStatus } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { type BranchName, readNotes } from '../../../store/plans.ts';
import { branchRef, readRef } from '../../../store/refs.ts';
import { listRuns, type RunFile } from '../../../store/runs.ts';
import { parseLines, type Store, writeStoreFile } from '../../../store/store.ts';
import { readTurn } from '../../../store/turns.ts';
import { type TurnFinished, unrecorded } from '../../base/events.ts';
import { findPlace, type Project } from '../../plans/place.ts';
import { readQuestion } from './question.ts';
import { findInJournal } from './tail.ts';

/** The ending of a job that was killed, and whose journal has been dropped since. */
const KILLED = unrecorded({
  status: 'interrupted',
  reason: 'Its process was killed.',
  exitCode: EXIT_CODES.interrupted,
});

/** A background job, or a turn that is running in some terminal. It is running until it has `finished`. */
export interface Job extends JobNote {
  background: boolean;
  /** The question that it is waiting at. */
  question?: string;
}

export interface PlanState {
  /** `ready` has pending work and nothing against it. `idle` has no pending work. */
  state: 'running' | 'needs-user' | 'ready' | 'idle';
  /** Why it needs the user. */
  reason?: string;
}

export function runningState({ question }: Job): PlanState {
  return { state: question ? 'needs-user' : 'running', reason: question };
}

/** The jobs of the plan and branch that were asked for, or else of the whole project. Newest first. */
export function listJobs(project: Project): Job[] {
  const { store, asked } = project;
  const place = asked.plan !== undefined || asked.branch !== undefined ? findPlace(project) : undefined;
  // Notes are read first: one that has no ending and no open journal afterwards has really ended.
  const notes = readJobNotes(store);
  const open = listRuns(store).filter(({ process }) => process);
  const background = notes.map((note): Job => {
    return open.some(({ id }) => id === note.id)
      ? { ...note, background: true, finished: undefined, question: readQuestion(store, note.id)?.text }
      : { ...note, background: true, finished: note.finished ?? settle(store, note) };
  });
  const foreground = open
    .filter((run) => !notes.some(({ id }) => id === run.id))
    .flatMap((run) => describe(store, run));
  return [...background, ...foreground]
    .filter(({ plan, branch }) => !place || (plan === place.plan && (!asked.branch || branch === place.branch)))
    .sort((a, b) => (a.id < b.id ? 1 : -1));
}

function describe(store: Store, { id, process = '' }: RunFile): Job[] {
  const run = findInJournal(store, id, (line) => ('run' in line ? line.run : undefined));
  if (!run) return [];
  const { plan, branch, record } = run;
  const pid = Number.parseInt(process, 10);
  return [
    { id, plan, branch, kind: record.kind, summary: record.summary, started: record.time, pid, background: false },
  ];
}

/** A killed job could not note its own ending. */
function settle(store: Store, note: JobNote): TurnFinished {
  const finished = endingOf(store, note.id);
  writeJobNote(store, { ...note, finished });
  return finished;
}

/** The last event of a job whose journal is closed. */
export function endingOf(store: Store, id: string): TurnFinished {
  return (
    readJobNotes(store).find((note) => note.id === id)?.finished ??
    findInJournal(store, id, (line) =>
      'event' in line && line.event.type === 'turn.finished' ? line.event : undefined,
    ) ??
    KILLED
  );
}

/** A name is a job's id or a unique prefix of it, or else a branch, which stands for its latest job. */
export function findJob(project: Project, name: string): Job {
  const jobs = listJobs(project);
  const onBranch = jobs.filter(({ plan, branch }) => name === branch || name === `${plan}/${branch}`);
  const current = findPlace(project)?.plan;
  const byId = jobs.filter(({ id }) => name !== '' && id.startsWith(name));
  const job = onBranch.find(({ plan }) => plan === current) ?? onBranch[0] ?? (byId.length === 1 ? byId[0] : undefined);
  if (job) return job;
  const problem = byId.length > 1 ? `${name} matches the ids of several jobs.` : `There is no job named ${name}.`;
  throw new PlankError('usage', problem, { next: hint`Run ${operation('ps')} for the list.` });
}

/** The latest background job, even if it has ended. With none, a turn that is running in a terminal. */
export function latestJob(project: Project): Job {
  const jobs = listJobs(project);
  const job = jobs.find(({ background }) => background) ?? jobs[0];
  if (job) return job;
  throw new PlankError('failed', 'There are no jobs.', { next: hint`Start one with ${operation('tell', 'bg')}.` });
}

/** Each branch's latest job, oldest first, if it is still open work. */
export async function currentJobs(project: Project): Promise<Job[]> {
  const { store } = project;
  const latest = new Map(
    listJobs(project)
      .reverse()
      .map((job) => [branchRef(job.plan, job.branch), job]),
  );
  const jobs: Job[] = [];
  for (const job of latest.values()) if (await isOpenWork(store, job)) jobs.push(job);
  return jobs;
}

/**
 * A job that has ended is open until later work follows it, or the user applies or rejects all that it left. If it left
 * nothing to settle, it is open until it has been waited for.
 */
async function isOpenWork(store: Store, job: Job): Promise<boolean> {
  const { plan, branch, started, finished, applied, reported } = job;
  const tip = readRef(store, branchRef(plan, branch));
  if (!finished) return true;
  if (!tip || readNotes(store, plan).archived) return false;
  const later = (await new Outline(store, plan).path(tip)).filter(
    ({ id, time }) => time > started && id !== finished.id,
  );
  if (later.some(({ kind }) => kindIs(kind, 'modelEdits') && kind !== 'resolve')) return false;
  const { changes, commits } = await readTurn(store, tip);
  if (changes.size > 0 || (commits && !commits.written)) return true;
  if (!applied && later.some(({ kind }) => kind === 'apply' || kind === 'reject')) return false;
  return !reported || finished.exitCode !== 0 || finished.needsUser !== undefined;
}

/** Notes that a job's ending has been given to whoever waited for it. */
export function noteReported({ store }: Project, { id }: Job): void {
  const note = readJobNotes(store).find((one) => one.id === id);
  if (note?.finished && !note.reported) ifPossible(() => writeJobNote(store, { ...note, reported: true }));
}

export function runningJobs(project: Project): Job[] {
  return listJobs(project).filter(({ finished }) => !finished);
}

/** The turn that is running on a branch, whichever one the command was asked to act on. */
export function jobOn(project: Project, { plan, branch }: BranchName): Job | undefined {
  return runningJobs({ ...project, asked: {} }).find((job) => job.plan === plan && job.branch === branch);
}

/** A job as `--json` prints it. */
export interface JobData extends Omit<Job, 'finished' | 'applied' | 'reported'> {
  status: TurnStatus | 'running';
  exitCode: number | null;
  /** The turn that it recorded. */
  turn: string | null;
  reason?: string;
  /** The question that it is waiting at, or that it ended with. */
  needsUser?: string;
}

export function jobData({ finished, applied: _, reported: __, question, ...job }: Job): JobData {
  const { status = 'running', exitCode = null, id: turn = null, reason } = finished ?? {};
  return { ...job, status, exitCode, turn, reason, needsUser: question ?? finished?.needsUser };
}

const KEPT = 50;

/** What is kept of a background job. It outlasts the job's journal, which later turns push out. */
export interface JobNote extends BranchName {
  /** The id of its journal. */
  id: string;
  kind: TurnKind;
  summary: string;
  /** ISO 8601. */
  started: string;
  pid: number;
  finished?: TurnFinished;
  /** Whether it applied its own work. */
  applied?: boolean;
  /** Whether it has been waited for. */
  reported?: boolean;
}

function notesDir({ stateDir }: Store): string {
  return join(stateDir, 'jobs');
}

/** Oldest first. */
function readJobNotes(store: Store): JobNote[] {
  const names = (ifExists(() => readdirSync(notesDir(store))) ?? []).filter((name) => name.endsWith('.json')).sort();
  return names.flatMap((name) =>
    parseLines<JobNote>(ifExists(() => readFileSync(join(notesDir(store), name), 'utf8'))),
  );
}

/** Writing an ended job drops the oldest ended ones. */
export function writeJobNote(store: Store, note: JobNote): void {
  const path = (id: string): string => join(notesDir(store), `${id}.json`);
  writeStoreFile(store, relative(store.dir, path(note.id)), JSON.stringify(note));
  const ended = note.finished ? readJobNotes(store).filter(({ finished }) => finished) : [];
  for (const { id } of ended.slice(0, -KEPT)) rmSync(path(id), { force: true });
}
