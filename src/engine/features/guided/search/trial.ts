import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { environment } from '../../../../config/environment.ts';
import { PlankError } from '../../../../errors.ts';
import type { RunOptions } from '../../../../sandbox/options.ts';
import { type Blobs, blobId } from '../../../../vfs/changeset.ts';
import { Workspace } from '../../../../vfs/workspace.ts';
import { brokenSyntax } from '../../../agent/syntax/syntax.ts';
import type { Turn } from '../../../agent/turn.ts';
import { type Coverage, measuringCommand, readCoverage } from '../../faults/coverage.ts';
import { isBetter, isNoWorse, type Outcome, outcomeOf } from '../../faults/outcome.ts';
import { runTurnCheck } from '../../shell/check.ts';
import type { EditBuffer } from '../rewrite/edit-buffer.ts';

/** A run may take this many times as long as the first of its kind, and these seconds more. */
const LIMIT = { times: 4, seconds: 2, quickSeconds: 0.5 };
/** How many such limits are given to a run that measures coverage, and to a candidate's second chance. */
const PATIENCE = 10;
/** What stands for the time of a first run that never ended. */
const HUNG_SECONDS = 2;
/** How many candidates may run at once. A slow check probably fills the cores or the memory by itself. */
const AT_ONCE = { most: 4, underSeconds: 5 };
const MOST_QUICK_TESTS = 8;

/** A quicker run of only tests that fail. */
type Shortcut = { command: string; env?: Record<string, string>; outcome: Outcome; seconds: number; isSample: boolean };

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

  /** Runs the check on the workspace as it is, which sets the time limit of all later runs. */
  async start(): Promise<Outcome> {
    const { outcome, seconds } = await this.#timed(this.#command);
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
    const { command, brief } = measuringCommand(this.#command);
    const { outcome } = await this.#timed(command, candidate, { brief, timeoutMs: this.#limitMs * PATIENCE });
    return outcome.timedOut ? undefined : readCoverage(outcome.output, failed);
  }

  /** Looks for a way to run only failing tests, of one file. It is used if they fail there as in the whole check. */
  async findShortcut(failed: Outcome, coverage: Coverage | undefined): Promise<void> {
    this.#shortcut = undefined;
    const env = onlyFailing(failed.names);
    const command = env ? this.#command : coverage?.failingCommand;
    if (!command || (failed.passing === 0 && failed.failing <= MOST_QUICK_TESTS)) return;
    const { outcome, seconds } = await this.#timed(command, undefined, { env, timeoutMs: this.#limitMs });
    const isSame = outcome.names.length > 0 && outcome.names.every((name) => failed.names.includes(name));
    if (isSame) this.#shortcut = { command, env, outcome, seconds, isSample: outcome.failing !== failed.failing };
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

function withPytest(options: string): Record<string, string> {
  return { PYTEST_ADDOPTS: `${environment().PYTEST_ADDOPTS ?? ''} ${options}` };
}

/** Has pytest load only the first file that fails, and run a few of its failing tests. */
function onlyFailing(failing: readonly string[]): Record<string, string> | undefined {
  const tests = failing.flatMap((name) => {
    const [, path, test] = /^([\w./-]+\.py)::(?:.*::)?(\w+)$/.exec(name) ?? [];
    return path && test ? { file: basename(path), test } : [];
  });
  const file = tests[0]?.file;
  const names = [...new Set(tests.flatMap((one) => (one.file === file ? one.test : [])))].slice(0, MOST_QUICK_TESTS);
  return file ? withPytest(`-o python_files=${file} -k "${names.join(' or ')}" --tb=no --assert=plain`) : undefined;
}
