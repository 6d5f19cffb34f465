import { relative, resolve } from 'node:path';
import { environment } from '../../../config/environment.ts';
import { planConfig } from '../../../config/plan-config.ts';
import { either, hint, operation, option, PlankError } from '../../../errors.ts';
import type { UserMessage } from '../../../models/types.ts';
import type { RunOptions, RunResult } from '../../../sandbox/options.ts';
import { type CheckResult, kindIs } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import { projectPath, realPath } from '../../../vfs/disk.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { DOCUMENT_CHARACTERS, describeEnding, forModel, keepOutput } from '../../agent/shell/report.ts';
import { runOnWorkspace, type WorkspaceRun } from '../../agent/shell/run.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { fingerprint } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import type { Site } from '../../plans/scratch.ts';

const DEFAULT_TIMEOUT_SECS = 600;

function timeoutSecs(): number {
  const given = environment().PLANK_CHECK_TIMEOUT;
  if (!given) return DEFAULT_TIMEOUT_SECS;
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new PlankError('usage', `PLANK_CHECK_TIMEOUT is ${given}.`, { next: 'Set it to a number of seconds.' });
}

/** Runs a command that must pass. A model reads its output, so hidden files stay hidden; its writes are dropped. */
export function runCheck(site: Site, workspace: Workspace, command: string, options: WorkspaceRun): Promise<RunResult> {
  return runOnWorkspace(site, workspace, command, asCheck(options));
}

/** `runCheck` within a turn, where its check runs, and with what its commands have built and installed. */
export function runTurnCheck(
  turn: Turn,
  workspace: Workspace,
  command: string,
  options: RunOptions = {},
): Promise<RunResult> {
  const cwd = checkDirectory(turn.place, workspace, turn.request.checkDir);
  return turn.shell.runApart(workspace, command, asCheck({ cwd, signal: turn.signal, ...options }));
}

function asCheck<Options extends RunOptions>(options: Options): Options {
  return { ...options, mergeOutput: true, timeoutMs: Math.min(options.timeoutMs ?? Infinity, timeoutSecs() * 1000) };
}

/** The project path of the directory that the user named, from where they stand or else from the project's root. */
export function checkDirectory({ root, cwd }: Site, workspace: Workspace, given: string | undefined): string {
  if (given === undefined) return '';
  const paths = [cwd, root].flatMap((from) => projectPath(root, resolve(from, given)) ?? []);
  const found = paths.find((path) => workspace.kind(path) === 'directory');
  if (found !== undefined) return found;
  throw new PlankError('usage', `The check cannot run in ${given}, which is no directory of the project.`);
}

/** Says where a check runs, if that is not where the user stands. */
export function noticeCheckDirectory({ root, cwd, user }: Site, given: string | undefined): void {
  const here = relative(root, realPath(cwd));
  if (given !== undefined || here === '' || here.startsWith('..')) return;
  user.notice([
    `The check runs in the project's root, not in ${here}.`,
    hint`Pass ${option('check-dir')} . to run it there.`,
  ]);
}

/** A failed check as the model is given it, in about `limit` bytes. */
export function failureMessage(
  command: string,
  result: RunResult,
  limit: number,
  dir = '',
  document?: string,
): UserMessage {
  const opening = `The check \`${command}\`${dir && `, run in ${dir},`} ${describeEnding(result, timeoutSecs())}. Fix the cause.`;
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
      if (request.kind === 'continue' && request.mode === 'tell') {
        const unmet = request.check === undefined ? await unmetCheck(turn) : undefined;
        request.check ??= unmet?.command;
        request.checkDir ??= unmet?.dir && resolve(turn.place.root, unmet.dir);
      }
      const command = checkOf(turn);
      if (command === undefined) return;
      if (command.trim() === '') throw new PlankError('usage', 'The check is empty.');
      timeoutSecs();
      checkDirectory(turn.place, turn.workspace, request.checkDir);
      if (request.kind !== 'debug') noticeCheckDirectory(turn.place, request.checkDir);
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
      const dir = checkDirectory(turn.place, turn.workspace, request.checkDir);
      record.checked = await fingerprint(turn.workspace);
      const result = await runTurnCheck(turn, turn.workspace, command, {
        onOutput,
        heldCharacters: DOCUMENT_CHARACTERS,
      });
      signal.throwIfAborted();
      for (const text of result.notes) emit({ type: 'notice', text });
      record.check = { command, ...(dir && { dir }), passed: result.exitCode === 0, tries: ++tries };
      emit({ type: 'check.finished', ...record.check });
      if (record.check.passed) return undefined;

      const allowed = request.tries ?? turn.config['auto-debug-tries'];
      if (handedBack++ < allowed) {
        const document = turn.acting.sendsConversation() ? await keepOutput(turn, result, turn.resultBytes) : undefined;
        return failureMessage(command, result, turn.resultBytes, dir, document);
      }
      turn.stop(`The check still fails after ${allowed} ${allowed === 1 ? 'try' : 'tries'} at it.`, 'unfinished');
      return undefined;
    },
    async close({ request, record, place }) {
      const isLeft = request.kind !== 'subagent' && record.status !== 'done' && record.messages.length > 0;
      if (isLeft && request.check !== undefined && !record.check)
        place.user.notice([
          'The check has not run on this work.',
          hint`Give ${operation('continue')} the same ${option('check')}.`,
        ]);
    },
  };
}

/** The check of `--check` or `debug` that the branch's last work left failing. The plan's own check is not one. */
async function unmetCheck({ place, config }: Turn): Promise<CheckResult | undefined> {
  // By applying, the user accepts the work as it is.
  const last = (await readLog(place)).find(({ kind }) => kindIs(kind, 'modelEdits') || kind === 'apply');
  if (last?.check?.passed !== false) return undefined;
  const { command } = last.check;
  if (command === planConfig((await readTurn(place.store, last.id)).state.config).check) return undefined;
  // The plan may be someone else's, so its command gets no more right to run than the model's.
  const isAllowed = config['can-exec'] && config['auto-exec'];
  const question = `Run the check \`${command}\` again?`;
  return isAllowed ||
    (await place.user.confirm(question, either(hint`Pass ${option('yes')} to agree`, hint`give a ${option('check')}`)))
    ? last.check
    : undefined;
}
