// The `.gitignore` files that have a change pending.
import { loadVersion } from '../../vfs/changeset.ts';
import type { Workspace } from '../../vfs/workspace.ts';

const isRuleFile = (path: string): boolean => path.endsWith('.gitignore');

export const hasPendingRules = ({ changes }: Workspace): boolean => [...changes.keys()].some(isRuleFile);

/** What each holds, which is nothing if it is deleted. */
export async function pendingRules({ changes, blobs }: Workspace): Promise<Map<string, Buffer | undefined>> {
  const rules = new Map<string, Buffer | undefined>();
  for (const [path, { file }] of changes)
    if (isRuleFile(path)) rules.set(path, (await loadVersion(blobs, file))?.bytes);
  return rules;
}
