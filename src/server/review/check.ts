import { stripVTControlCharacters } from 'node:util';
import { type Place, tipId } from '../../engine/project.ts';
import { type CheckStatus, isResultOutdated, type Overview, rerunCheck } from '../../engine/review-page.ts';
import { PlankError } from '../../errors.ts';
import type { SandboxOptions } from '../../sandbox/options.ts';
import type { Question } from './protocol.ts';

/** How much of the end of a check's output the page shows, in characters. */
const OUTPUT_KEPT = 100_000;

/** The check as the page runs it. Its output and its questions about hosts go to the page. */
export class CheckRun {
  /** The length of all that the last run printed. */
  printed = 0;
  /** The turn that recorded its result, unless it is running or was stopped. */
  turn?: string;
  question?: Question;
  #output = '';
  #stopper = new AbortController();
  #asked = 0;
  #answer?: (yes: boolean) => void;

  get output(): string {
    return stripVTControlCharacters(this.#output);
  }

  async run(place: Place, check: CheckStatus, sandbox: SandboxOptions | undefined): Promise<void> {
    [this.#output, this.printed, this.turn, this.#stopper] = ['', 0, undefined, new AbortController()];
    const before = tipId(place);
    const onOutput = (text: string): void => {
      this.#output = (this.#output + text).slice(-OUTPUT_KEPT);
      this.printed += text.length;
    };
    const user = { ...place.user, askInPerson: (text: string) => this.#ask(text) };
    await rerunCheck({ ...place, user }, check, { ...sandbox, signal: this.#stopper.signal, onOutput }).finally(() =>
      this.stop(),
    );
    if (tipId(place) !== before) this.turn = tipId(place);
  }

  answer(id: number, yes: boolean): void {
    if (id !== this.question?.id) throw new PlankError('conflict', 'That question is no longer open.');
    this.question = undefined;
    this.#answer?.(yes);
  }

  stop(): void {
    this.#stopper.abort();
    if (this.question) this.answer(this.question.id, false);
  }

  #ask(text: string): Promise<boolean> {
    if (this.#stopper.signal.aborted) return Promise.resolve(false);
    this.question = { id: ++this.#asked, text };
    return new Promise((resolve) => {
      this.#answer = resolve;
    });
  }
}

/** After each look, it rests for this many times as long as the look took, so a large project costs no larger share. */
const REST = 10;

/** Notices when the check's result goes out of date, which any file of the project can cause. */
export class CheckWatch {
  outdated?: boolean;
  #turn?: string;
  #nextAt = 0;

  note({ check, checkedIn }: Overview): void {
    this.outdated = check?.outdated;
    this.#turn = check?.passed === undefined ? undefined : checkedIn;
  }

  /** Updates `outdated`, unless a look is under way or was taken a moment ago. */
  async look(place: Place): Promise<void> {
    const [turn, started] = [this.#turn, Date.now()];
    if (turn === undefined || started < this.#nextAt) return;
    this.#nextAt = Infinity;
    // If the project cannot be read, the page's next overview says why.
    const outdated = await isResultOutdated(place, turn).catch(() => this.outdated);
    if (turn === this.#turn) this.outdated = outdated;
    this.#nextAt = Date.now() + REST * (Date.now() - started);
  }
}
