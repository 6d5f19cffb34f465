// What the review page shows and does: comments and findings, verdicts and their undoing, conflicts and the check.

export { CHOICES, type Choice } from '../render/conflict-choice.ts';
export type { ConflictHunk } from '../vfs/markers.ts';
export { type CheckStatus, rerunCheck } from './actions/review/check.ts';
export * from './actions/review/comments.ts';

export { settleConflict } from './actions/review/conflicts.ts';
export { type FileReview, fileReviewer } from './actions/review/file-review.ts';
export type { Origin } from './actions/review/origins.ts';
export * from './actions/review/overview.ts';
export { type Part, settleParts, type Verdict } from './actions/review/settle.ts';
export { markViewed, readReview, SEVERITIES } from './actions/review/stored.ts';
export { undoVerdict } from './actions/review/undo.ts';
