import type { Doubt } from '../../../../store/format.ts';
import type { Turn } from '../../../agent/turn.ts';
import { gist, isBetter, isNoWorse, type Outcome } from '../../faults/outcome.ts';
import type { Start } from '../../faults/start.ts';
import { findFault, type Suspect } from '../../faults/suspects.ts';
import type { Dialogue } from '../rewrite/dialogue.ts';
import { EditBuffer } from '../rewrite/edit-buffer.ts';
import type { Goal } from '../rewrite/goal.ts';
import { TASKS } from '../rewrite/prompts.ts';
import { keepsAssertions } from '../rewrite/review.ts';
import { asksToPass, describesChange, ordersMore } from '../rewrite/wording.ts';
import { work } from '../rewrite/work.ts';
import { changedRow, doubtsOf, type Weight, weigh } from './evidence.ts';
import { firstIdeas, type Idea, type Setting } from './ideas.ts';
import { type Candidate, type Lead, Leads } from './leads.ts';
import { sizeOf, withoutNeedlessHunks } from './smallest.ts';
import { Trial, type Tried } from './trial.ts';

/** One try at a check ends after this many runs of it, or this many questions. */
const ONE_TRY = { runs: 250, questions: 30, questionsWithoutRating: 3 };
/** The chance that doing the task as it is worded passes: where it orders a change or lacks a name, and otherwise. */
const AS_ASKED = { likely: 0.5, otherwise: 0.02, tries: 6, reads: 400, writes: 100 };
const MISSING_NAME =
  /ImportError|ModuleNotFound|ERR_MODULE_NOT_FOUND|(?<!'NoneType' object )has no attribute|is not a function|does not provide an export/;
/** After a pass, this many more candidates that are already written may be run: smaller ones, and other guesses at its line. */
const RIVALS = { smaller: 6, sameLine: 12 };
/** What is left of the chance of the task as worded, after a try at it that changed nothing. */
const AFTER_NO_CHANGE = 0.1;
const FAILURE_BYTES = 500;
const TEST_LINES = 6;
/** What is left of the chance of a candidate that hung, or that mended none of a sample of the failing tests. */
const SECOND_CHANCE = 0.01;
const LONGEST_WISH = 300;

type Run = { candidate: Candidate; buffer: EditBuffer; outcome: Tried; doubt?: string };

/**
 * `better` is to be written before the search goes on. `paused` ends one try, and `spent` all of them. `needless`: the task
 * is to pass a check that passes. A pass `leavesOrders` if the task orders more, and this change is only a repair.
 * A change `isStated` if it puts in a number from the prompt.
 */
export type Found =
  | {
      kind: 'better';
      buffer: EditBuffer;
      outcome: Outcome;
      problems: string[];
      doubts: Doubt[];
      leavesOrders: boolean;
      isStated?: boolean;
    }
  | { kind: 'paused' | 'spent' | 'needless' };

/**
 * Looks for a change that passes a check, doing next whatever has the best chance for its time. The turn's workspace
 * always holds the best state so far, and every candidate is made from that.
 */
export class Search {
  /** Why the model gave nothing, the last time that it was asked for the task as worded. */
  problems: string[] = [];
  readonly #turn: Turn;
  readonly #goal: Goal;
  readonly #check: string;
  readonly #trial: Trial;
  readonly #isDescribed: boolean;
  readonly #briefFrom: Start | undefined;
  /** The files that the search has changed, as they were. A change that was asked for in words is never undone. */
  readonly #originals = new Map<string, string>();
  readonly #explored = new Set<string>();
  readonly #leads = new Leads(() => this.#trial.seconds);
  #best: Outcome | undefined;
  #isExplored = false;
  #hasExploredTry = false;
  #brief = '';
  #reached: Set<string> | undefined;

  /** A search that is given its `start` is a brief one: it takes only cheap leads, and only a pass that leaves no doubt. */
  constructor(turn: Turn, goal: Goal, check: string, start?: Start) {
    this.#briefFrom = start;
    this.#turn = turn;
    this.#goal = goal;
    this.#check = check;
    this.#trial = new Trial(turn, check);
    this.#isDescribed = turn.request.kind !== 'debug' && describesChange(goal.task);
  }

  get runs(): number {
    return this.#trial.runs;
  }

