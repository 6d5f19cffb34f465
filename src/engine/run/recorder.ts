import type { StoredTurn, TurnKind, TurnRecord } from '../../store/format.ts';
import { newRunId } from '../../store/runs.ts';
import { listChanges } from '../../vfs/changeset.ts';
import { type Emit, type Ending, unrecorded } from '../base/events.ts';
import type { Place } from '../plans/place.ts';
import { commitTurn, type Draft, newRecord, type RecordFields } from '../plans/record.ts';
import { startJournal } from '../plans/recovery/journal.ts';
import { watchForStop } from './stop-request.ts';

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
  event: Emit;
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
  const journal = startJournal(place, runId, { tip, record, ownsProcess });
  const stopping = watchForStop(place.store, runId, signal);
  let last = tip;
  return {
    runId,
    record,
    signal: stopping.signal,
    event: journal.event,
    save: () => journal.save(record, state, workspace),
    async commit(onStored) {
      last = await commitTurn(place, draft, record, (id) => [journal.stored(id), onStored?.(id)]);
      return last;
    },
    close(ending) {
      if (ending) journal.event({ ...unrecorded(ending), id: last.id, changes: listChanges(workspace.changes) });
      stopping.close();
      journal.close();
    },
  };
}
