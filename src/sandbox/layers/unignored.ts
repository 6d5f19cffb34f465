// Output that a changed `.gitignore` no longer covers is source, and would be missing from the project after an apply.
import { LIMITS } from '../../config/limits.ts';
import { decodeUserText, grouped } from '../../config/text.ts';
import { describeError, PlankError } from '../../errors.ts';
import { findExcludes } from '../../git/excludes.ts';
import { changeKind, sameEntry } from '../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { isSafePath } from '../../vfs/paths.ts';
import type { IgnoredOutput, Workspace } from '../../vfs/workspace.ts';
import { ifReadable } from '../files.ts';
import { listed } from '../notes.ts';
import type { Effects } from '../options.ts';
import type { Sandbox } from '../sandbox.ts';
import { entryOf } from '../sync/collect.ts';
import { ignoreParser, ignoreRules } from '../sync/ignored.ts';
import { pendingRules } from '../sync/rule-files.ts';
import { sandboxOutput, scratchOutput } from './ignored-output.ts';
import { outermost, Scratch } from './scratch.ts';

/**
 * Makes pending what is no longer ignored, from a living sandbox or else from the scratch layer in `dir`, which then
 * loses it. `taken` remembers those files, so that one that is deleted afterwards does not come back.
 */
export async function keepUnignored(
  workspace: Workspace,
  living: Sandbox | undefined,
  dir: string,
  taken: Set<string>,
): Promise<Effects> {
  const { root, changes } = workspace;
  const effects: Effects = { written: [], kept: false, scratch: [], notes: [] };
  const scratch = new Scratch(dir, root);
  const roots = outermost(living ? [...living.scratchRoots, ...living.contents.outputs] : scratch.roots.keys());
  if (roots.length === 0) return effects;
  const output = living ? sandboxOutput(living) : scratchOutput(dir, root);
  const rules = [...scratch.ignore, ...(living?.contents.ignore ?? [])];
  const { files, whole } = await findUnignored(workspace, output, roots, rules);

  const fresh = files.filter((path) => !changes.has(path) && !taken.has(path));
  if (changes.size + fresh.length > LIMITS.changedFiles) {
    const count = grouped(fresh.length);
    effects.notes.push(`Not kept: ${count} files are no longer ignored, which is more than can be pending at once.`);
    return effects;
  }
  const failed = new Set<string>();
  for (const path of fresh) {
    try {
      const [own, version] = [readFromDisk(root, path), output.read(path, LIMITS.changedFileBytes)];
      const change = { base: entryOf(own), file: entryOf(version) };
      if (!version || sameEntry(change.base, change.file)) continue;
      await workspace.replace(path, own, version);
      effects.written.push({ path, change: changeKind(change) });
      taken.add(path);
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      effects.notes.push(`Not kept: ${describeError(error)}`);
      failed.add(path);
    }
  }
  if (!living && files.length > 0) {
    scratch.giveWay();
    scratch.discard([...(failed.size > 0 ? [] : whole), ...files.filter((path) => !failed.has(path))]);
    scratch.settle([...scratch.roots.keys()]);
    scratch.save();
  }
  if (effects.written.length > 0)
    effects.notes.push(`No longer ignored, and so pending: ${listed(effects.written.map(({ path }) => path))}.`);
  return { ...effects, kept: effects.written.length > 0 };
}

/** The files under `roots` that no rule ignores, and the directories that hold such files and no others. */
async function findUnignored(
  workspace: Workspace,
  output: IgnoredOutput,
  roots: readonly string[],
  rules: readonly string[],
): Promise<{ files: string[]; whole: string[] }> {
  const { root } = workspace;
  const pending = await pendingRules(workspace);
  const read = (path: string): Buffer | undefined => {
    if (pending.has(path)) return pending.get(path);
    if (output.covers(path)) return output.stat(path)?.isFile() ? output.read(path, Infinity)?.bytes : undefined;
    return statOnDisk(root, path)?.isFile() ? ifReadable(() => readFromDisk(root, path))?.bytes : undefined;
  };
  const excludes = { ...(await findExcludes(root)), rules };
  const ignored = ignoreRules(excludes, ignoreParser(), (path) => decodeUserText(read(path) ?? Buffer.alloc(0)));
  const isHidden = hiddenRules(root);
  const [files, whole]: [string[], string[]] = [[], []];
  const visit = (path: string): boolean => {
    const stat = output.covers(path) ? output.stat(path) : undefined;
    if (!stat || !isSafePath(path) || ignored(path, stat.isDirectory())) return false;
    if (isHidden(stat.isDirectory() ? `${path}/` : path)) return false;
    if (stat.isFile() || stat.isSymbolicLink()) files.push(path);
    if (!stat.isDirectory()) return true;
    const before = files.length;
    const isWhole = !output
      .list(path)
      .map(({ name }) => visit(`${path}/${name}`))
      .includes(false);
    if (isWhole && files.length > before) whole.push(path);
    return isWhole;
  };
  for (const path of roots) visit(path);
  return { files, whole };
}
