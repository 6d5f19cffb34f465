import { ifPossible } from '../../errors.ts';
import type { StoredTurn, TurnKind, TurnRecord } from '../../store/format.ts';
import { newRunId, writeRun } from '../../store/runs.ts';
import { type Change, type Changeset, listChanges, sameChange } from '../../vfs/changeset.ts';
import { between } from '../../vfs/lay-over.ts';
import { type Emit, type Ending, unrecorded } from '../base/events.ts';
import type { Place } from '../plans/place.ts';
import { commitTurn, type Draft, newRecord, type RecordFields } from '../plans/record.ts';
import type { JournalLine, SavedStep } from '../plans/recovery/journal.ts';
import { watchForStop } from './stop-request.ts';

/** How much of one command's output a journal keeps. */
const OUTPUT_CHARACTERS = 1024 * 1024;

export interface RecordingOptions {
  signal: AbortSignal;
  /** Names the turn's journal. */
  runId?: string;
  /** Whether this process does nothing but the turn, so that a forced stop may kill it. */
  ownsProcess?: boolean;
}

/** A turn under way. Its journal lets other processes list, follow and stop it, and recover it after a crash. */
export interface Recording {
  runId: string;
  /** The caller fills this in as the turn goes. */
  record: TurnRecord;
  /** Aborts with the caller's signal, and when another process stops the turn. */
  signal: AbortSignal;
  /** An event that cannot be written is left out: only onlookers read it. */
  event: Emit;
  /** What the turn has changed so far, or `undefined` if that is neither a file nor the commits. */
  changed(): Promise<Changeset | undefined>;
  /** Makes the turn so far outlast a crash. */
  save(): Promise<void>;
  /** Stores the draft as a turn, and moves the branch to it. `onStored` is called in between. */
  commit(onStored?: (id: string) => void): Promise<StoredTurn>;
  /** A caller that has emitted no `turn.finished` gives the `ending` here. */
  close(ending?: Ending): void;
}

/** Starts recording the turn of a model, of `plank run` or of an MCP call. The caller holds the branch. */
export async function startRecording(
  place: Place,
  draft: Draft,
  { kind, ...fields }: RecordFields & { kind: TurnKind },
  { signal, runId = newRunId(), ownsProcess }: RecordingOptions,
): Promise<Recording> {
  const { tip, workspace, state } = draft;
  const record = await newRecord(place, kind, tip, fields);
  const { store, plan, branch } = place;
  const journal = writeRun<JournalLine>(store, runId);
  journal.append({ run: { plan, branch, parent: tip.id, record: { ...record, prompt: undefined }, ownsProcess } });
  const stopping = watchForStop(store, runId, signal);
  const before = { changes: new Map(workspace.changes), commits: workspace.commits };
  let last = tip;
  let saved: { record?: TurnRecord; messages: number; state?: string; changes: Changeset } = {
    messages: 0,
    changes: tip.changes,
  };
  let output = 0;
  let isRecorded = false;
  const event: Emit = (event) => {
    output = event.type === 'output' ? output + event.text.length : 0;
    if (event.type === 'turn.finished') isRecorded = event.id !== null;
    if (output <= OUTPUT_CHARACTERS) ifPossible(() => journal.append({ event }));
  };
  return {
    runId,
    record,
    signal: stopping.signal,
    event,
    async changed() {
      const changes = await between(workspace.blobs, before.changes, workspace.changes);
      return changes.size > 0 || workspace.commits !== before.commits ? changes : undefined;
    },
    async save() {
      await store.objects.flush();
      const { changes, ...pending } = workspace.pending();
      const now = { record: { ...record }, messages: record.messages.length, state: JSON.stringify(state), changes };
      const fields = Object.entries(record).filter(([key, value]) => value !== saved.record?.[key as keyof TurnRecord]);
      const step: SavedStep = {
        record: { ...Object.fromEntries(fields), messages: record.messages.slice(saved.messages) },
        state: now.state === saved.state ? undefined : state,
        changes: difference(saved.changes, changes),
        ...pending,
      };
      journal.append({ step });
      saved = now;
    },
    async commit(onStored) {
      last = await commitTurn(place, draft, record, (stored) => [journal.append({ stored }), onStored?.(stored)]);
      return last;
    },
    close(ending) {
      if (ending) event({ ...unrecorded(ending), id: last.id, changes: listChanges(workspace.changes) });
      stopping.close();
      // The next command recovers finished steps that no branch records. So it does if the journal stays open.
      ifPossible(saved.record && !isRecorded ? journal.abandon : journal.close);
    },
  };
}

function difference(from: Changeset, to: Changeset): SavedStep['changes'] {
  const differs = ([path, change]: [string, Change]): boolean => !sameChange(change, from.get(path));
  const dropped = [...from.keys()].filter((path) => !to.has(path));
  return [...[...to].filter(differs), ...dropped.map((path): [string, null] => [path, null])];
}
