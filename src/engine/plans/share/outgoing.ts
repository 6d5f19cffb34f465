// Looks at what a push would publish, before anything is sent. A turn cannot be altered without changing its id, so
// what must not go stops the push.

import { either, hint, operation, option, PlankError } from '../../../errors.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { allowAdvice, describeSecret, filterFor } from '../../../vfs/secrets/filter.ts';
import { shortId } from '../history/names.ts';
import type { Place } from '../place.ts';
import { namePaths } from '../record.ts';
import { type Packed, readPacked } from './commits.ts';
import { encryptedAmong, encryptedIn } from './encrypted.ts';
import { revListOnStore } from './layout.ts';
import { changesOf, sortUserFiles } from './user-files.ts';

const SHARE_COMMITS = hint`share the work as commits with ${operation('export-branch')}`;
const START_AFRESH = either(SHARE_COMMITS, 'start a new plan');

/** A text that a push would send, and where it is. `oid` is set for a version of a file. */
interface Piece {
  text: string;
  where: string;
  oid?: string;
}

/** Refuses secrets and encrypted files in the turns that `remote` lacks, and asks about the user's unshared files. */
export async function checkOutgoing(
  place: Place,
  remote: string,
  { tips, there }: Record<'tips' | 'there', readonly string[]>,
): Promise<void> {
  const { store, root, user } = place;
  const unsent = new Set(await revListOnStore(store, '--objects', ...tips, '--not', ...there));
  if (unsent.size === 0) return;
  const turns: StoredTurn[] = [];
  for (const id of await revListOnStore(store, '--topo-order', '--reverse', ...tips))
    turns.push(await readTurn(store, id));
  const outgoing = turns.filter(({ id }) => unsent.has(id));
  const packed = await readPacked(place, outgoing, unsent);
  for (const { change } of packed.files) unsent.add(change.file?.oid ?? '');
  const pieces = [...(await piecesOf(place, outgoing, packed, unsent)), ...packed.commits];

  const changed = new Map([
    ...outgoing.flatMap(changesOf),
    ...packed.files.map(({ path, change }) => [path, change] as const),
  ]);
  const texts = pieces.map(({ text }) => text);
  const encrypted = new Set([...(await encryptedAmong(root, changed)), ...(await encryptedIn(root, texts))]);
  if (encrypted.size > 0) {
    const names = namePaths([...encrypted], 10);
    throw new PlankError('failed', `Nothing was sent. Git encrypts ${names}, and the plan holds the plain text.`, {
      next: START_AFRESH,
    });
  }
  const { committed, unshared } = await sortUserFiles(place, turns, packed, unsent);
  refuseSecrets(root, turns, pieces, committed);
  if (unshared.length === 0) return;
  const question = `The plan holds content of yours that is neither in git's history nor in the conversation, from ${namePaths(unshared, 20)}. Send it to ${remote}?`;
  if (await user.confirm(question, either(hint`pass ${option('yes')} to send it`, SHARE_COMMITS))) return;
  throw new PlankError('failed', 'Nothing was sent.', { next: START_AFRESH });
}

async function piecesOf(
  { store }: Place,
  turns: readonly StoredTurn[],
  packed: Packed,
  unsent: ReadonlySet<string>,
): Promise<Piece[]> {
  const pieces: Piece[] = [];
  const blobs = new Map<string, string>();
  for (const turn of turns) {
    const { id, record, state } = turn;
    pieces.push({ text: stringsIn([record, state]).join('\n'), where: `turn ${shortId(id)}` });
    for (const [name, oid] of Object.entries(state.documents)) blobs.set(oid, name);
    for (const [path, { base, file }] of changesOf(turn)) {
      for (const entry of [base, file]) if (entry) blobs.set(entry.oid, path);
    }
  }
  for (const { path, change } of packed.files) if (change.file) blobs.set(change.file.oid, path);
  for (const [oid, where] of blobs) {
    const bytes = unsent.has(oid) ? await store.blobs.read(oid) : undefined;
    if (bytes) pieces.push({ text: decodeFile(bytes)?.text ?? bytes.toString('latin1'), where, oid });
  }
  return pieces;
}

function stringsIn(data: unknown): string[] {
  if (typeof data === 'string') return [data];
  return typeof data === 'object' && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}

/** A secret that the project has committed is no news to those who can read its remote. */
function refuseSecrets(
  root: string,
  turns: readonly StoredTurn[],
  pieces: readonly Piece[],
  committed: ReadonlySet<string>,
): void {
  const filter = filterFor(root).refresh();
  const replies = turns.flatMap(({ record }) => record.messages.filter(({ role }) => role === 'assistant'));
  for (const text of stringsIn(replies)) filter.noteWritten(text);
  const inHistory = pieces.filter(({ oid }) => oid && committed.has(oid));
  const isCommitted = (value: string): boolean =>
    filter.holdersOf(value).length > 0 || inHistory.some(({ text }) => text.includes(value));
  for (const { text, where, oid } of pieces) {
    const secret = oid && committed.has(oid) ? undefined : filter.find(text).find(({ value }) => !isCommitted(value));
    if (!secret) continue;
    throw new PlankError('failed', `Nothing was sent. The plan holds ${describeSecret(secret)}, in ${where}.`, {
      next: [allowAdvice(secret), hint`Otherwise start a plan without it, with ${operation('new')}.`],
    });
  }
}
