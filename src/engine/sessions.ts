// Plans as an editor's sessions, and what showing one needs.
export { createSessionPlan, findSessionPlan, sessionOf } from './plans/list.ts';
