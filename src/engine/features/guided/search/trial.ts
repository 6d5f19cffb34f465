import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { PlankError } from '../../../../errors.ts';
import type { RunOptions } from '../../../../sandbox/options.ts';
import { type Blobs, blobId } from '../../../../vfs/changeset.ts';
import { Workspace } from '../../../../vfs/workspace.ts';
import { brokenSyntax } from '../../../agent/syntax/syntax.ts';
import type { Turn } from '../../../agent/turn.ts';
import { type Coverage, measuringCommand, readCoverage } from '../../faults/coverage.ts';
import { failingOnly, MOST_QUICK_TESTS, type QuickRun, withPytest } from '../../faults/failing-only.ts';
import { otherTests } from '../../faults/other-tests.ts';
import { isBetter, isNoWorse, type Outcome, outcomeOf } from '../../faults/outcome.ts';
import type { Region } from '../../faults/regions.ts';
import type { Start } from '../../faults/start.ts';
import { runTurnCheck, turnCheckDirectory } from '../../shell/check.ts';
import type { EditBuffer } from '../rewrite/edit-buffer.ts';

/** A run may take this many times as long as the first of its kind, and these seconds more. */
const LIMIT = { times: 4, seconds: 2, quickSeconds: 0.5 };
/** How many such limits are given to a run that measures coverage, and to a candidate's second chance. */
const PATIENCE = 10;
/** What stands for the time of a first run that never ended. */
const HUNG_SECONDS = 2;
/** How many candidates may run at once. A slow check probably fills the cores or the memory by itself. */
const AT_ONCE = { most: 4, underSeconds: 5 };
/** The time for each of the project's other test files. */
const OTHER_TESTS_MS = 30_000;

/** A quicker run of only tests that fail. */
type Shortcut = QuickRun & { outcome: Outcome; seconds: number; isSample: boolean };

/** `isUnsure`: it hung, or mended none of a sample of the failing tests. */
export type Tried = Outcome & { isUnsure?: boolean };

/** Runs the check on candidates, in a copy of the turn's workspace of which nothing is stored. */
export class Trial {
  runs = 0;
  readonly #turn: Turn;
  readonly #command: string;
  readonly #seen = new Set<string>();
  #wholeSeconds = 0;
  #runsSideBySide = true;
  #shortcut: Shortcut | undefined;
  /** What is known of the best state so far. */
  #best: { outcome: Outcome; coverage?: Coverage } | undefined;

  constructor(turn: Turn, command: string) {
    this.#turn = turn;
    this.#command = command;
  }

