import { resolve } from 'node:path';
import { either, hint, option, PlankError } from '../../../errors.ts';
import type { UserMessage } from '../../../models/types.ts';
import { noticeEvent } from '../../../models/types.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { RunOptions, RunResult } from '../../../sandbox/options.ts';
import { type CheckResult, type GivenCheck, kindIs } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { projectPath, realPath } from '../../../vfs/disk.ts';
import { withinProject } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import {
  checkTimeoutSecs,
  DOCUMENT_CHARACTERS,
  describeEnding,
  forModel,
  keepOutput,
} from '../../agent/shell/report.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { givenCheck, passesByEditedTests } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import type { Place } from '../../plans/place.ts';
import { openDraft } from '../../plans/record.ts';
import type { Site } from '../../plans/scratch.ts';
import type { Verdict } from './judge.ts';

const loadJudge = (): Promise<typeof import('./judge.ts')> => import('./judge.ts');

/** Runs a command once as the turn's check would run: in its directory, and from a clean start. */
export async function runTurnCheck(
  turn: Turn,
  workspace: Workspace,
  command: string,
  options: RunOptions = {},
): Promise<RunResult> {
  const { runCheckOnce } = await loadJudge();
  return runCheckOnce(turn.shell, workspace, command, {
    cwd: turnCheckDirectory(turn),
    signal: turn.signal,
    ...options,
  });
}

/** A check that is given with the turn runs where it was typed, and the plan's own in the project's root. */
export function turnCheckDirectory({ place, workspace, request }: Turn): string {
  return checkDirectory(place, workspace, request.checkDir ?? (request.check === undefined ? place.root : undefined));
}

/**
 * The project path of the directory that the user named, from where they stand or else from the project's root.
 * The default is where they stand.
 */
export function checkDirectory({ root, cwd }: Site, workspace: Workspace, given: string | undefined): string {
  if (given === undefined) return withinProject(root, realPath(cwd)) ?? '';
  const paths = [cwd, root].flatMap((from) => projectPath(root, resolve(from, given)) ?? []);
  const found = paths.find((path) => workspace.kind(path) === 'directory');
  if (found !== undefined) return found;
  throw new PlankError('usage', `The check cannot run in ${given}, which is not a directory in the project.`);
}

/** A failed check as the model is given it, in about `limit` bytes. */
export function failureMessage(
  command: string,
  { result, facts }: Verdict,
  limit: number,
  dir = '',
  document?: string,
): UserMessage {
  const ending = describeEnding(result, checkTimeoutSecs());
  const failure = result.failedSetup
    ? `The setup command \`${result.failedSetup}\`, which runs before the check, ${ending}.`
    : `The check \`${command}\`${dir && `, run in ${dir},`} ${ending}.`;
  const advice = facts.leftovers
    ? `It runs from a clean start, with only the project and the pending changes. It passes only with what commands left behind, which is never applied: ${listed(facts.leftovers)}. Make it pass without that: declare a package in its manifest, put a file where git does not ignore it, or give an empty directory a file.`
    : 'Fix the cause.';
  const opening = `${failure} ${advice}`;
  const output = forModel(result.output, result.notes, limit - Buffer.byteLength(opening), document);
  return { role: 'user', kind: 'failure', content: `${opening}\n\n${output}`.trimEnd() };
}

/** The command that must pass before this turn is done. */
export function checkOf({ request, config }: Turn): string | undefined {
  if (request.mode === 'chat') return undefined;
  return request.check ?? (request.kind === 'subagent' ? undefined : config.check);
}

