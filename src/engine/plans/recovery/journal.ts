import type { State, TurnRecord } from '../../../store/format.ts';
import type { BranchName } from '../../../store/plans.ts';
import { type RunFile, readRun } from '../../../store/runs.ts';
import { Steering } from '../../../store/steering.ts';
import type { Change, Pending } from '../../../vfs/changeset.ts';
import type { TurnEvent, TurnFinished } from '../../base/events.ts';
import type { Project } from '../place.ts';

/** What a step added. `record` holds only the new messages; a change is `null` where it was dropped. */
export interface SavedStep extends Omit<Pending, 'changes'> {
  record: Partial<TurnRecord>;
  state?: State;
  changes: [string, Change | null][];
}

/** A journal starts with `run`. `stored` names the finished turn, just before its branch moves. */
export type JournalLine = { run: JournalStart } | { event: TurnEvent } | { step: SavedStep } | { stored: string };

export type JournalStart = BranchName & { parent: string; record: TurnRecord; ownsProcess?: boolean };

export interface Journal {
  start?: JournalStart;
  steps: SavedStep[];
  stored?: string;
  finished: TurnFinished[];
}

export function readJournal(run: RunFile): Journal {
  const lines = readRun<JournalLine>(run);
  return {
    start: lines.find((line) => 'run' in line)?.run,
    steps: lines.flatMap((line) => ('step' in line ? line.step : [])),
    stored: lines.findLast((line) => 'stored' in line)?.stored,
    finished: lines.flatMap((line) => ('event' in line && line.event.type === 'turn.finished' ? line.event : [])),
  };
}

/** Hands back the lines that waited for a turn which was killed, or never opened. */
export function noticeUnread({ store, user }: Project, runId: string): void {
  for (const { text } of new Steering(store, runId).close())
    user.notice(`A turn ended before the model got this line, so send it again: ${text}`);
}
