// The library. All that it exports keeps working from release to release; docs/scripting.md describes it.
export type { TurnEvent, TurnFinished } from '../engine/project.ts';
export { type ErrorKind, PlankError } from '../errors.ts';
export { openProject } from './project.ts';
export type * from './types.ts';
