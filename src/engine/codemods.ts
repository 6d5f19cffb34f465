// The workspace as Node's `fs`. It stands apart because it loads memfs.
export { editThroughFs } from './actions/workspace-fs.ts';
