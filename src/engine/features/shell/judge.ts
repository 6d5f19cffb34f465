// Decides whether a check has passed. Every way to run a check comes here.

import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { PlankError } from '../../../errors.ts';
import { findLeftovers } from '../../../sandbox/layers/leftovers.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { RunOptions, Written } from '../../../sandbox/options.ts';
import type { CheckResult } from '../../../store/format.ts';
import { type Changeset, sameChanges, sameEntry } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { type CleanResult, runClean, workspaceWith } from '../../agent/shell/clean.ts';
import { checkTimeoutSecs } from '../../agent/shell/report.ts';
import type { TurnShell } from '../../agent/shell/run.ts';
import { fingerprint } from '../../plans/checked.ts';
import { proveTests } from './test-changes.ts';

const MOST_LEFTOVERS = 20;

export interface Verdict {
  /** The run from a clean start. */
  result: CleanResult;
  facts: Pick<CheckResult, 'passed' | 'leftovers' | 'editedTests' | 'addedTests'>;
  /** The fingerprint of the files that it holds for. */
  checked?: string;
}

export interface Judging extends RunOptions {
  /** What was pending when the work began. */
  start?: Changeset;
  /** Only finds out whether it passes, and why not. Nothing becomes pending, and changed tests get no further runs. */
  isTrial?: boolean;
  /** For work that has been judged before: all that further runs may find out about the result. */
  explains?: 'nothing' | 'edited tests';
}

/** Runs a check once, from a clean start. A model reads its output, so hidden files stay hidden. */
export function runCheckOnce(
  shell: TurnShell,
  workspace: Workspace,
  command: string,
  options: RunOptions,
): Promise<CleanResult> {
  return runClean(shell, workspaceWith(workspace, workspace.changes), command, asCheck(options));
}

function asCheck(options: RunOptions): RunOptions {
  return {
    ...options,
    mergeOutput: true,
    timeoutMs: Math.min(options.timeoutMs ?? Infinity, checkTimeoutSecs() * 1000),
  };
}

/** Judges the workspace. If it passes, what setup and the check have changed in the source becomes pending there. */
export async function judge(
  shell: TurnShell,
  workspace: Workspace,
  command: string,
  { start, isTrial, explains, ...options }: Judging,
): Promise<Verdict> {
  const quiet = asCheck({ ...options, onOutput: undefined });
  // Git lists the files while the sandbox starts, so it waits until that has been launched.
  const [checked, first] = await Promise.all([
    isTrial ? undefined : setImmediate().then(() => fingerprint(workspace)),
    runKeepingEdits(shell, workspace, command, asCheck(options)),
  ]);
  const { result } = first;
  if (result.exitCode !== 0) {
    const leftovers =
      result.ending === 'exited' && !result.failedSetup && !explains
        ? await findCause(shell, workspace, command, result, quiet)
        : [];
    return { result, facts: { passed: false, ...(leftovers.length > 0 && { leftovers }) }, checked };
  }
  if (isTrial) return { result, facts: { passed: true } };

  const passesWith = async (changes: Changeset): Promise<boolean> => {
    const run = runClean(shell, workspaceWith(workspace, changes), command, quiet);
    // A service may need the code that is left out here.
    const { exitCode } = await run.catch((error: unknown) =>
      error instanceof PlankError ? { exitCode: 1 } : Promise.reject(error),
    );
    return exitCode === 0;
  };
  let passing = first.given;
  if (!sameChanges(first.given, first.edited)) {
    // A formatter's edits are kept if they pass too. A file that changes on every run, such as a report, is output.
    const second = await runKeepingEdits(shell, workspaceWith(workspace, first.edited), command, quiet);
    const stable = new Map(second.given);
    for (const path of differing(second.given, second.edited)) stable.set(path, first.given.get(path) ?? {});
    const { changes } = workspaceWith(workspace, stable);
    const isSettled = second.result.exitCode === 0 && !sameChanges(changes, first.given);
    if (isSettled && (sameChanges(changes, second.given) || (await passesWith(changes)))) passing = changes;
  }
  const adopted = differing(workspace.changes, passing);
  for (const path of adopted) workspace.set(path, passing.get(path) ?? {});
  if (adopted.length > 0)
    result.notes.push(`Setup or the check changed ${listed(adopted)}. That is pending too, since it is what passed.`);
  const adoptedIn = adopted.length > 0 ? await fingerprint(workspace) : checked;
  const proof =
    explains === 'nothing'
      ? {}
      : await proveTests({ workspace, command, start, passesWith, editsOnly: Boolean(explains) });
  return { result, facts: { passed: true, ...proof }, checked: adoptedIn };
}

/** One run, with the changes that it was given once setup had made its own, and with its edits to existing files. */
async function runKeepingEdits(
  shell: TurnShell,
  workspace: Workspace,
  command: string,
  options: RunOptions,
): Promise<{ result: CleanResult; given: Changeset; edited: Changeset }> {
  const copy = workspaceWith(workspace, workspace.changes);
  let given: Changeset | undefined;
  const keep = async (written: readonly Written[]): Promise<boolean> => {
    given = new Map(copy.changes);
    return written.some(({ change }) => change !== 'added');
  };
  const result = await runClean(shell, copy, command, { ...options, keep });
  given ??= new Map(copy.changes);
  const edited = new Map(given);
  for (const { path, change } of result.kept && !result.failedSetup ? result.written : [])
    if (change !== 'added') edited.set(path, copy.changes.get(path) ?? {});
  return { result, given, edited: workspaceWith(workspace, edited).changes };
}

function differing(a: Changeset, b: Changeset): string[] {
  const isSame = (path: string): boolean =>
    a.has(path) === b.has(path) && sameEntry(a.get(path)?.file, b.get(path)?.file);
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => !isSame(path)).sort();
}

/** The turn's leftovers, if the check passes with them. Those that the failure mentions come first. */
async function findCause(
  shell: TurnShell,
  workspace: Workspace,
  command: string,
  { output }: CleanResult,
  options: RunOptions,
): Promise<string[]> {
  const { scratch, living } = await shell.output(workspace.root);
  const leftovers = scratch ? findLeftovers(scratch, living) : [];
  if (leftovers.length === 0) return [];
  const warm = await shell.runApart(workspace, command, {
    ...options,
    role: 'check',
    dropsOutput: true,
    beforeStart: undefined,
  });
  if (warm.exitCode !== 0) return [];
  const mentions = (path: string): number => {
    const name = path.replace(/^~\/|\/$/g, '');
    return [name, basename(name), basename(name).replace(/(?<=.)\.\w+$/, '')].filter((one) => output.includes(one))
      .length;
  };
  return leftovers.sort((a, b) => mentions(b) - mentions(a)).slice(0, MOST_LEFTOVERS);
}
