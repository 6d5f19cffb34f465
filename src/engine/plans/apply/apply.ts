import { either, explain, explained, type Hint, hint, operation, PlankError } from '../../../errors.ts';
import { operationKindIn } from '../../../git/operation.ts';
import type { BranchMove } from '../../../git/pending.ts';
import { findRepository } from '../../../git/repository.ts';
import { earlierWarning } from '../../../sandbox/git/set-aside.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { type Changeset, changesIn, filterChanges, sameChanges, sameEntry } from '../../../vfs/changeset.ts';
import { between, openWorkspace } from '../../../vfs/lay-over.ts';
import { hasMarkers, type Workspace } from '../../../vfs/workspace.ts';
import { requireInside } from '../../../vfs/write/write.ts';
import { runPostApplyHooks, runPreApplyHooks } from '../hooks.ts';
import { confirmLeftSaves } from '../open/left-saves.ts';
import { permitApply } from '../permissions.ts';
import type { Place } from '../place.ts';
import { advance, type Draft, holdBranch, namePaths, newRecord, openDraft, saveTurn } from '../record.ts';
import { freeBranchScratch, savedScratchDir, scratchPaths } from '../scratch.ts';
import { offerSetup, setupAfter } from '../setup/offer.ts';
import { changesAt, noticeGitBranch } from '../status.ts';
import { agentSettingsWarning } from './agent-settings.ts';
import { innerHeads } from './committed.ts';
import type { MessageOptions, Written } from './message.ts';
import { refusePlaceholders } from './placeholders.ts';
import { confirmUndoing } from './take-back.ts';
import { writeProject } from './write.ts';

export interface ApplyOptions extends MessageOptions {
  /** From the command line. With none, all that is pending. */
  paths?: readonly string[];
  /** Narrows the changes further. Each that it gives keeps its base, and may hold only some of its hunks. */
  choose?(changes: Changeset): Promise<Changeset>;
  /** The default is the plan's `auto-commit`. */
  commit?: boolean;
  /** Write conflict markers in place of refusing. */
  markers?: boolean;
  /** Runs `setup` in the project afterwards, without asking. */
  setup?: boolean;
  /** Throws unless changes that the user has not seen may be written. Without it, the user is only warned. */
  approve?(draft: Draft, changes: Changeset, committed?: readonly string[]): Promise<void>;
}

export interface Applied {
  /** Absent if there was nothing to apply. */
  turn?: StoredTurn;
  changes: Changeset;
  /** The files that now hold conflict markers. */
  marked: string[];
  commit?: string;
  /** What the pending commits did to the git branch, such as "rebases topic onto main: 3 commits". */
  landed?: string;
}

/** An apply that was written and recorded, and whose commit or setup then failed. */
export class AfterApplyError extends PlankError {
  readonly paths: string[];
  readonly commit: string | undefined;

  constructor(paths: string[], problem: Hint, { cause, commit }: { cause: unknown; commit?: string }) {
    super('failed', hint`The changes are applied, but ${problem}`, { cause });
    this.paths = paths;
    this.commit = commit;
  }
}

function commitProblem(cause: unknown): Hint {
  const outcome = either('Commit the changes yourself', hint`run ${operation('unapply')}`);
  return hint`${cause instanceof PlankError ? '' : 'not committed. '}${explain(explained(cause, { outcome }))}`;
}

/** Writes pending changes to the project, all or nothing, and records that as a turn. */
export function applyPending(target: Place, options: ApplyOptions = {}): Promise<Applied> {
  return holdBranch(target, 'apply', async (place) => {
    const draft = await openDraft(place);
    const { commits } = draft.workspace;
    if (!commits) return applyDraft(place, draft, options);
    const { withPendingCommits } = await import('../../../git/pending.ts');
    return withPendingCommits(place.root, place.store.blobs, commits, (move) => {
      if (!move) draft.workspace.commits = undefined;
      return applyDraft(place, draft, options, move);
    });
  });
}

