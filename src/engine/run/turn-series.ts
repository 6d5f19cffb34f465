import { projectHead } from '../../git/head.ts';
import { agentModelId, type StoredTurn } from '../../store/format.ts';
import { listChanges } from '../../vfs/changeset.ts';
import { between } from '../../vfs/lay-over.ts';
import type { Workspace } from '../../vfs/workspace.ts';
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
  #open?: { before: Workspace['changes']; commits: Workspace['commits']; recording: Recording };

  constructor(place: Place, run: Run) {
    this.#place = place;
    this.#run = run;
  }

  /** Aborts with the run's own, and on `plank stop`. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  async begin(tip: StoredTurn): Promise<void> {
    const { workspace, name, summary } = this.#run;
    const fields = { kind: this.ids.length === 0 ? 'run' : 'continue', summary, model: agentModelId(name) } as const;
    const options = { signal: this.#run.signal, ownsProcess: true };
    const recording = await startRecording(this.#place, { ...this.#run, tip }, fields, options);
    const follow = (): void => this.#stop.abort(recording.signal.reason);
    if (recording.signal.aborted) follow();
    recording.signal.addEventListener('abort', follow);
    this.#open = { before: new Map(workspace.changes), commits: workspace.commits, recording };
  }

  /** Makes what has not settled yet outlast a crash. */
  async save(): Promise<void> {
    if ((await this.#changes()).length > 0 || this.#hasCommitted()) await this.#open?.recording.save();
  }

  async next(): Promise<void> {
    const turn = (await this.#changes()).length > 0 ? await this.end({ status: 'done', exitCode: 0 }) : undefined;
    if (turn) await this.begin(turn);
  }

  /** Records the turn under way, if it has changed a file or the commits. */
  async end(ending: Ending): Promise<StoredTurn | undefined> {
    if (!this.#open) return undefined;
    const { name } = this.#run;
    const { recording } = this.#open;
    const changes = await this.#changes();
    let turn: StoredTurn | undefined;
    if (changes.length > 0 || this.#hasCommitted()) {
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
    this.#open?.recording.close(ending);
    this.#open = undefined;
  }

  #hasCommitted(): boolean {
    return this.#open !== undefined && this.#open.commits !== this.#run.workspace.commits;
  }

  async #changes(): Promise<ReturnType<typeof listChanges>> {
    const { blobs, changes } = this.#run.workspace;
    return listChanges(await between(blobs, this.#open?.before ?? changes, changes));
  }
}
