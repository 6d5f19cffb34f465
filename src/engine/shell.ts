// Commands and edits by hand on the pending workspace.
export { bisect, lastLines, type Trial } from './actions/bisect.ts';
export { editPendingFile, execOnWorkspace, listWorkspace, recordShellOutput } from './actions/exec.ts';
export { type OpenFolder, withFolder } from './actions/open/open.ts';
export { preview } from './actions/preview.ts';
export { runProgram } from './actions/run-program.ts';
export { plainText } from './agent/shell/report.ts';
export { cleanScratch } from './plans/scratch.ts';