async function applyDraft(place: Place, draft: Draft, options: ApplyOptions, move?: BranchMove): Promise<Applied> {
  const { root, store, user } = place;
  const { tip, workspace, state, config } = draft;
  const named = changesAt(place, workspace.pending().changes, options.paths ?? []);
  const unreadable = [...workspace.unreadable].find(([path]) => named.has(path));
  if (unreadable) {
    throw new PlankError('failed', `Nothing was written. ${unreadable[1]}`, {
      next: 'You can still apply the other files by naming them.',
    });
  }
  requireInside(root, named);
  const marked = workspace.conflicts.filter((path) => named.has(path));
  const shown = changesIn(workspace.changes, named);
  if (!options.choose) await refuseConflicts(workspace, marked, options.markers);
  const changes = (await options.choose?.(shown)) ?? shown;
  const written = marked.filter((path) => changes.has(path));
  await refuseConflicts(workspace, written, options.markers);
  if (state.proposals.length > 0)
    user.notice(['Proposed edits are not applied.', hint`Run ${operation('build')} to make them pending.`]);
  const setup = await setupAfter(place, workspace, changes, options.setup);
  const wantsCommit = options.commit ?? config['auto-commit'];
  const isWhole = sameChanges(changes, workspace.changes);
  await confirmLeftSaves(place, workspace.changes, isWhole && changes.size > 0 && !options.choose);
  const lander = move && (await import('./land.ts'));
  const lands = move && lander?.isToLand(place, move, { wantsCommit, isAsked: options.commit === true, isWhole });
  if (changes.size === 0 && !lands) {
    if (setup && options.setup) await offerSetup(root, user, setup, true);
    const isOffered = options.commit && !options.choose && workspace.changes.size === 0;
    return {
      changes,
      marked: [],
      ...(isOffered && (await (await import('./applied.ts')).commitApplied(place, tip, options))),
    };
  }

  if (changes.size < workspace.changes.size) await requireSelfContained(workspace, changes);

  await refusePlaceholders(root, store.blobs, changes);
  const committer = wantsCommit && !move ? await import('./commit.ts') : undefined;
  if ((committer || lands) && written.length > 0)
    throw new PlankError('usage', 'Conflict markers cannot be committed.');
  await committer?.checkCanCommit(root, store.blobs, changes);
  const landing = lands ? await lander?.planLanding(place, tip, move, changes) : undefined;
  await noticeGitBranch(place, tip);
  const undoing = new Set(state.undoing);
  const forward = [...changes.keys()].filter((path) => !undoing.has(path));
  // What a merge or a rebase only brings along is not the plan's edit.
  const edited = new Set([...forward.filter((path) => !landing?.carried.has(path)), ...(landing?.paths ?? [])]);
  await permitApply(place, [...edited], options.approve !== undefined);
  if (options.approve) await options.approve(draft, changes, landing?.paths);
  else await warnBeforeApply(place, workspace, changes);
  await confirmUndoing(place, changesIn(changes, undoing));
  if (landing) await lander?.confirmRewrite(place, landing.move);
  const paths = [...changes.keys()].sort();
  const toDescribe = committer ? changes : landing?.remainder?.changes;
  const { text: message, ...spent } = toDescribe
    ? await (await import('./message.ts')).commitMessage(place, tip, toDescribe, options)
    : { text: '' };
  if (lander && landing && !toDescribe && options.message !== undefined) user.notice(lander.MESSAGE_UNUSED);
  await runPreApplyHooks(place, paths);
  const isTaken = (path: string): boolean => changes.has(path) || (!options.choose && named.has(path));
  const output = scratchPaths(place);
  if (workspace.commits && !lands && isWhole) workspace.commits = { ...workspace.commits, written: true };
  let turn = await recordApply(place, draft, changes, isTaken, spent);
  await writeProject(place, changes, advance(place, turn));
  // The apply is done, so none of these may fail it.
  if (turn.changes.size === 0) await freeBranchScratch(place, turn.id);
  if (!setup && output.length > 0)
    user.notice(`Ignored output is never applied: ${listed(output)}. Build it again in the project if you need it.`);
  // Hooks and the commit may need what setup installs, but its failure must not keep them from running.
  const failedSetup =
    setup && (await offerSetup(root, user, setup, options.setup).catch((cause: unknown) => ({ cause })));
  await runPostApplyHooks(place, paths);
  if (landing && lander) {
    turn = await lander.land(place, landing, turn, message).catch((cause: unknown) => {
      throw new AfterApplyError(paths, lander.landingProblem(cause), { cause });
    });
  }
  const commit =
    turn.record.landed?.to ??
    (await committer?.commitChanges(place, changes, message).catch((cause: unknown) => {
      throw new AfterApplyError(paths, commitProblem(cause), { cause });
    }));
  if (failedSetup)
    throw new AfterApplyError(paths, hint`the project is not set up. ${explain(failedSetup.cause)}`, {
      ...failedSetup,
      commit,
    });
  return { turn, changes, marked: written, ...(commit && { commit }), ...(landing && { landed: landing.summary }) };
}

