// What is pending: showing, applying, rejecting and unapplying it.

export { type Blobs, type Change, EXECUTABLE, FILE, LINK, listChanges, sortedChanges } from '../vfs/changeset.ts';
export { decodeFile } from '../vfs/file-text.ts';
export { describeChanges, diffStats, formatPatch } from '../vfs/patch.ts';
export { applyChanges } from './actions/operations.ts';
export * from './actions/review/changes.ts';
export type { CommitDiff } from './actions/review/commit-diffs.ts';
export { divideChanges, type Selection } from './actions/review/selection.ts';
export type { MessageOptions } from './plans/apply/message.ts';
export { rejectPending } from './plans/apply/reject.ts';
export { unapply } from './plans/apply/unapply.ts';
export { agentsBehind } from './plans/history/agents-behind.ts';
