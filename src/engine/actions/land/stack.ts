// Lays one plan on the project and on the plans before it.
import { text as readAll } from 'node:stream/consumers';
import { askedInPerson } from '../../../config/user.ts';
import { either, explain, type Hint, hint, option, PlankError } from '../../../errors.ts';
import { readTurn } from '../../../store/turns.ts';
import {
  AGAINST_PROJECT,
  type Blobs,
  type Changeset,
  filterChanges,
  LINK,
  loadVersion,
  sameEntry,
  type Version,
} from '../../../vfs/changeset.ts';
import { decodeFile, encodeFile } from '../../../vfs/file-text.ts';
import { between, type Laying } from '../../../vfs/lay-over.ts';
import { mergeInto } from '../../../vfs/merge-into.ts';
import { formatPatch } from '../../../vfs/patch.ts';
import { ancestors } from '../../../vfs/paths.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import type { WorkspaceRun } from '../../agent/shell/run.ts';
import { checkCanCommit } from '../../plans/apply/commit.ts';
import { latestApplies, requireReadable, type Share } from '../../plans/apply/together.ts';
import { readLog } from '../../plans/history/names.ts';
import { namePaths } from '../../plans/record.ts';
import { type Check, checksOf, type Entry, type Left } from './entries.ts';
import { changesManifest, isLockfile, regenerate } from './lockfiles.ts';

export interface Step extends Entry, Share {
  /** What it and the steps before it change in the project. */
  combined: Changeset;
  /** The files whose lines conflicted, and that Plank has merged, and the plans on the other side. */
  merged: string[];
  rivals: string[];
  regenerated: string[];
}

/** What holds for every combination of plans. */
export interface Stacking {
  run: WorkspaceRun;
  /** Checks that every combination must pass. */
  common: Check[];
}

export async function stackOn(below: readonly Step[], entry: Entry, { run, common }: Stacking): Promise<Step | Left> {
  const { name, place, draft } = entry;
  const { blobs } = place.store;
  const before: Changeset = below.at(-1)?.combined ?? new Map();
  const workspace = new Workspace(place.root, blobs, before);
  const incoming = { changes: draft.workspace.pendingHere(), conflicts: draft.workspace.pending().conflicts };
  const merged: string[] = [];
  const lockfiles = new Set<string>();
  const settle: Laying['settle'] = async (path, versions) => {
    if (isLockfile(path)) {
      lockfiles.add(path);
      return changesManifest(incoming.changes, path) ? loadVersion(blobs, versions.ours) : undefined;
    }
    const version = await mergeVersionsFinely(blobs, path, versions);
    if (version) merged.push(path);
    return version;
  };
  await mergeInto(workspace, incoming, { ...AGAINST_PROJECT, settle });
  requireReadable(workspace);

  const disputed = workspace.conflicts.length > 0 ? workspace.conflicts : merged;
  const rivals = await rivalsAt(disputed, entry, below);
  const others = rivals.map((rival) => rival.name);
  const conflict = (paths: string[], more: Hint = []): Left => {
    const isOwn = incoming.conflicts.some(({ path, marked }) => marked && paths.includes(path));
    const what = isOwn ? 'It has an unsettled conflict' : `It conflicts with ${namePaths(others) || 'the project'}`;
    return { name, place, reason: 'conflict', message: [`${what} in ${namePaths(paths)}.`, more], others, paths };
  };
  if (workspace.conflicts.length > 0) return conflict(disputed);

  // Lines that merge cleanly may still not be what the tool would write.
  const ownLockfiles = filterChanges(draft.tip.changes, (path) => isLockfile(path) && incoming.changes.has(path));
  for (const [path, { file }] of ownLockfiles)
    if (workspace.kind(path) && !sameEntry(await workspace.entry(path), file)) lockfiles.add(path);
  const regenerated = [...lockfiles];
  for (const path of regenerated) {
    const failed = await regenerate(place, workspace, path, run);
    if (!failed) continue;
    others.push(...(await rivalsAt([path], entry, below)).map((rival) => rival.name));
    return conflict([path], failed);
  }

  const changes = await between(blobs, before, workspace.changes);
  if (entry.commit && disputed.length + regenerated.length > 0) {
    // The other side may be uncommitted work, from which this plan's lines can no longer be told apart.
    const joint = filterChanges(workspace.changes, (path) => merged.includes(path) || lockfiles.has(path));
    const refusal = await checkCanCommit(place.root, blobs, joint).catch((error: unknown) => error);
    if (refusal instanceof PlankError && refusal.kind === 'conflict')
      return conflict([...joint.keys()], explain(refusal));
  }
  const unchecked = [entry, ...rivals].filter(({ checks }) => checks.length === 0).map((one) => one.name);
  if (merged.length > 0 && unchecked.length > 0 && !common.some(({ isGiven }) => isGiven)) {
    const mergedChanges = filterChanges(changes, (path) => merged.includes(path));
    const patch = await readAll(formatPatch(mergedChanges, blobs));
    const offer = `Plank can merge them, but there is no check in ${namePaths(unchecked)} to confirm the result.`;
    const question = `${name} conflicts with ${namePaths(others) || 'the project'}. ${offer}\n\n${patch}\nKeep this merge?`;
    const answer = await askedInPerson(place.user, question);
    const next = either(hint`Give a ${option('check')}`, 'land it in a terminal to see the merge');
    if (!answer) return conflict(merged, answer === false ? [] : [offer, next]);
  }
  const checks = [...entry.checks, ...rivals.flatMap((rival) => rival.checks)];
  return { ...entry, checks, changes, combined: workspace.changes, merged: merged.sort(), rivals: others, regenerated };
}

