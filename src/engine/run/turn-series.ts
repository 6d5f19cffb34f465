import { projectHead } from '../../git/head.ts';
import { agentModelId, type StoredTurn } from '../../store/format.ts';
import { listChanges } from '../../vfs/changeset.ts';
import { describeWritten } from '../agent/shell/report.ts';
import type { Ending } from '../base/events.ts';
import type { Place } from '../plans/place.ts';
import { type Draft, namePaths, oneLine, tellModel } from '../plans/record.ts';
import { type Recording, startRecording } from './recorder.ts';

interface Run extends Draft {
  name: string;
  summary: string;
  signal: AbortSignal;
}

/** The turns of one run. */
export class TurnSeries {
  readonly ids: string[] = [];
  readonly #place: Place;
  readonly #run: Run;
  readonly #stop = new AbortController();
  #recording?: Recording;

  constructor(place: Place, run: Run) {
    this.#place = place;
    this.#run = run;
  }

  /** Aborts with the run's own, and on `plank stop`. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  async begin(tip: StoredTurn): Promise<void> {
    const { name, summary } = this.#run;
    const fields = { kind: this.ids.length === 0 ? 'run' : 'continue', summary, model: agentModelId(name) } as const;
    const options = { signal: this.#run.signal, ownsProcess: true };
    const recording = await startRecording(this.#place, { ...this.#run, tip }, fields, options);
    const follow = (): void => this.#stop.abort(recording.signal.reason);
    if (recording.signal.aborted) follow();
    recording.signal.addEventListener('abort', follow);
    this.#recording = recording;
  }

  /** Makes what has not settled yet outlast a crash. */
  async save(): Promise<void> {
    if (await this.#recording?.changed()) await this.#recording?.save();
  }

  async next(): Promise<void> {
    const turn = (await this.#recording?.changed())?.size ? await this.end({ status: 'done', exitCode: 0 }) : undefined;
    if (turn) await this.begin(turn);
  }

  /** Records the turn under way, if it has changed a file or the commits. */
  async end(ending: Ending): Promise<StoredTurn | undefined> {
    const { name } = this.#run;
    const recording = this.#recording;
    const changed = await recording?.changed();
    let turn: StoredTurn | undefined;
    if (recording && changed) {
      const changes = listChanges(changed);
      // The command itself may hold a secret, so a model learns only what changed.
      const content = `The user ran ${name}, which changed the workspace: ${describeWritten(changes)}.`;
      const paths = changes.map(({ path }) => path);
      Object.assign(recording.record, {
        ...(this.ids.length > 0 && { summary: oneLine(paths.length > 0 ? `Change ${namePaths(paths)}` : 'Commit') }),
        messages: paths.length > 0 ? tellModel(content) : [],
        status: ending.status,
        reason: ending.reason,
        time: new Date().toISOString(),
        head: await projectHead(this.#place.root),
      });
      turn = await recording.commit();
      this.ids.push(turn.id);
    }
    this.close(ending);
    return turn;
  }

  close(ending?: Ending): void {
    this.#recording?.close(ending);
    this.#recording = undefined;
  }
}
