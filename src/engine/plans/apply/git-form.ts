import { cleanerFor, type GitEntry, readBlobs, smudge } from '../../../git/objects.ts';
import type { OpenRepository } from '../../../git/repository.ts';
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

/** Reads these entries by one process, and gives the function that finds each one's version. A submodule has none. */
export async function readVersions(
  { top, env }: OpenRepository,
  entries: readonly (GitEntry | undefined)[],
): Promise<(entry: GitEntry | undefined) => Version | undefined> {
  const oids = entries.flatMap((entry) => (entry && entry.mode !== SUBMODULE ? entry.oid : []));
  const contents = await readBlobs(top, oids, env);
  return (entry) => {
    const bytes = entry && contents.get(entry.oid);
    return bytes && { bytes, mode: entry.mode as Mode };
  };
}

/** The changes as git would store them, after its filters and line-ending rules, so that they compare with its own. */
export async function inGitForm(
  repository: OpenRepository,
  blobs: Blobs,
  changes: Changeset,
  { head, index }: Record<'head' | 'index', Map<string, GitEntry>>,
): Promise<GitChange[]> {
  const { top, prefix, env } = repository;
  const paths = [...changes.keys()].map((path) => prefix + path);
  const entries = paths.flatMap((path) => [head.get(path), index.get(path)]);
  const [fromGit, clean] = await Promise.all([readVersions(repository, entries), cleanerFor(top, paths, env)]);
  const converted: GitChange[] = [];
  for (const [inProject, change] of sortedChanges(changes)) {
    const path = prefix + inProject;
    const inHead = fromGit(head.get(path));
    const filter: GitChange['filter'] = {
      smudge: async (version) => ({ ...version, bytes: await smudge(top, path, version.bytes, env) }),
      clean: async ({ mode, bytes }) => ({
        mode,
        bytes: mode === LINK ? bytes : await clean(path, bytes, inHead?.bytes),
      }),
    };
    const fromPlan = async (entry: Entry | undefined): Promise<Version | undefined> =>
      entry && filter.clean({ mode: entry.mode, bytes: await blobs.read(entry.oid) });
    const [base, file] = await Promise.all([fromPlan(change.base), fromPlan(change.file)]);
    converted.push({ path, base, file, inHead, staged: fromGit(index.get(path)), filter });
  }
  return converted;
}