/** The plans that have changed these paths since this one began: earlier in the queue, or applied already. */
async function rivalsAt(
  paths: readonly string[],
  { place }: Entry,
  below: readonly Step[],
): Promise<{ name: string; checks: Check[] }[]> {
  if (paths.length === 0) return [];
  // A file also conflicts with a directory of its name.
  const [own, above] = [new Set(paths), new Set(paths.flatMap(ancestors))];
  const touches = (changes: Changeset | undefined): boolean =>
    [...(changes?.keys() ?? [])].some(
      (path) => above.has(path) || [...ancestors(path), path].some((at) => own.has(at)),
    );
  const began = (await readLog(place)).at(-1)?.time ?? '';
  const applied = [];
  for (const { place: other, apply } of await latestApplies(place)) {
    if (other.plan === place.plan || apply.record.time < began) continue;
    if (!touches((await readTurn(place.store, apply.id)).applied)) continue;
    applied.push({ name: other.plan, checks: (await checksOf(other)).checks });
  }
  return [...applied, ...below.filter(({ changes }) => touches(changes))];
}

async function mergeVersionsFinely(
  blobs: Blobs,
  path: string,
  versions: Parameters<NonNullable<Laying['settle']>>[1],
): Promise<Version | undefined> {
  const entries = [versions.base, versions.ours, versions.theirs];
  const [base, ours, theirs] = await Promise.all(entries.map((entry) => loadVersion(blobs, entry)));
  if (!base || !ours || !theirs || entries.some((entry) => entry?.mode === LINK)) return undefined;
  const [old, mine, yours] = [base, ours, theirs].map(({ bytes }) => decodeFile(bytes));
  if (!old || mine?.encoding !== old.encoding || yours?.encoding !== old.encoding) return undefined;
  const text = await (await import('./fine-merge.ts')).mergeFinely(path, old.text, mine.text, yours.text);
  const withMode = ours.mode === base.mode && theirs.mode !== base.mode ? theirs : ours;
  return text === undefined ? undefined : { ...withMode, bytes: encodeFile({ ...old, text }) };
}