  /** How many candidates are run at once. */
  get atOnce(): number {
    const isQuick = (this.#shortcut?.seconds ?? this.#wholeSeconds) < AT_ONCE.underSeconds;
    return this.#runsSideBySide && isQuick ? Math.min(AT_ONCE.most, availableParallelism()) : 1;
  }

  /** What a candidate that does not help usually costs. */
  get seconds(): number {
    return (this.#shortcut?.seconds ?? this.#wholeSeconds) / this.atOnce;
  }

  get #limitMs(): number {
    return Math.ceil((this.#wholeSeconds * LIMIT.times + LIMIT.seconds) * 1000);
  }

  /** Runs the check on the workspace as it is, unless that is `known`. This sets the time limit of all later runs. */
  async start(known?: Start): Promise<Outcome> {
    const { outcome, seconds } = known ?? (await this.#timed(this.#command));
    this.#wholeSeconds = outcome.timedOut ? HUNG_SECONDS : seconds;
    return outcome;
  }

  /** The workspace has changed, so a candidate that was run may now do better. */
  forgetCandidates(): void {
    this.#seen.clear();
  }

  /** Whether a candidate changes something, parses, and has not been offered before. */
  async isWorthRunning(candidate: EditBuffer): Promise<boolean> {
    const changes = candidate.changes();
    const key = createHash('sha256')
      .update(JSON.stringify([changes, candidate.moves]))
      .digest('base64');
    if (this.#seen.has(key) || changes.length + candidate.moves.length === 0) return false;
    this.#seen.add(key);
    for (const { path, before, after } of changes) if (await brokenSyntax(path, before ?? '', after)) return false;
    return true;
  }

  /** With `quick`, a candidate that mends none of the failing tests is not given the whole check. */
  async run(candidate: EditBuffer, { quick = false, patient = false } = {}): Promise<Tried> {
    this.runs++;
    const timeoutMs = this.#limitMs * (patient ? PATIENCE : 1);
    if (quick && this.#shortcut) {
      const { command, env, outcome: before, seconds, isSample } = this.#shortcut;
      const quickMs = Math.ceil((seconds * LIMIT.times + LIMIT.quickSeconds) * 1000);
      const { outcome } = await this.#timed(command, candidate, { env, timeoutMs: quickMs });
      // One that breaks more of the sample, or cannot run it, would do no better on the whole check.
      const isUnsure = outcome.timedOut || (isSample && isNoWorse(outcome, before));
      if (!isBetter(outcome, before)) return { ...outcome, passed: false, failing: 0, isUnsure };
    }
    // With many failures, pytest's own tracebacks take most of its time.
    const { outcome } = await this.#timed(this.#command, candidate, { env: withPytest('--tb=native'), timeoutMs });
    return { ...outcome, isUnsure: outcome.timedOut };
  }

  /** What the failing tests run, where their language can tell. */
  async coverage(failed: Outcome, candidate?: EditBuffer): Promise<Coverage | undefined> {
    if (failed.timedOut) return undefined;
    const { command, ...measuring } = measuringCommand(this.#command);
    const { outcome } = await this.#timed(command, candidate, { ...measuring, timeoutMs: this.#limitMs * PATIENCE });
    return outcome.timedOut ? undefined : readCoverage(outcome.output, failed);
  }

  /** Takes note of the workspace's failure, and looks for a way to run only tests that fail. */
  async learn(failed: Outcome, coverage: Coverage | undefined): Promise<void> {
    this.#best = { outcome: failed, coverage };
    this.#shortcut = undefined;
    const quick = failingOnly(this.#command, failed, coverage);
    if (!quick || (failed.passing === 0 && failed.failing <= MOST_QUICK_TESTS)) return;
    const { outcome, seconds } = await this.#timed(quick.command, undefined, {
      env: quick.env,
      timeoutMs: this.#limitMs,
    });
    const { failing, names } = outcome;
    const isSame = failing > 0 && failing <= failed.failing && names.every((name) => failed.names.includes(name));
    if (isSame) this.#shortcut = { ...quick, outcome, seconds, isSample: failing !== failed.failing };
  }

  /** How many of the check's tests run a line. Without coverage, only the failing ones are known to depend on it. */
  testsThrough(path: string, line: number): number {
    const { outcome, coverage } = this.#best ?? {};
    return coverage?.tests.get(path)?.get(line) ?? outcome?.failing ?? 0;
  }

  /** Runs the tests and doctests of a region that the check leaves out. `unfinished` names any that took too long. */
  async runOtherTests(candidate: EditBuffer, region: Region): Promise<{ isWorse: boolean; unfinished?: string }> {
    const check = { command: this.#command, dir: turnCheckDirectory(this.#turn) };
    const options = { timeoutMs: OTHER_TESTS_MS };
    let unfinished: string | undefined;
    for (const { name, command } of await otherTests(candidate, check, region)) {
      const { outcome: after } = await this.#timed(command, candidate, options);
      if (after.passed) continue;
      const { outcome: before } = await this.#timed(command, undefined, options);
      if (before.timedOut) unfinished ??= name;
      else if ((before.passed || before.failing > 0) && !isNoWorse(after, before)) return { isWorse: true };
    }
    return { isWorse: false, unfinished };
  }

  async #timed(command: string, candidate?: EditBuffer, options: RunOptions = {}) {
    const { signal } = this.#turn;
    const workspace = copyOf(this.#turn.workspace);
    try {
      await candidate?.writeTo(workspace);
    } catch (error) {
      // Such as a character that the file's encoding cannot hold.
      if (!(error instanceof PlankError)) throw error;
      return { outcome: outcomeOf({ exitCode: 1, ending: 'exited', output: '' }), seconds: 0 };
    }
    const started = performance.now();
    const result = await runTurnCheck(this.#turn, workspace, command, { ...options, dropsOutput: true });
    const seconds = (performance.now() - started) / 1000;
    signal.throwIfAborted();
    // The user may have allowed a host during the run.
    this.#runsSideBySide &&= await this.#turn.shell.runsSideBySide(workspace.root, this.#command);
    return { outcome: outcomeOf(result), seconds };
  }
}

function copyOf({ root, blobs: stored, changes }: Workspace): Workspace {
  const contents = new Map<string, Buffer>();
  const blobs: Blobs = {
    read: async (oid) => contents.get(oid) ?? stored.read(oid),
    write: async (bytes) => {
      const oid = blobId(bytes);
      contents.set(oid, bytes);
      return oid;
    },
  };
  const copy = new Workspace(root, blobs);
  for (const [path, change] of changes) copy.set(path, change);
  return copy;
}
