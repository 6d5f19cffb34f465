import { ifPossible } from '../../../errors.ts';
import type { State, StoredTurn, TurnRecord } from '../../../store/format.ts';
import type { BranchName } from '../../../store/plans.ts';
import { writeRun } from '../../../store/runs.ts';
import { steeringOf } from '../../../store/steering.ts';
import { type Change, type Changeset, type Conflict, type Pending, sameChange } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import type { TurnEvent } from '../../base/events.ts';
import type { Place, Project } from '../place.ts';

/** How much of one command's output a journal keeps. */
const OUTPUT_CHARACTERS = 1024 * 1024;

/** What a step added. `record` holds only the new messages; a change is `null` where it was dropped. */
export interface SavedStep {
  record: Partial<TurnRecord>;
  state?: State;
  changes: [string, Change | null][];
  conflicts: readonly Conflict[];
  elsewhere?: Pending['elsewhere'];
  commits?: Pending['commits'];
}

/** A journal starts with `run`. `stored` names the finished turn, just before its branch moves. */
export type JournalLine =
  | { run: BranchName & { parent: string; record: TurnRecord; ownsProcess?: boolean } }
  | { event: TurnEvent }
  | { step: SavedStep }
  | { stored: string };

export interface Journal {
  /** An event that cannot be written is left out: only onlookers read it. */
  event(event: TurnEvent): void;
  /** Makes all that the turn has done so far outlast a crash. */
  save(record: TurnRecord, state: State, workspace: Workspace): Promise<void>;
  stored(id: string): void;
  /** If the turn has finished steps that no branch records, the next command recovers them. */
  close(): void;
}

export function startJournal(
  { store, plan, branch }: Place,
  id: string,
  { tip, record: opening, ownsProcess }: { tip: StoredTurn; record: TurnRecord; ownsProcess?: boolean },
): Journal {
  const writer = writeRun<JournalLine>(store, id);
  const { prompt: _, ...described } = opening;
  writer.append({ run: { plan, branch, parent: tip.id, record: described, ownsProcess } });
  let saved: { record?: TurnRecord; messages: number; state?: string; changes: Changeset } = {
    messages: 0,
    changes: tip.changes,
  };
  let output = 0;
  let isRecorded = false;
  return {
    event(event) {
      output = event.type === 'output' ? output + event.text.length : 0;
      if (event.type === 'turn.finished') isRecorded = event.id !== null;
      if (output <= OUTPUT_CHARACTERS) ifPossible(() => writer.append({ event }));
    },
    async save(record, state, workspace) {
      await store.objects.flush();
      const { changes, conflicts, elsewhere, commits } = workspace.pending();
      const now = { record: { ...record }, messages: record.messages.length, state: JSON.stringify(state), changes };
      const fields = Object.entries(record).filter(([key, value]) => value !== saved.record?.[key as keyof TurnRecord]);
      const step: SavedStep = {
        record: { ...Object.fromEntries(fields), messages: record.messages.slice(saved.messages) },
        state: now.state === saved.state ? undefined : state,
        changes: difference(saved.changes, changes),
        conflicts,
        elsewhere,
        commits,
      };
      writer.append({ step });
      saved = now;
    },
    stored: (stored) => writer.append({ stored }),
    // A journal that stays open is recovered once this process has ended.
    close: () => ifPossible(saved.record && !isRecorded ? writer.abandon : writer.close),
  };
}

function difference(from: Changeset, to: Changeset): SavedStep['changes'] {
  const differs = ([path, change]: [string, Change]): boolean => !sameChange(change, from.get(path));
  const dropped = [...from.keys()].filter((path) => !to.has(path));
  return [...[...to].filter(differs), ...dropped.map((path): [string, null] => [path, null])];
}

/** Hands back the lines that waited for a turn which was killed, or never opened. */
export function noticeUnread({ store, user }: Project, runId: string): void {
  for (const { text } of steeringOf(store, runId).close())
    user.notice(`A turn ended before the model got this line, so send it again: ${text}`);
}
