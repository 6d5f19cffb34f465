import type { Repository } from '../../../git/commit.ts';
import { cleanerFor, type GitEntry, readBlobs, smudge } from '../../../git/objects.ts';
import {
  type Blobs,
  type Changeset,
  type Entry,
  LINK,
  type Mode,
  sortedChanges,
  type Version,
} from '../../../vfs/changeset.ts';

export const SUBMODULE = '160000';

/** A change beside git's own versions of its file. `path` starts at the repository's top. */
export interface GitChange {
  path: string;
  base?: Version;
  file?: Version;
  inHead?: Version;
  staged?: Version;
  /** Turns a version that git stores into a working file's, and back. */
  filter: Record<'smudge' | 'clean', (version: Version) => Promise<Version>>;
}

/** The changes as git would store them, after its filters and line-ending rules, so that they compare with its own. */
export async function inGitForm(
  { top, prefix, env }: Repository,
  blobs: Blobs,
  changes: Changeset,
  { head, index }: Record<'head' | 'index', Map<string, GitEntry>>,
): Promise<GitChange[]> {
  const paths = [...changes.keys()].map((path) => prefix + path);
  const oids = paths
    .flatMap((path) => [head.get(path), index.get(path)])
    .flatMap((entry) => (entry && entry.mode !== SUBMODULE ? [entry.oid] : []));
  const [contents, clean] = await Promise.all([readBlobs(top, oids, env), cleanerFor(top, paths, env)]);
  const fromGit = (entry: GitEntry | undefined): Version | undefined => {
    const bytes = entry && contents.get(entry.oid);
    return bytes && { bytes, mode: entry.mode as Mode };
  };

  const converted: GitChange[] = [];
  for (const [inProject, change] of sortedChanges(changes)) {
    const path = prefix + inProject;
    const inHead = fromGit(head.get(path));
    const fromPlan = async (entry: Entry | undefined): Promise<Version | undefined> => {
      if (!entry) return undefined;
      const bytes = await blobs.read(entry.oid);
      return { mode: entry.mode, bytes: entry.mode === LINK ? bytes : await clean(path, bytes, inHead?.bytes) };
    };
    const [base, file] = await Promise.all([fromPlan(change.base), fromPlan(change.file)]);
    const filter: GitChange['filter'] = {
      smudge: async (version) => ({ ...version, bytes: await smudge(top, path, version.bytes, env) }),
      clean: async (version) => ({ ...version, bytes: await clean(path, version.bytes, inHead?.bytes) }),
    };
    converted.push({ path, base, file, inHead, staged: fromGit(index.get(path)), filter });
  }
  return converted;
}
