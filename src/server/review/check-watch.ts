import type { Place } from '../../engine/project.ts';
import { isResultOutdated, type Overview } from '../../engine/review-page.ts';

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
