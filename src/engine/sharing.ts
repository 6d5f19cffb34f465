// Taking a plan elsewhere: push, pull and export.

export { exportBranch } from './actions/export-branch.ts';
export { exportTranscript, FORMATS, type Format } from './actions/export-transcript.ts';
export type { Arrival } from './plans/share/arrive.ts';
export { type Pulled, pull } from './plans/share/pull.ts';
export { type Carried, push } from './plans/share/push.ts';
