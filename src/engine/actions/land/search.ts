// Finds, in few runs of the checks, the plans that pass together.
import { type Changeset, sameChanges } from '../../../vfs/changeset.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { withShell } from '../../agent/shell/run.ts';
import { judge } from '../../features/shell/judge.ts';
import { passesByEditedTests } from '../../plans/checked.ts';
import { namePaths } from '../../plans/record.ts';
import { scratchPaths } from '../../plans/scratch.ts';
import {
  type Check,
  distinctChecks,
  type Entry,
  type Failure,
  type Left,
  sameCheck,
  stopIfInterrupted,
} from './entries.ts';
import { type Stacking, type Step, stackOn } from './stack.ts';

export interface Searching extends Stacking {
  onRun(): void;
}

export interface Found {
  steps: Step[];
  /** What passed: the steps, and what setup or a check then changed. */
  whole: Changeset;
  checks: Check[];
  left: Left[];
}

type Outcome = { passed: Changeset; failure?: undefined } | { failure: Failure };

/** Tries all the plans at once. While that fails, it finds the first that breaks the combination and tries without it. */
export async function findPassing(entries: readonly Entry[], searching: Searching): Promise<Found> {
  const { common } = searching;
  const keyOf = (list: readonly Entry[]): string => list.map(({ name }) => name).join(' ');
  const stacked = new Map<string, Step | Left>();
  const stack = async (below: readonly Step[], entry: Entry): Promise<Step | Left> => {
    const key = keyOf([...below, entry]);
    const step = stacked.get(key) ?? (await stackOn(below, entry, searching));
    stacked.set(key, step);
    return step;
  };
  const outcomes = new Map<string, Outcome>();
  const checksFor = (steps: readonly Step[]): Check[] => [...steps.flatMap(({ checks }) => checks), ...common];
  const test = async (steps: readonly Step[]): Promise<Outcome> => {
    const outcome = outcomes.get(keyOf(steps)) ?? (await runChecks(steps, checksFor(steps), searching));
    outcomes.set(keyOf(steps), outcome);
    return outcome;
  };

  /** The plan below with which a check of the culprit's own starts to fail, unless it fails on the culprit alone. */
  const findPartner = async (below: readonly Step[], culprit: Entry, check: Check): Promise<Step | undefined> => {
    const failsOn = async (count: number): Promise<boolean> => {
      const step = await stack(below.slice(0, count), culprit);
      return 'reason' in step || 'failure' in (await runChecks([...below.slice(0, count), step], [check], searching));
    };
    return below.length === 0 || (await failsOn(0))
      ? undefined
      : below[(await firstFailing(0, below.length, failsOn)) - 1];
  };

  const culprits: Left[] = [];
  for (;;) {
    const [steps, conflicts]: [Step[], Left[]] = [[], []];
    const queue = entries.filter(({ name }) => !culprits.some((culprit) => culprit.name === name));
    for (const entry of queue) {
      const step = await stack(steps, entry);
      if ('reason' in step) conflicts.push(step);
      else steps.push(step);
    }
    const all = await test(steps);
    if (!all.failure) return { steps, whole: all.passed, checks: checksFor(steps), left: [...conflicts, ...culprits] };

    const known = steps.findLastIndex((_, at) => 'passed' in (outcomes.get(keyOf(steps.slice(0, at + 1))) ?? {})) + 1;
    const fails = async (some: number): Promise<boolean> => 'failure' in (await test(steps.slice(0, some)));
    const count = await firstFailing(known, steps.length, fails);
    const [below, culprit = steps[0] as Step] = [steps.slice(0, count - 1), steps[count - 1]];
    const { failure = all.failure } = await test([...below, culprit]);
    const hasIt = ({ checks }: Step): boolean => checks.some((check) => sameCheck(check, failure.check));
    const owner = hasIt(culprit) ? undefined : below.find(hasIt);
    const isExplained = culprit.merged.length > 0 || failure.verdict.facts.passed;
    const entry = queue.find(({ name }) => name === culprit.name) ?? culprit;
    const partner = owner ?? (isExplained ? undefined : await findPartner(below, entry, failure.check));
    // Work that nothing has checked gives way to the work that it breaks.
    const givesWay = partner?.checks.length === 0 && common.length === 0;
    culprits.push(givesWay ? blame(partner, failure, culprit) : blame(culprit, failure, partner));
  }
}

/** The least count above `passing` that fails, given that `failing` does. */
async function firstFailing(
  passing: number,
  failing: number,
  fails: (count: number) => Promise<boolean>,
): Promise<number> {
  if (failing - passing <= 1) return failing;
  const middle = (passing + failing) >> 1;
  return (await fails(middle)) ? firstFailing(passing, middle, fails) : firstFailing(middle, failing, fails);
}

function blame({ name, place, merged, rivals }: Step, failure: Failure, partner: Step | undefined): Left {
  const { failedSetup } = failure.verdict.result;
  const check = failedSetup ? `the setup \`${failedSetup}\`` : `the check \`${failure.check.command}\``;
  const left = { name, place, failure, reason: 'check' as const, paths: [], others: partner ? [partner.name] : [] };
  if (failure.verdict.facts.passed) return { ...left, message: `It passes ${check} only because tests were edited.` };
  if (merged.length === 0)
    return { ...left, message: `It fails ${check} ${partner ? `together with ${partner.name}` : 'by itself'}.` };
  const message = `It conflicts with ${namePaths(rivals) || 'the project'} in ${namePaths(merged)}, and Plank's merge fails ${check}.`;
  return { ...left, reason: 'conflict', message, paths: merged, others: rivals };
}

async function runChecks(
  steps: readonly Step[],
  checks: readonly Check[],
  { run, onRun }: Searching,
): Promise<Outcome> {
  const last = steps.at(-1);
  if (!last) return { passed: new Map() };
  const workspace = new Workspace(last.place.root, last.place.store.blobs, last.combined);
  // What a plan has installed tells which setup the project needs, so such a plan's check goes first.
  const hasInstalled = ({ place }: Check): number => Number(scratchPaths(place).length > 0);
  const distinct = distinctChecks(checks.toSorted((a, b) => hasInstalled(b) - hasInstalled(a)));
  const due = [...distinct];
  const explains = steps.every(({ verdict }) => verdict?.passed) ? 'nothing' : 'edited tests';
  const names = steps.map(({ name }) => name);
  for (const [at, check] of due.entries()) {
    const { place, command, dir } = check;
    place.user.notice(`Checking ${namePaths(names, 5)}: ${command}`);
    const given = new Map(workspace.changes);
    onRun();
    const verdict = await withShell(place, run, (shell) =>
      judge(shell, workspace, command, { ...run, cwd: dir, explains }),
    );
    stopIfInterrupted(run);
    for (const note of verdict.result.notes) place.user.notice(note);
    if (!verdict.facts.passed || passesByEditedTests({ ...verdict.facts, command, tries: 1 }))
      return { failure: { check, verdict } };
    // If a formatter has changed the files, the checks that went before have not seen them so.
    if (at < distinct.length && !sameChanges(given, workspace.changes)) due.push(...distinct.slice(0, at));
  }
  return { passed: workspace.changes };
}
