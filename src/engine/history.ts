// Reading a plan's history, and moving through it.
export { callSubject } from './agent/tools/call.ts';
export { blameFile } from './plans/history/blame.ts';
export * from './plans/history/checkpoints.ts';
export { type Combined, mergeBranch, pickTurn } from './plans/history/combine.ts';
export { inspectTurn } from './plans/history/compare.ts';
export { type Exchange, readConversation, readExchanges } from './plans/history/conversation.ts';
export { archivePlan, deleteBranch, deletePlan, namedPlan, renamePlan, unarchivePlan } from './plans/history/manage.ts';
export { type Moved, noticeDeferred } from './plans/history/move.ts';
export { redo } from './plans/history/redo.ts';
export { branchAt, checkout, clone, fork, goTo, type RevertOptions, rewind, undo } from './plans/history/travel.ts';
export { type BranchFacts, branchFacts, planTree, type TreeRow } from './plans/history/tree.ts';