/** Files from a later step of a merge or a rebase would keep the user's own from going on, so those are refused. */
async function warnBeforeApply(place: Place, workspace: Workspace, changes: Changeset): Promise<void> {
  const warning = earlierWarning(savedScratchDir(place), workspace);
  const gitDir = warning && findRepository(place.root)?.gitDir;
  const unfinished = gitDir && operationKindIn(gitDir);
  if (unfinished) {
    throw new PlankError('failed', `Nothing was written, so your ${unfinished} is as you left it. ${warning}`, {
      next: hint`Run ${operation('undo')} to start again.`,
    });
  }
  for (const text of [warning, await agentSettingsWarning(place, changes)]) if (text) place.user.notice(text);
}

async function refuseConflicts(workspace: Workspace, paths: string[], markers = false): Promise<void> {
  if (paths.length === 0) return;
  const verb = paths.length === 1 ? 'conflicts' : 'conflict';
  if (!markers) {
    const fromDisk = workspace.pending().conflicts.some(({ path, marked }) => !marked && paths.includes(path));
    const reason = fromDisk ? `changed on disk and ${verb} with the plan` : 'must have conflict markers settled';
    throw new PlankError('conflict', `${namePaths(paths)} ${reason}. Nothing was written.`, {
      next: hint`Run ${operation('resolve')}, or ${operation('apply', 'markers')}.`,
    });
  }
  for (const path of paths) {
    const file = workspace.changes.get(path)?.file;
    if (file && hasMarkers(await workspace.blobs.read(file.oid))) continue;
    throw new PlankError('conflict', `The conflict in ${path} is not between two texts, so markers cannot show it.`, {
      next: either(hint`Keep your version with ${operation('reject')} ${path}`, 'move it away'),
    });
  }
}

/** A deletion that stays pending may be what makes room for a new file. */
async function requireSelfContained({ root, blobs }: Workspace, changes: Changeset): Promise<void> {
  const { conflicts } = await openWorkspace(root, blobs, { changes, conflicts: [] });
  const stranded = conflicts.filter((path) => !changes.get(path)?.base);
  if (stranded.length === 0) return;
  throw new PlankError('usage', `There is no room for ${namePaths(stranded)} until a pending deletion is applied.`, {
    next: 'Apply them together.',
  });
}

/** `isTaken` also covers the named changes that this git branch has already, which are then pending no more. */
async function recordApply(
  place: Place,
  { tip, workspace, state }: Draft,
  applied: Changeset,
  isTaken: (path: string) => boolean,
  spent: Omit<Written, 'text'>,
): Promise<StoredTurn> {
  const touched = changesIn(workspace.changes, applied);
  const rest = await between(place.store.blobs, applied, touched);
  const whole = (path: string): boolean =>
    applied.has(path) && sameEntry(applied.get(path)?.file, touched.get(path)?.file);
  const { changes, conflicts, elsewhere, commits } = workspace.pending();
  const summary = `Apply ${namePaths([...applied.keys()].sort()) || 'the commits'}`;
  return saveTurn(place, {
    parent: tip.id,
    record: await newRecord(place, 'apply', tip, {
      ...spent,
      summary,
      innerHeads: await innerHeads(place.root, applied),
    }),
    state: { ...state, undoing: state.undoing.filter((path) => changes.has(path) && !whole(path)) },
    changes: new Map([...filterChanges(changes, (path) => !isTaken(path)), ...rest]),
    // What is left of a conflict that was written in part is only text.
    conflicts: conflicts.flatMap((conflict) =>
      whole(conflict.path) ? [] : applied.has(conflict.path) ? { ...conflict, sides: undefined } : conflict,
    ),
    elsewhere: elsewhere?.filter(({ path }) => !isTaken(path)),
    commits,
    applied,
  });
}
