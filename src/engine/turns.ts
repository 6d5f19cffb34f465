// Running a turn, in this process or in one of its own.
export { type Attempt, type AttemptsHost, runAttempts, type Tried } from './actions/attempts.ts';
export { debugging } from './actions/debug.ts';
export { startJob } from './actions/jobs/start.ts';
export { type EarlierPrompt, earlierPrompt, retryTurn, revisePrompt } from './actions/retry.ts';
export { type Purpose, prompted, type TurnOptions, type TurnRequest } from './agent/request.ts';
export { endingAfter, errorOf } from './base/endings.ts';
export { dropProposals, readWaiting, type Waiting } from './features/builds/waiting.ts';
export { messageWriter } from './features/commit-message.ts';
export { continuation, resolution } from './run/requests.ts';
export { runTurn } from './run/run.ts';
export { askAside, runAlone } from './run/unrecorded.ts';
