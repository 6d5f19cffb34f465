// A turn stores the user's version of each file that it changes, whether or not the model or git has ever seen it.

import { join } from 'node:path';
import { LIMITS } from '../../../config/limits.ts';
import { orUndefined, parseJson } from '../../../errors.ts';
import { historyHolds, runGit, splitRecords } from '../../../git/run.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { blobId, type Change } from '../../../vfs/changeset.ts';
import { readFromDisk } from '../../../vfs/disk.ts';
import { linesOf } from '../../../vfs/dropped.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { byRepository } from '../apply/committed.ts';
import type { Place } from '../place.ts';
import type { Packed } from './commits.ts';

/** A stash is no part of the history: it is as private as the working file. */
const HISTORY = ['HEAD', '--branches', '--tags', '--remotes'];

/** A version of a file that came from the project, and not from the plan. */
interface UserFile {
  path: string;
  oid: string;
  /** The project's commit when the plan took it. */
  commit?: string;
  /** The plan's own latest version before it, which may have been applied and then edited. */
  planned?: string;
}

/**
 * Sorts the user's versions among the `unsent` objects of these turns, which come oldest first. `committed` are the blobs
 * that git's history holds. `unshared` are the paths of those with a line that is in neither git nor the conversation.
 */
export async function sortUserFiles(
  { root, store }: Place,
  turns: readonly StoredTurn[],
  packed: Packed,
  unsent: ReadonlySet<string>,
): Promise<{ committed: Set<string>; unshared: string[] }> {
  const { taken, made } = versionsIn(turns);
  // A commit may have taken in the user's uncommitted files, which no turn has changed.
  const latest = new Map([...made].map(([oid, path]) => [path, oid]));
  const inCommits = packed.files.flatMap(({ path, change: { file }, commit }) =>
    file && !made.has(file.oid) ? { path, oid: file.oid, commit, planned: latest.get(path) } : [],
  );
  const files = [...taken, ...inCommits, ...(await copiedFiles(root, made))].filter(({ oid }) => unsent.has(oid));
  const committed = await atTheirCommits(root, files);
  const unshared = new Set<string>();
  let said: ((line: string) => boolean) | undefined;
  for (const file of files.filter(({ oid }) => !committed.has(oid))) {
    const bytes = await store.blobs.read(file.oid);
    const repository = repositoryOf(root, file.path);
    said ??= linesSaid(turns);
    const planned = file.planned ? await store.blobs.read(file.planned) : undefined;
    const known = new Set([...linesOf(planned), ...(await committedLines(repository, file.commit))]);
    const isShared = decodeFile(bytes) && linesOf(bytes).every((line) => known.has(line) || said?.(line));
    if (isShared) continue;
    if (await historyHolds(repository.dir, bytes, `--path=${repository.path}`, HISTORY)) committed.add(file.oid);
    else unshared.add(file.path);
  }
  return { committed, unshared: [...unshared].sort() };
}

/** Every version of a file that a turn stores. */
export function changesOf({ changes, applied = new Map(), conflicts }: StoredTurn): [string, Change][] {
  const sides = conflicts.flatMap(({ path, sides = [] }) => sides.map((side): [string, Change] => [path, side]));
  return [...sides, ...changes, ...applied];
}

/** The versions that the plan took from the project, and the blobs that it made, each with its path. */
function versionsIn(turns: readonly StoredTurn[]): { taken: UserFile[]; made: Map<string, string> } {
  const taken = new Map<string, UserFile>();
  const made = new Map<string, string>();
  const latest = new Map<string, string>();
  for (const turn of turns) {
    const all = changesOf(turn);
    for (const [path, { base }] of all) {
      if (!base || made.has(base.oid) || taken.has(base.oid)) continue;
      taken.set(base.oid, { path, oid: base.oid, commit: turn.record.head?.commit, planned: latest.get(path) });
    }
    for (const [path, { file }] of all) {
      if (file && !taken.has(file.oid)) made.set(file.oid, path);
      if (file) latest.set(path, file.oid);
    }
  }
  return { taken: [...taken.values()], made };
}

/** The user's uncommitted files that a command has copied to another path. */
async function copiedFiles(root: string, made: ReadonlyMap<string, string>): Promise<UserFile[]> {
  if (made.size === 0) return [];
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--others', '--modified', '--exclude-standard'];
  const ownPaths = new Set(made.values());
  return splitRecords((await runGit(root, args)).stdout).flatMap((path) => {
    const version = ownPaths.has(path)
      ? undefined
      : orUndefined(() => readFromDisk(root, path, LIMITS.changedFileBytes));
    const oid = version && blobId(version.bytes);
    return oid && made.has(oid) ? { path, oid } : [];
  });
}

/** The blobs that are exactly what their commit holds. That is nearly all of them, and one process tells. */
async function atTheirCommits(root: string, files: readonly UserFile[]): Promise<Set<string>> {
  const asked = files.filter(({ path }) => !path.includes('\n'));
  const input = asked.map(({ path, commit = 'HEAD' }) => `${commit}:./${path}\n`).join('');
  const { stdout } = await runGit(root, ['cat-file', '--batch-check=%(objectname)'], { input });
  const found = stdout.toString().split('\n');
  return new Set(asked.flatMap(({ oid }, index) => (found[index] === oid ? oid : [])));
}

interface InRepository {
  dir: string;
  path: string;
}

function repositoryOf(root: string, path: string): InRepository {
  const [directory = ''] = byRepository(root, new Map([[path, {}]])).keys();
  return { dir: join(root, directory), path: directory ? path.slice(directory.length + 1) : path };
}

async function committedLines({ dir, path }: InRepository, commit = 'HEAD'): Promise<string[]> {
  const shown = [...new Set([commit, 'HEAD'])].map((at) => runGit(dir, ['cat-file', 'blob', `${at}:./${path}`]));
  return (await Promise.all(shown)).flatMap(({ stdout }) => linesOf(stdout));
}

/** Tells whether the conversation holds a line, which a tool may have printed after a number or a path. */
function linesSaid(turns: readonly StoredTurn[]): (line: string) => boolean {
  const texts = turns.flatMap(({ record }) =>
    record.messages.flatMap((message) => [
      message.content,
      ...(message.role === 'assistant' ? message.calls : []).flatMap((call) =>
        Object.values(parseJson<object>(call.arguments) ?? {}).map(String),
      ),
    ]),
  );
  const whole = texts.join('\n');
  const lines = new Set(linesOf(Buffer.from(whole)));
  return (line) => lines.has(line) || whole.includes(line);
}
