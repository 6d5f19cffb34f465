// Plans as an editor's sessions, and what showing one needs.
export { PLAN_QUESTION } from './features/plan-mode.ts';
export { createSessionPlan, findSessionPlan, sessionOf } from './plans/list.ts';
