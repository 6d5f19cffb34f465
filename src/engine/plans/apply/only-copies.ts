// Finds what turns took out of the project without naming it, and what would then exist only in the store.

import { join } from 'node:path';
import { parseJsonc } from '../../../config/jsonc.ts';
import { orUndefined } from '../../../errors.ts';
import { openRepository } from '../../../git/commit.ts';
import { projectHead } from '../../../git/head.ts';
import { treeEntries } from '../../../git/objects.ts';
import type { OpenRepository } from '../../../git/repository.ts';
import { historyHolds } from '../../../git/run.ts';
import type { ToolCall } from '../../../models/types.ts';
import { agentOf, type StoredTurn, type TurnRecord } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import {
  type Blobs,
  type Changeset,
  changesIn,
  filterChanges,
  loadVersion,
  sameEntry,
  type Version,
} from '../../../vfs/changeset.ts';
import { projectPath } from '../../../vfs/disk.ts';
import { isDropped, linesOf, linesOfAll } from '../../../vfs/dropped.ts';
import { parsePatch, patchIn } from '../../../vfs/edit/patch-format.ts';
import type { Place } from '../place.ts';
import { byRepository } from './committed.ts';
import { type GitChange, inGitForm } from './git-form.ts';

/** The tools behind which a command may run. */
const RUNS_COMMANDS = ['bash', 'agent'];
const FILE_TOOLS = ['write', 'edit', 'remove', 'move'];

/** The paths where these changes drop content that is in neither git's history nor the result. */
export async function findOnlyCopies(place: Place, tip: StoredTurn, all: Changeset): Promise<string[]> {
  const { blobs } = place.store;
  const suspects = await changedUnnamed(place, tip, all);
  const results = new Set([...all.values()].flatMap(({ file }) => file?.oid ?? []));
  const gone = filterChanges(suspects, (path) => !results.has(suspects.get(path)?.base?.oid ?? ''));
  let resultLines: Set<string> | undefined;
  const lost: string[] = [];
  for (const [directory, changes] of byRepository(place.root, gone)) {
    const dir = join(place.root, directory);
    const repository = (await projectHead(dir)) && (await openRepository(dir).catch(() => undefined));
    for (const { path, base, file, inHead } of await besideHead(repository, blobs, changes)) {
      // Outside git every edit by a command would count, so only deletions do.
      if (!base?.bytes.length || inHead?.bytes.equals(base.bytes) || (file && !repository)) continue;
      resultLines ??= await linesOfAll(blobs, results);
      const isGone = isDropped({ before: base.bytes, after: file?.bytes, known: linesOf(inHead?.bytes) }, resultLines);
      if (isGone && !(repository && (await historyHolds(dir, base.bytes, '--no-filters', ['--all']))))
        lost.push(join(directory, path));
    }
  }
  return lost.sort();
}

/** The changes to existing files that some turn made with a command, or by removing a directory. */
async function changedUnnamed({ root, store }: Place, tip: StoredTurn, changes: Changeset): Promise<Changeset> {
  const open = new Set([...changes].flatMap(([path, { base }]) => (base ? path : [])));
  const found = new Set<string>();
  for (let turn = tip; turn.parent && open.size > 0; ) {
    const parent = await readTurn(store, turn.parent);
    const { named, ranCommand, removed } = toolUse(root, turn.record);
    const unnamed = new Set(turn.record.unnamed);
    for (const path of open) {
      const [before, after] = [parent.changes.get(path), turn.changes.get(path)];
      const isChanged = after && !(before && sameEntry(before.file, after.file));
      const isSuspect = isChanged && (ranCommand || (removed && !after.file));
      const naming = isSuspect && named.get(path);
      if (isSuspect && !(naming && isWorkOf(naming, await loadVersion(store.blobs, after.file)))) found.add(path);
      if (unnamed.has(path)) found.add(path);
      if (!before) open.delete(path);
    }
    turn = parent;
  }
  return changesIn(changes, found);
}

/** The last file tool that named a file: the text that it wrote, if any, and whether a command ran after it. */
interface Naming {
  text?: string;
  isFollowed: boolean;
}

interface ToolUse {
  named: Map<string, Naming>;
  ranCommand: boolean;
  removed: boolean;
}

/** A later command, such as `git checkout`, may have put something else in the place of what the tool wrote. */
function isWorkOf(naming: Naming, result: Version | undefined): boolean {
  if ((naming.text === undefined) !== !result) return false;
  if (!result || !naming.isFollowed) return true;
  const [written, lines] = [linesOf(Buffer.from(naming.text ?? '')), linesOf(result.bytes)];
  return written.length > 0 && lines.join('\n').includes(written.join('\n'));
}

function toolUse(root: string, { kind, messages, model }: TurnRecord): ToolUse {
  const done = new Set(
    messages.flatMap((message) => (message.role === 'tool' && !message.failed ? message.callId : [])),
  );
  const calls = messages.flatMap((message) =>
    message.role === 'assistant' ? message.calls.flatMap(withoutPatch) : [],
  );
  const lastCommand = calls.findLastIndex(({ name }) => RUNS_COMMANDS.includes(name));
  const named = new Map<string, Naming>();
  for (const [at, { id, name, arguments: json }] of calls.entries()) {
    if (!done.has(id) || !FILE_TOOLS.includes(name)) continue;
    const { path, from = path, content, new: text = content } = parseJsonc(json).value || {};
    const own = typeof from === 'string' && projectPath(root, from);
    if (own) named.set(own, { text: typeof text === 'string' ? text : undefined, isFollowed: at < lastCommand });
  }
  const ranCommand = lastCommand >= 0 || kind === 'subagent' || agentOf({ model }) !== undefined;
  return { named, ranCommand, removed: calls.some(({ name }) => name === 'remove') };
}

/** A patch as the calls that it stands for, as far as they name a file and the text that was written there. */
function withoutPatch(call: ToolCall): ToolCall[] {
  const found = patchIn(call.name, parseJsonc(call.arguments).value || {});
  if (!found) return [call];
  const calls = (orUndefined(() => parsePatch(found)) ?? []).map((file): ToolCall => {
    const edited = file.kind === 'update' && !file.moveTo ? file.hunks.at(-1)?.new.join('\n') : undefined;
    const content = file.kind === 'add' ? file.content : edited;
    return { ...call, name: 'write', arguments: JSON.stringify({ path: file.path, content }) };
  });
  return found.rest ? [...calls, call] : calls;
}

type Sides = Omit<GitChange, 'filter'>;

async function besideHead(repository: OpenRepository | undefined, blobs: Blobs, changes: Changeset): Promise<Sides[]> {
  if (repository) {
    const head = await treeEntries(repository.top, repository.head);
    const sides = await inGitForm(repository, blobs, changes, { head, index: head });
    return sides.map((side) => ({ ...side, path: side.path.slice(repository.prefix.length) }));
  }
  const sides: Sides[] = [];
  for (const [path, { base, file }] of changes)
    sides.push({ path, base: await loadVersion(blobs, base), file: await loadVersion(blobs, file) });
  return sides;
}
