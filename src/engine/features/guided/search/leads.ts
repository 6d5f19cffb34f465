import type { Suspect } from '../../faults/suspects.ts';
import type { Dialogue } from '../rewrite/dialogue.ts';
import type { EditBuffer } from '../rewrite/edit-buffer.ts';
import type { Guess } from './evidence.ts';

/** Candidates overlap, so one that fails takes only this share of its own chance from its suspect's. */
const CLEARS = 1 / 3;

/** The cheap leads fix few real faults, and do that soon or never. After these seconds, they get this share of the time. */
const CHEAP = { seconds: 30, share: 1 / 5 };

/** Something to do, with the chance that it mends the fault and the tokens that it takes. A cheap one has the model write nothing. */
export type Lead = { chance: number; place: string; suspect?: Suspect; on?: EditBuffer; isCheap?: boolean } & (
  | { kind: 'question'; reads: number; writes: number; ask(dialogue: Dialogue): Promise<void> }
  | {
      kind: 'candidate';
      make(): Promise<EditBuffer | undefined>;
      isAsked?: boolean;
      isStated?: boolean;
      guess?: Guess;
      firstTry?: Lead;
    }
);
export type Candidate = Extract<Lead, { kind: 'candidate' }>;

/** What the search has yet to do. The lead with the best chance for its time comes first. */
export class Leads {
  readonly #runSeconds: () => number;
  readonly #speed = { reading: 40, writing: 10 };
  /** What is left of each suspect's chance after the candidates that failed there, from 1 down. */
  readonly #suspicion = new Map<Suspect | undefined, number>();
  readonly #spent = { cheap: 0, all: 0 };
  #waiting: Lead[] = [];

  constructor(runSeconds: () => number) {
    this.#runSeconds = runSeconds;
  }

  add(lead: Lead): void {
    this.#waiting.push(lead);
  }

  take(onlyCheap: boolean): Lead | undefined {
    const isCheapDue = this.#spent.cheap < CHEAP.seconds + this.#spent.all * CHEAP.share;
    const due = this.#waiting.filter(({ isCheap }) => (isCheap ? onlyCheap || isCheapDue : !onlyCheap));
    return this.#takeBest(due.length > 0 || onlyCheap ? due : this.#waiting);
  }

  noteTime({ isCheap }: Lead, seconds: number): void {
    this.#spent.all += seconds;
    if (isCheap) this.#spent.cheap += seconds;
  }

  #takeBest(among: readonly Lead[]): Lead | undefined {
    const { reading, writing } = this.#speed;
    const runSeconds = this.#runSeconds();
    const worth = (lead: Lead): number =>
      (lead.chance * (this.#suspicion.get(lead.suspect) ?? 1)) /
      (runSeconds + (lead.kind === 'question' ? lead.reads / reading + lead.writes / writing : 0));
    const best = among.reduce<Lead | undefined>(
      (most, lead) => (most && worth(most) >= worth(lead) ? most : lead),
      undefined,
    );
    if (best) this.#waiting.splice(this.#waiting.indexOf(best), 1);
    return best;
  }

  takeCandidate(isWanted: (candidate: Candidate) => boolean): Candidate | undefined {
    const lead = this.#takeBest(this.#waiting.filter((one) => one.kind === 'candidate' && isWanted(one)));
    return lead?.kind === 'candidate' ? lead : undefined;
  }

  noteFailure({ suspect, chance }: Candidate): void {
    if (suspect)
      this.#suspicion.set(suspect, (this.#suspicion.get(suspect) ?? 1) * (1 - (CLEARS * chance) / suspect.chance));
  }

  /** For when the best state has changed: failures count no more, and nothing builds on a try that was not kept. */
  restart(returned: readonly Lead[]): void {
    this.#suspicion.clear();
    Object.assign(this.#spent, { cheap: 0, all: 0 });
    this.#waiting = [...this.#waiting, ...returned]
      .filter((lead) => !lead.on)
      .map((lead) => (lead.kind === 'candidate' && lead.firstTry) || lead);
  }

  /** Only ever upwards from the speed of a small model on a CPU, since a short request understates it. */
  learnSpeed({ speed }: Dialogue): void {
    this.#speed.reading = Math.max(this.#speed.reading, speed?.reading ?? 0);
    this.#speed.writing = Math.max(this.#speed.writing, speed?.writing ?? 0);
  }
}
