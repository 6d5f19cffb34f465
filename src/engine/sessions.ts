// Plans as an editor's sessions, and what showing one needs.

export { currentSession, ownSession } from '../store/sessions.ts';
export { createSessionPlan, findSessionPlan, sessionOf } from './plans/list.ts';
