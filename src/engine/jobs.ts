// Work that is under way: the overview of plans, and listing, following and stopping turns.
export { currentJobs, findJob, type Job, jobData, latestJob, listJobs, noteReported } from './actions/jobs/list.ts';
export { relayQuestion } from './actions/jobs/question.ts';
export { type SentLine, steerJob, trySteering } from './actions/jobs/steer.ts';
export { awaitJob, followJob, runningJob, stopJob } from './actions/jobs/watch.ts';
export { overviewPlans, type PlanOverview } from './actions/overview/overview.ts';
export { type Match, searchPlan } from './actions/overview/search.ts';
export { attentionCodes } from './base/notify.ts';
export { countDone } from './features/tasks/task-list.ts';
export { runningTurn } from './plans/recovery/recover.ts';
