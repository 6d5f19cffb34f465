// Choosing among a diff's hunks.
export { divideChanges, type Selection } from './actions/review/selection.ts';
