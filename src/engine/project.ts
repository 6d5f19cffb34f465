// A project, its plans and where a command acts. Every command loads this, so it must reach no model code.
export {
  agentOf,
  type ContextItem,
  isPrompt,
  type Prompt,
  type StoredTurn,
  type Task,
  withAgent,
} from '../store/format.ts';
export type { TurnLine } from '../store/outline.ts';
export { type BranchName, keepCurrent } from '../store/plans.ts';
export type { ChangeKind, Changeset } from '../vfs/changeset.ts';
export type { DiffSize, FileStat } from '../vfs/patch.ts';
export { jobOn, runningJobs } from './actions/jobs/list.ts';
export { steererOf } from './actions/jobs/steer.ts';
export * from './base/events.ts';
export { type ChildListener, talkToChild, talkToParent } from './base/ipc.ts';
export { turnNotifier } from './base/notify.ts';
export { createPlan, ensurePlace } from './plans/create.ts';
export { findTurn, findTurnAnywhere, isCount, logEntry, namesOf, readLog, shortId } from './plans/history/names.ts';
export { type PlanSummary, summarizeBranches, summarizePlans, switchPlan } from './plans/list.ts';
export {
  findPlace,
  type Invocation,
  noticeOtherPlan,
  type Place,
  type Project,
  readTip,
  requirePlace,
  tipId,
} from './plans/place.ts';
export { namePaths } from './plans/record.ts';
export { openProject } from './plans/recovery/open.ts';
export { readStatus, type Status } from './plans/status.ts';
export { reportUsage, type Spent, type UsageReport } from './plans/usage/spent.ts';
