import { pathRules } from '../../../config/permissions/paths.ts';
import { loadPermissions } from '../../../config/permissions/rules.ts';
import { PlankError } from '../../../errors.ts';
import { withinProject } from '../../../vfs/paths.ts';
import { permitEdits, refusal } from './permissions.ts';
import type { ToolContext } from './tool.ts';

/** The part of a tool's context that finding and showing files needs. */
export type FileContext = Pick<ToolContext, 'workspace' | 'hidden'> & Partial<Pick<ToolContext, 'signal'>>;

/** Like `reach`, for a file that a tool is about to change. */
export async function reachToEdit(context: ToolContext, given: string): Promise<string> {
  const path = await reach(context, given, 'write');
  refuseDenied(context.workspace.root, [path], given);
  await permitEdits(context, [...new Set([withinProject(context.workspace.root, given) ?? path, path])]);
  return path;
}

/** The project path behind one that the model gave. It is refused if it lies outside, or is hidden under either name. */
export async function reach(
  { workspace, hidden }: FileContext,
  given: string,
  purpose: 'read' | 'write',
  options?: { keepLast: boolean },
): Promise<string> {
  const path = await workspace.resolve(given, options);
  if (path === undefined) throw new PlankError('failed', `${purpose} path escapes workspace: ${given}`);
  const suffix = workspace.kind(path) === 'directory' ? '/' : '';
  const names = [withinProject(workspace.root, given), path].flatMap((name) => (name ? name + suffix : []));
  if (purpose === 'read' || names.some(hidden)) refuseDenied(workspace.root, names, given);
  if (names.some(hidden)) {
    throw new PlankError('failed', `${given} is hidden from you, by .plankignore or as a .env file.`);
  }
  return path;
}

/** A rule for the whole `Read` tool is left to that tool's calls, since it forbids no other tool. */
function refuseDenied(root: string, paths: readonly string[], given: string): void {
  const rules = loadPermissions(root).rules.filter(({ effect, specifier }) => effect === 'deny' && specifier);
  const rule = paths.map(pathRules(root, 'Read', rules)).find(Boolean);
  if (rule) throw refusal(rule, given);
}

export function missing(given: string): PlankError {
  return new PlankError('failed', `${given} does not exist.`, { next: 'Use list to see what does.' });
}
