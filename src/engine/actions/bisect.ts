import { hint, option, PlankError } from '../../errors.ts';
import { applyAt, kindIs, type StoredTurn } from '../../store/format.ts';
import { readTurn } from '../../store/turns.ts';
import { layOver } from '../../vfs/lay-over.ts';
import { Workspace } from '../../vfs/workspace.ts';
import type { CleanResult } from '../agent/shell/clean.ts';
import { type WorkspaceRun, withShell } from '../agent/shell/run.ts';
import { runCheckOnce } from '../features/shell/judge.ts';
import { crossings } from '../plans/history/compare.ts';
import { findTurn, readLog, shortId } from '../plans/history/names.ts';
import { type Place, readTip } from '../plans/place.ts';

/** As for `git bisect run`, a command says with this that it cannot judge a turn. */
const CANNOT_TELL = 125;
const SHOWN_LINES = 15;

export interface Trial {
  turn: string;
  summary: string;
  verdict: 'passes' | 'fails' | 'skipped';
  /** Absent if the turn's workspace conflicts with the project as it is now. */
  result?: CleanResult;
}

export interface BisectOptions extends WorkspaceRun {
  /** A turn at which the command passes, in place of the plan's start. */
  good?: string;
  onTrial?(trial: Trial): void;
}

export interface Bisected {
  /** The first turn that is known to fail. */
  culprit: Trial;
  /** The turns just before it that could not be judged, and so may be to blame. */
  skipped: string[];
  trials: Trial[];
}

/** Finds by halving the first turn of the branch at which a command fails. Nothing moves, and nothing is written. */
export async function bisect(
  place: Place,
  command: string,
  { good, onTrial, ...run }: BisectOptions,
): Promise<Bisected> {
  const tip = await readTip(place);
  const [start = tip.id, ...suspects] = await stretch(place, good);
  const trials: Trial[] = [];
  const judge = async (id: string): Promise<Trial> => {
    const turn = await readTurn(place.store, id);
    const workspace = await workspaceAt(place, tip, turn);
    const options = { ...run, showHidden: true, dropsOutput: true };
    const result =
      workspace && (await withShell(place, run, (shell) => runCheckOnce(shell, workspace, command, options)));
    if (run.signal?.aborted) throw new PlankError('interrupted', 'Interrupted.');
    for (const note of result?.failedSetup ? result.notes : []) place.user.notice(note);
    const verdict = !result || result.exitCode === CANNOT_TELL ? 'skipped' : result.exitCode === 0 ? 'passes' : 'fails';
    const trial: Trial = { turn: id, summary: turn.record.summary, verdict, result };
    trials.push(trial);
    onTrial?.(trial);
    return trial;
  };

  let culprit = await judge(suspects.pop() ?? start);
  if (culprit.verdict !== 'fails') {
    const why = culprit.verdict === 'passes' ? 'passes at' : 'cannot judge';
    throw new PlankError('failed', `The command ${why} the last turn, so there is nothing to find.`);
  }
  const first = culprit.turn === start ? culprit : await judge(start);
  if (first.verdict === 'fails') {
    const said = lastLines(first);
    throw new PlankError(
      'failed',
      `${said && `${said}\n`}The command fails already at ${shortId(start)}, where the search starts.`,
      {
        next: hint`Name a turn at which it passes with ${option('good')}.`,
      },
    );
  }
  // `open` holds the turns between the last that is known to pass and the first that is known to fail.
  const skipped = new Set<string>();
  let open = suspects;
  for (let untried = open; untried.length > 0; untried = open.filter((id) => !skipped.has(id))) {
    const trial = await judge(untried[untried.length >> 1] ?? start);
    const at = open.indexOf(trial.turn);
    if (trial.verdict === 'skipped') skipped.add(trial.turn);
    else if (trial.verdict === 'passes') open = open.slice(at + 1);
    else [culprit, open] = [trial, open.slice(0, at)];
  }
  return { culprit, skipped: open, trials };
}

/** The end of what the command printed, or setup if that failed first. */
export function lastLines({ result }: Pick<Trial, 'result'>): string {
  const lines = (result?.output ?? '').trim().split('\n').slice(-SHOWN_LINES);
  if (result?.failedSetup) lines.unshift(`The command did not run, since setup failed: ${result.failedSetup}`);
  return lines.join('\n').trim();
}

/** The turn to start from, and after it those that may have changed the workspace. */
async function stretch(place: Place, good: string | undefined): Promise<string[]> {
  const log = (await readLog(place)).reverse();
  const id = good === undefined ? log[0]?.id : await findTurn(place, good);
  const at = log.findIndex((turn) => turn.id === id);
  if (at === -1) throw new PlankError('usage', `${good} is not a turn of the plan branch ${place.branch}.`);
  return log.slice(at).flatMap(({ id, kind }, index) => (index > 0 && kindIs(kind, 'inert') ? [] : [id]));
}

/** The project as a move to the turn would show it, or `undefined` if that conflicts with the user's edits. */
async function workspaceAt({ root, store }: Place, tip: StoredTurn, turn: StoredTurn): Promise<Workspace | undefined> {
  const workspace = new Workspace(root, store.blobs);
  workspace.commits = turn.commits;
  for (const layer of [...(await crossings(store, applyAt(tip), applyAt(turn))), turn]) {
    if ((await layOver(workspace, layer)).length > 0) return undefined;
  }
  return workspace;
}
