import { join } from 'node:path';
import type { Workspace } from '../../vfs/workspace.ts';
import { loadRecord } from '../files.ts';
import { pendingId } from '../sync/contents.ts';

/** The pending changes that come from a stash that was not popped, or from a checkout that was not undone. */
export interface SetAside {
  warning: string;
  changes: (readonly [path: string, pending: string | undefined])[];
}

export const setAsideFile = (scratchDir: string): string => join(scratchDir, 'set-aside.json');

/** The warning that an earlier shell left, for as long as any of those changes is still pending as it was. */
export function earlierWarning(scratchDir: string, workspace: Workspace): string | undefined {
  const { warning, changes = [] } = loadRecord<SetAside>(setAsideFile(scratchDir)) ?? {};
  return changes.some(([path, pending]) => pending && pendingId(workspace, path) === pending) ? warning : undefined;
}
