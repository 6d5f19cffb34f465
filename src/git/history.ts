import { PlankError } from '../errors.ts';
import { type GitEntry, readBlobs } from './objects.ts';
import type { OpenRepository } from './repository.ts';
import { git, runGit, splitRecords } from './run.ts';

/** The commits that only give a merge its base are never kept. */
const NOBODY = 'Plank <plank@localhost> 0 +0000';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** As git stores them: a name, an address and a time. */
  author: string;
  committer: string;
  message: string;
  subject: string;
  isSigned: boolean;
  bytes: Buffer;
}

/** A file that differs between two trees. Its path starts at the repository's top. */
export interface TreeChange {
  path: string;
  before?: GitEntry;
  after?: GitEntry;
}

export function gitIn({ top, env }: OpenRepository, args: readonly string[], input?: string | Buffer): Promise<string> {
  return git(top, args, { env, input });
}

export async function revList(repository: OpenRepository, ...args: (string | undefined)[]): Promise<string[]> {
  const listing = await gitIn(repository, ['rev-list', ...args.filter((arg) => arg !== undefined), '--']);
  return listing.split('\n').filter(Boolean);
}

/** A branch with no commit yet comes before every commit. */
export async function isAncestor({ top, env }: OpenRepository, older?: string, newer?: string): Promise<boolean> {
  if (older === undefined || older === newer) return true;
  return newer !== undefined && (await runGit(top, ['merge-base', '--is-ancestor', older, newer], { env })).code === 0;
}

export async function readCommits({ top, env }: OpenRepository, ids: readonly string[]): Promise<Commit[]> {
  return [...(await readBlobs(top, ids, env))].map(([id, bytes]) => {
    const text = bytes.toString();
    const end = text.includes('\n\n') ? text.indexOf('\n\n') : text.length;
    const headers = text.slice(0, end).split('\n');
    const fields = (name: string): string[] =>
      headers.flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
    const [[tree = ''], [author = ''], [committer = '']] = [fields('tree'), fields('author'), fields('committer')];
    const message = text.slice(end + 2);
    const isSigned = headers.some((line) => line.startsWith('gpgsig'));
    const subject = message.split('\n', 1)[0] ?? '';
    return { id, tree, parents: fields('parent'), author, committer, message, subject, isSigned, bytes };
  });
}

/** The commits that `git rev-list` gives for these arguments. */
export async function listCommits(repository: OpenRepository, ...args: (string | undefined)[]): Promise<Commit[]> {
  return readCommits(repository, await revList(repository, ...args));
}

export function treeOf(repository: OpenRepository, commit: string | undefined): Promise<string> {
  return gitIn(repository, commit ? ['rev-parse', `${commit}^{tree}`] : ['hash-object', '-t', 'tree', '--stdin'], '');
}