  /** Whether the best state passes, which before any change says nothing about the task. */
  get passes(): boolean {
    return this.#best?.passed === true;
  }

  async next(dialogue: Dialogue): Promise<Found> {
    const best = this.#best ?? (await this.#start());
    if (best.passed && asksToPass(this.#goal.task) && !this.#isDescribed) return { kind: 'needless' };
    if (!this.#isExplored && !best.passed) await this.#explore(best, dialogue);
    this.#isExplored = true;
    const lastRun = this.runs + ONE_TRY.runs;
    let questions = dialogue.model.rates ? ONE_TRY.questions : ONE_TRY.questionsWithoutRating;
    const take = (): Lead | undefined => this.#leads.take(this.#briefFrom !== undefined);
    for (let lead = take(); lead; lead = take()) {
      if (this.runs >= lastRun || (lead.kind === 'question' && (questions-- === 0 || this.#isOverBudget(dialogue)))) {
        this.#leads.add(lead);
        return { kind: 'paused' };
      }
      this.#report(lead.place);
      const started = performance.now();
      if (lead.kind === 'question') {
        await lead.ask(dialogue);
        this.#leads.learnSpeed(dialogue);
      } else {
        const found = await this.#judge(await this.#run(lead), best, dialogue);
        if (found) return found;
      }
      this.#leads.noteTime(lead, (performance.now() - started) / 1000);
    }
    return { kind: 'spent' };
  }

  async #start(): Promise<Outcome> {
    this.#report('');
    const first = await this.#trial.start(this.#briefFrom);
    this.#best = first;
    // Failing tests locate a fault better than a description of it does.
    const isFirst = first.passed || (this.#isDescribed && !asksToPass(this.#goal.task));
    const isLikely = isFirst || MISSING_NAME.test(first.output);
    this.#leads.add(this.#asAsked(0, isLikely ? AS_ASKED.likely : AS_ASKED.otherwise, isFirst));
    return first;
  }

  /** The task, done as it would be with no check. Later tries are sampled, and are told of the failure. */
  #asAsked(count: number, chance: number, isFirst = false): Lead {
    const ask = async (dialogue: Dialogue): Promise<void> => {
      const buffer = this.#newBuffer();
      const brief = isFirst || this.passes ? undefined : this.#brief;
      dialogue.forget();
      this.problems = await work(this.#goal, buffer, dialogue, { brief, failures: count, reached: this.#reached });
      this.#leads.add({
        kind: 'candidate',
        chance: Infinity,
        place: buffer.changed.join(', '),
        make: async () => buffer,
        isAsked: true,
      });
      const isEmpty = buffer.changes().length + buffer.moves.length === 0;
      if (count + 1 < AS_ASKED.tries && !(isEmpty && this.passes))
        this.#leads.add(this.#asAsked(count + 1, isEmpty && count > 0 ? chance * AFTER_NO_CHANGE : chance));
    };
    return {
      kind: 'question',
      ...AS_ASKED,
      chance: isFirst ? Infinity : chance / (count + 1),
      place: 'the task as worded',
      ask,
    };
  }

  /** Adds ideas for the code that a failure points to: in the workspace, or `on` a try that was not kept. */
  async #explore(failed: Outcome, dialogue: Dialogue, on?: EditBuffer): Promise<void> {
    const buffer = on ?? this.#newBuffer();
    const coverage = this.#briefFrom ? this.#briefFrom.coverage : await this.#trial.coverage(failed, on);
    const { suspects, test } = await findFault(buffer, { task: this.#goal.task, check: this.#check }, failed, coverage);
    // `4 !== 2` alone does not say what was tried.
    const tried = test?.lines.slice(-TEST_LINES).map((line) => line.trim().slice(0, 200)) ?? [];
    const brief = TASKS.failed(this.#goal.text, [...tried, gist(failed.output, FAILURE_BYTES)].join('\n'));
    if (!on) {
      await this.#trial.learn(failed, coverage);
      this.#brief = brief;
      this.#reached = coverage && suspects.length > 0 ? new Set(suspects.map(({ path }) => path)) : undefined;
    }
    const wish = this.#isDescribed ? this.#goal.task.slice(0, LONGEST_WISH) : '';
    for (const suspect of suspects) {
      const key = suspect.path + suspect.head + suspect.body;
      if (this.#explored.has(key)) continue;
      this.#explored.add(key);
      const setting = { suspect, file: (await buffer.read(suspect.path)) ?? '', wish, brief, output: failed.output };
      this.#addIdeas(firstIdeas(setting, dialogue.model.rates === true), setting, on);
    }
  }

  #addIdeas(ideas: readonly Idea[], setting: Setting, on: EditBuffer | undefined): void {
    const { suspect, file } = setting;
    const place = `${suspect.name ?? `line ${suspect.line}`} in ${suspect.path}`;
    for (const idea of ideas) {
      if ('ask' in idea) {
        const ask = async (dialogue: Dialogue): Promise<void> => this.#addIdeas(await idea.ask(dialogue), setting, on);
        this.#leads.add({ ...idea, kind: 'question', place, suspect, on, ask });
      } else if (keepsAssertions(suspect.body, idea.body)) {
        const make = (): Promise<EditBuffer> => withBody(on?.copy() ?? this.#newBuffer(), suspect, file, idea.body);
        const { chance, guess, isCheap, isStated } = idea;
        this.#leads.add({ kind: 'candidate', chance, guess, isCheap, isStated, place, suspect, on, make });
      }
    }
  }

  /** Runs a candidate, and beside it the next best, where there are cores for them. */
  async #run(first: Candidate): Promise<Run[]> {
    const made: Omit<Run, 'outcome'>[] = [];
    for (let candidate: Candidate | undefined = first; candidate; ) {
      const buffer = await candidate.make();
      if (buffer && (candidate.firstTry || (await this.#trial.isWorthRunning(buffer))))
        made.push({ candidate, buffer });
      const hasRoom = made.length > 0 && made.length < this.#trial.atOnce && !first.isAsked;
      candidate = hasRoom
        ? this.#leads.takeCandidate(({ firstTry, isCheap }) => !firstTry && isCheap === first.isCheap)
        : undefined;
    }
    const runs = made.map(async ({ candidate, buffer }) => {
      const patient = candidate.isAsked === true || candidate.firstTry !== undefined;
      const outcome = await this.#trial.run(buffer, { quick: !patient && !candidate.on, patient });
      return { candidate, buffer, outcome };
    });
    // No sandbox may outlast the turn, also when one of them fails.
    await Promise.allSettled(runs);
    return Promise.all(runs);
  }

  async #judge(runs: readonly Run[], best: Outcome, dialogue: Dialogue): Promise<Found | undefined> {
    const better = runs.filter(({ outcome }) => isBetter(outcome, best) && (outcome.passed || !this.#briefFrom));
    for (const run of runs) if (!better.includes(run)) await this.#drop(run, best, dialogue);
    const left = ({ outcome }: Run): number => (outcome.passed ? -1 : outcome.failing);
    better.sort((a, b) => left(a) - left(b) || sizeOf(a.buffer) - sizeOf(b.buffer));
    let chosen: Run | undefined;
    while (!chosen && better.length > 0) chosen = await this.#weighed(better.shift() as Run, dialogue);
    if (!chosen) return undefined;

    const { isAsked, on } = chosen.candidate;
    const isWanted = (isAsked || on) && (this.#isDescribed || best.passed);
    if (chosen.outcome.passed && !isWanted) chosen = await this.#againstRivals(chosen, better, dialogue);
    if (this.#briefFrom && chosen.doubt) return { kind: 'spent' };
    const doubts = chosen.doubt ? doubtsOf(chosen.buffer, chosen.doubt) : [];
    let { buffer, outcome } = chosen;
    if (isWanted) this.#originals.clear();
    else [buffer, outcome] = await withoutNeedlessHunks(this.#trial, this.#originals, buffer, outcome);
    this.#best = outcome;
    this.#isExplored = false;
    this.#trial.forgetCandidates();
    this.#leads.restart(better.map(({ candidate }) => candidate));
    const leavesOrders = outcome.passed && this.#isDescribed && !isWanted && ordersMore(this.#goal.task);
    const { isStated } = chosen.candidate;
    return { kind: 'better', buffer, outcome, problems: isAsked ? this.problems : [], doubts, leavesOrders, isStated };
  }

  /** The run with any doubt about it, unless it is a guess that must not be offered. */
  async #weighed(run: Run, dialogue: Dialogue): Promise<Run | undefined> {
    const { guess, on } = run.candidate;
    const weight: Weight = guess ? await weigh(guess, run.buffer, this.#trial, dialogue) : {};
    if (weight.isRejected) return undefined;
    // The coverage and the rivals that would speak for it are those of another state.
    const isUntested = guess && (on || !run.outcome.passed);
    return { ...run, doubt: weight.doubt ?? (isUntested ? 'it is only one part of what passes' : undefined) };
  }

  /**
   * The likeliest candidates are run first, so a later one is taken only if it changes less. Two guesses that both pass
   * show that the tests cannot tell right from wrong there. `beside` did better in the same round.
   */
  async #againstRivals(passing: Run, beside: readonly Run[], dialogue: Dialogue): Promise<Run> {
    let best = passing;
    const passed = [passing, ...beside.filter(({ outcome }) => outcome.passed)];
    const tryRivals = async (
      most: number,
      isWanted: (one: Candidate) => boolean,
      onlySmaller: boolean,
    ): Promise<void> => {
      const lastRun = this.runs + most;
      for (let looked = 0; looked < most * 5 && this.runs < lastRun; looked++) {
        const candidate = this.#leads.takeCandidate((one) => !one.on && isWanted(one));
        const buffer = await candidate?.make();
        if (!candidate || !buffer) return;
        const isSmaller = sizeOf(buffer) < sizeOf(best.buffer);
        if ((onlySmaller && !isSmaller) || !(await this.#trial.isWorthRunning(buffer))) continue;
        const run = { candidate, buffer, outcome: await this.#trial.run(buffer, { quick: true }) };
        if (!isNoWorse(run.outcome, passing.outcome)) continue;
        passed.push(run);
        if (isSmaller) best = (await this.#weighed(run, dialogue)) ?? best;
      }
    };
    const { guess } = passing.candidate;
    if (guess && !passing.doubt) {
      const isSameLine = ({ guess: other }: Candidate): boolean =>
        other?.suspect === guess.suspect && changedRow(other) === changedRow(guess);
      await tryRivals(RIVALS.sameLine, isSameLine, false);
    }
    // A guess never takes the place of what the model or the user meant.
    await tryRivals(RIVALS.smaller, (one) => guess !== undefined || !one.guess, true);
    const isTied = best.candidate.guess && passed.length > 1;
    return { ...best, doubt: best.doubt ?? (isTied ? 'another guess passes the check too' : undefined) };
  }

  async #drop({ candidate, buffer, outcome }: Run, best: Outcome, dialogue: Dialogue): Promise<void> {
    const { isAsked, firstTry, chance } = candidate;
    this.#leads.noteFailure(candidate);
    if (outcome.isUnsure && !isAsked && !firstTry)
      this.#leads.add({ ...candidate, chance: chance * SECOND_CHANCE, firstTry: candidate });
    // What the task adds can only be mended in the try that holds it.
    const addsCode = this.#isDescribed || best.passed || MISSING_NAME.test(best.output);
    if (isAsked && !outcome.passed && !this.#hasExploredTry && addsCode) {
      this.#hasExploredTry = true;
      await this.#explore(outcome, dialogue, buffer);
    }
  }

  #newBuffer(): EditBuffer {
    return new EditBuffer(this.#turn, this.#goal.loaded);
  }

  #isOverBudget({ usage }: Dialogue): boolean {
    const { input = 0, output = 0 } = this.#turn.record.usage ?? {};
    return input + output + usage.input + usage.output >= (this.#turn.request.maxTokens ?? Infinity);
  }

  #report(place: string): void {
    this.#turn.emit({ type: 'search', place, candidates: this.runs, failing: this.#best?.failing || undefined });
  }
}

/** Puts a new body into the file as it is now or, if the search has changed that very region since, as it was. */
async function withBody(
  buffer: EditBuffer,
  { path, line, body: old }: Suspect,
  file: string,
  body: string,
): Promise<EditBuffer> {
  const [now, then] = [(await buffer.read(path)) ?? '', file].map((text) => `\n${text}\n`) as [string, string];
  const start = then.split('\n').slice(0, line).join('\n').length;
  const places = [now.indexOf(old), now.lastIndexOf(old)];
  const [text, at] =
    now !== then && places[0] === places[1] && places[0] !== -1 ? [now, places[0] ?? 0] : [then, start];
  buffer.write(path, (text.slice(0, at) + body + text.slice(at + old.length)).slice(1, -1));
  return buffer;
}