/** Runs the check each time that the model finishes, and hands a failure back until the tries are spent. */
export function checkPart(): TurnPart {
  let handedBack = 0;
  let tries = 0;
  return {
    async begin(turn) {
      const { request } = turn;
      const earlier = request.check === undefined && request.mode === 'tell' ? await earlierCheck(turn) : undefined;
      request.check ??= earlier?.command;
      request.checkDir ??= earlier && resolve(turn.place.root, earlier.dir ?? '');
      const command = checkOf(turn);
      if (command === undefined) return;
      if (command.trim() === '') throw new PlankError('usage', 'The check is empty.');
      checkTimeoutSecs();
      const dir = turnCheckDirectory(turn);
      if (request.check !== undefined) turn.record.heldTo = { command, ...(dir && { dir }) };
      // `debug` opens with a failure, which is its first try.
      if (request.kind === 'debug') handedBack = 1;
      const { requireSandbox } = await import('../../../sandbox/confine/confinement.ts');
      await requireSandbox(turn.place.root, command, request.sandbox ?? {});
    },

    async beforeStep({ record }) {
      // A pass says nothing about the work that follows it.
      if (record.check?.passed) record.check = undefined;
    },

    async finish(turn) {
      const { request, record, signal, emit } = turn;
      const command = checkOf(turn);
      if (command === undefined) return undefined;
      if (turn.state.planMode || (request.kind !== 'debug' && turn.state.proposals.length > 0)) {
        emit({ type: 'notice', text: 'The check did not run, since the edits are not in the workspace yet.' });
        return undefined;
      }
      emit({ type: 'check.started', command });
      const onOutput = (text: string): void => emit({ type: 'output', text });
      const dir = turnCheckDirectory(turn);
      const options = { cwd: dir, signal, onOutput, heldCharacters: DOCUMENT_CHARACTERS, start: await startOf(turn) };
      const verdict = await (await loadJudge()).judge(turn.shell, turn.workspace, command, options);
      const { result, facts, checked } = verdict;
      signal.throwIfAborted();
      for (const text of result.notes) emit(noticeEvent(text));
      record.check = { command, ...(dir && { dir }), ...facts, tries: ++tries };
      record.checked = checked;
      turn.checkRun = result;
      if (facts.passed && turn.state.doubts) await noteDoubts(turn, record.check);
      emit({ type: 'check.finished', ...record.check });
      if (record.check.passed) return undefined;

      const allowed = request.tries ?? turn.config['auto-debug-tries'];
      if (handedBack++ < allowed) {
        const document = turn.acting.sendsConversation() ? await keepOutput(turn, result, turn.resultBytes) : undefined;
        return failureMessage(command, verdict, turn.resultBytes, dir, document);
      }
      turn.stop(`The check still fails after ${allowed} ${allowed === 1 ? 'try' : 'tries'}.`, 'unfinished');
      return undefined;
    },
  };
}

async function noteDoubts({ state, workspace }: Turn, check: CheckResult): Promise<void> {
  const { describeDoubts, doubtsAbout } = await import('../../plans/doubts.ts');
  const doubts = await doubtsAbout(state.doubts ?? [], workspace.changes, workspace.blobs);
  state.doubts = doubts.length > 0 ? doubts : undefined;
  if (state.doubts) check.doubts = describeDoubts(doubts);
}

/** What was pending when this work began. That is before any earlier turns whose check passed only by editing tests. */
async function startOf({ place, workspace, own, before }: Turn): Promise<Changeset> {
  if (before.size === 0 || place.plan === '' || workspace !== own.workspace) return before;
  const checked = (await readLog(place)).filter(({ check, kind }) => check || kind === 'apply');
  const end = checked.findIndex(({ check }) => !passesByEditedTests(check));
  const parent = checked.slice(0, end === -1 ? undefined : end).at(-1)?.parent;
  return parent ? (await openDraft(place, await readTurn(place.store, parent))).workspace.changes : before;
}

/** The check of the prompt that a turn retries, or the one that the work which it continues has not yet passed. */
async function earlierCheck({ place, config, request }: Turn): Promise<GivenCheck | undefined> {
  const earlier = request.kind === 'continue' ? await unmetCheck(place) : request.retriedCheck;
  // The plan may be someone else's, so its command gets no more right to run than the model's.
  if (!earlier || (config['can-exec'] && config['auto-exec'])) return earlier;
  const otherwise = either(hint`Pass ${option('yes')} to agree`, hint`give a ${option('check')}`);
  return (await place.user.confirm(`Run the check \`${earlier.command}\` again?`, otherwise)) ? earlier : undefined;
}

async function unmetCheck(place: Place): Promise<GivenCheck | undefined> {
  // By applying, the user accepts the work as it is.
  const last = (await readLog(place)).find(({ kind }) => kindIs(kind, 'modelEdits') || kind === 'apply');
  return last && !last.check?.passed ? givenCheck(await readTurn(place.store, last.id)) : undefined;
}