/** Compares two trees or commits. An absent one is empty. */
export async function diffTrees(repository: OpenRepository, from?: string, to?: string): Promise<TreeChange[]> {
  const ends = await Promise.all([from, to].map((id) => id ?? treeOf(repository, undefined)));
  const options = ['-r', '-z', '--no-renames', '--no-abbrev', '--ignore-submodules=none'];
  const records = splitRecords(await gitIn(repository, ['diff-tree', ...options, ...ends, '--']));
  const entry = (mode = '', oid = ''): GitEntry | undefined => (/^0+$/.test(mode) ? undefined : { mode, oid });
  return records.flatMap((record, at) => {
    if (at % 2 === 1) return [];
    const [oldMode, newMode, oldId, newId] = record.slice(1).split(' ');
    return { path: records[at + 1] ?? '', before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

function writeCommit(
  repository: OpenRepository,
  tree: string,
  parents: readonly string[],
  rest: Buffer,
): Promise<string> {
  const start = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ''].join('\n');
  return gitIn(repository, ['hash-object', '-t', 'commit', '-w', '--stdin'], Buffer.concat([Buffer.from(start), rest]));
}

/** A copy of a commit with the same people and times, and without a signature, which would no longer hold. */
export function copyCommit(
  repository: OpenRepository,
  commit: Commit,
  { tree = commit.tree, parents = commit.parents }: Partial<Pick<Commit, 'tree' | 'parents'>>,
): Promise<string> {
  const text = commit.bytes.toString('latin1');
  const end = text.includes('\n\n') ? text.indexOf('\n\n') + 1 : text.length;
  const headers = text.slice(0, end).replace(/^(tree|parent|gpgsig\S*) [^\n]*\n( [^\n]*\n)*/gm, '');
  return writeCommit(repository, tree, parents, Buffer.from(headers + text.slice(end), 'latin1'));
}

/** Makes a commit as the user, signed if their git signs commits. `author` is someone else's line, as git stores it. */
export async function commitTree(
  repository: OpenRepository,
  { tree, parents, message, author }: Pick<Commit, 'tree' | 'parents' | 'message'> & { author?: string },
  signs?: boolean,
): Promise<string> {
  const [, name, email, date] = /^(.*?) ?<(.*)> (\d+ \S+)$/.exec(author ?? '') ?? [];
  const as = date ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` } : {};
  const options = [
    ...parents.flatMap((id) => ['-p', id]),
    ...((signs ?? (await signsCommits(repository))) ? ['-S'] : []),
  ];
  return gitIn({ ...repository, env: { ...repository.env, ...as } }, ['commit-tree', tree, ...options], message);
}

export async function signsCommits(repository: OpenRepository): Promise<boolean> {
  return (await gitIn(repository, ['config', '--type=bool', '--default=false', 'commit.gpgSign'])) === 'true';
}

export interface MergedTree {
  /** It holds markers where there are conflicts. */
  tree: string;
  conflicts: string[];
}

export async function mergeCommits({ top, env }: OpenRepository, ours: string, theirs: string): Promise<MergedTree> {
  const options = ['--write-tree', '--name-only', '--no-messages', '-z', '--allow-unrelated-histories'];
  const { code, stdout, stderr } = await runGit(top, ['merge-tree', ...options, ours, theirs], { env });
  const [tree, ...conflicts] = splitRecords(stdout);
  if (code > 1 || !tree)
    throw new PlankError('failed', `git merge-tree failed: ${stderr.trim()}\n`, {
      next: 'This needs git 2.38 or later.',
    });
  return { tree, conflicts: code === 1 && conflicts.length === 0 ? ['a directory'] : conflicts };
}

/** Merges the change from `from` to `to` into `onto`, as a cherry-pick does. */
export async function pickOnto(
  repository: OpenRepository,
  from?: string,
  to?: string,
  onto?: string,
): Promise<MergedTree> {
  const rest = Buffer.from(`author ${NOBODY}\ncommitter ${NOBODY}\n\n`);
  const standIn = async (commit: string | undefined, ...parents: string[]): Promise<string> =>
    writeCommit(repository, await treeOf(repository, commit), parents, rest);
  const base = await standIn(from);
  const [ours, theirs] = await Promise.all([standIn(onto, base), standIn(to, base)]);
  return mergeCommits(repository, ours, theirs);
}

/**
 * Replays a line of commits, oldest first, in place of the first one's parent. A merge keeps its other parents, and a
 * commit whose changes are there already is left out. The same input always gives the same ids.
 */
export async function replay(
  repository: OpenRepository,
  line: readonly Commit[],
  onto: string,
): Promise<{ tip: string } | { conflicts: string[] }> {
  let tip = onto;
  for (const commit of line) {
    const [parent, ...merged] = commit.parents;
    const { tree, conflicts } = await pickOnto(repository, parent, commit.id, tip);
    if (conflicts.length > 0) return { conflicts };
    const others: string[] = [];
    for (const other of merged) if (!(await isAncestor(repository, other, tip))) others.push(other);
    const isEmptied =
      others.length === 0 &&
      tree === (await treeOf(repository, tip)) &&
      commit.tree !== (await treeOf(repository, parent));
    if (!isEmptied) tip = await copyCommit(repository, commit, { tree, parents: [tip, ...others] });
  }
  return { tip };
}
