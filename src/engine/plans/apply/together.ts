// Applies several plans in one write, each as an apply of its own, and takes them back in one.
import { either, explain, explained, type Hint, hint, operation, option, PlankError } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { type BranchMove, needsCommits, summarize, withPendingCommits } from '../../../git/pending.ts';
import { applyAt, type StoredTurn, type TurnRecord } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { listBranches, listPlans } from '../../../store/plans.ts';
import { wasAppliedElsewhere } from '../../../store/pulled.ts';
import { branchRef, deletedPlanTips, type RefMove, readRef } from '../../../store/refs.ts';
import { readHeader, readTurn, type TurnHeader } from '../../../store/turns.ts';
import { type Changeset, filterChanges, invert } from '../../../vfs/changeset.ts';
import { between, compose } from '../../../vfs/lay-over.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { requireInside } from '../../../vfs/write/write.ts';
import { passesByEditedTests } from '../checked.ts';
import { runPostApplyHooks, runPreApplyHooks } from '../hooks.ts';
import { permitApply } from '../permissions.ts';
import { type Place, type Project, readTip } from '../place.ts';
import { advance, type Draft, holdBranches, namePaths, newRecord, saveTurn } from '../record.ts';
import { freeBranchScratch } from '../scratch.ts';
import { offerSetup, setupAfter } from '../setup/offer.ts';
import type { ApplyOptions } from './apply.ts';
import { checkCanCommit, commitChanges } from './commit.ts';
import { innerHeads } from './committed.ts';
import { isStillLanded, land, planLanding, unland } from './land.ts';
import { commitMessage } from './message.ts';
import { BranchMovedError } from './move-branch.ts';
import { refusePlaceholders } from './placeholders.ts';
import { confirmUndoing, layOrRefuse } from './take-back.ts';
import { approveUnattended, type UnattendedOptions } from './unattended.ts';
import { writeProject } from './write.ts';

/** A plan's part in a landing. Its branch is held. */
export interface Share {
  place: Place;
  draft: Draft;
  /** What it changes in the project with the shares before it. */
  changes: Changeset;
  commit: boolean;
}

export interface TogetherOptions extends Pick<ApplyOptions, 'setup' | 'writer'> {
  landing: NonNullable<TurnRecord['landing']>;
}

export interface AppliedTogether {
  /** Where each share left the git branch, if it made a commit. */
  commits: (string | undefined)[];
  /** What failed once the files were written. */
  problem?: PlankError;
}

/** Throws unless a share may be written unseen, and committed if it is to be. Nothing is changed. */
export async function approveShare(share: Share, check: UnattendedOptions['check']): Promise<void> {
  const { place, draft, changes } = share;
  requireReadable(draft.workspace);
  requireInside(place.root, changes);
  await refusePlaceholders(place.root, place.store.blobs, changes);
  const committed = await planCommits({
    ...share,
    changes: filterChanges(changes, (path) => !draft.workspace.isConflicted(path)),
  });
  const isUndoing = (path: string): boolean => draft.state.undoing.includes(path);
  await permitApply(
    place,
    [...new Set([...changes.keys(), ...committed])].filter((path) => !isUndoing(path)),
    true,
  );
  await approveUnattended(place, { check: passesByEditedTests(check) ? check : undefined })(draft, changes, committed);
  await confirmUndoing(place, filterChanges(changes, isUndoing));
}

/** A file that cannot be read is a fault of the disk, and not of one plan. */
export function requireReadable({ unreadable }: Workspace): void {
  const [cause] = unreadable.values();
  if (cause) throw new PlankError('failed', `Nothing was written. ${cause}`, { cause });
}

/** Refuses what would keep a share from being committed, and gives the paths that its pending commits change. */
async function planCommits(share: Share): Promise<string[]> {
  const { place, draft, changes, commit } = share;
  if (!draft.workspace.commits && !commit) return [];
  const paths = await withMove(share, async (move) =>
    commit ? (await planLanding(place, draft.tip, move, changes)).paths : [],
  );
  if (!paths && commit) await checkCanCommit(place.root, place.store.blobs, changes);
  return paths ?? [];
}

/**
 * Gives `work` a share's pending commits on top of HEAD. Where git cannot replay them there, it gets none, and their
 * messages instead. Gives `undefined` if there is no commit to build on.
 */
async function withMove<T>(
  { place, draft }: Share,
  work: (move: BranchMove, messages?: string) => Promise<T>,
): Promise<T | undefined> {
  const { root, store, plan } = place;
  const { commits } = draft.workspace;
  const withNone = async (messages?: string): Promise<T | undefined> => {
    const head = (await projectHead(root))?.commit;
    if (!head) return undefined;
    return withPendingCommits(
      root,
      store.blobs,
      { base: head, tip: head, packs: [] },
      async (move) => move && work(move, messages),
    );
  };
  if (!commits) return withNone();
  return withPendingCommits(root, store.blobs, commits, (move) => {
    if (move && (needsCommits(move) || move.dropped.length > 0)) {
      throw new PlankError('unfinished', `The plan ${summarize(move)}, which cannot be combined with other work.`, {
        next: hint`Run ${operation('apply', 'commit')} ${option('plan')} ${plan}.`,
      });
    }
    return move && !move.obstacle ? work(move) : withNone(move?.own.map(({ message }) => message.trim()).join('\n\n'));
  });
}

/** Writes `whole`, which is all the shares, or nothing. Then it commits them one by one. */
export async function applyTogether(
  project: Project,
  shares: readonly Share[],
  whole: Changeset,
  { landing, setup: wantsSetup, writer }: TogetherOptions,
): Promise<AppliedTogether> {
  const { root, store, user } = project;
  const workspace = new Workspace(root, store.blobs, whole);
  let setup: string | undefined;
  for (const { place } of shares) setup ??= await setupAfter(place, workspace, whole, wantsSetup);
  const paths = [...whole.keys()].sort();
  await runPreApplyHooks(project, paths);

  const applies: (Share & { turn: StoredTurn })[] = [];
  for (const [at, share] of shares.entries()) {
    const { place, draft, changes: applied, commit } = share;
    const { commits } = draft.workspace;
    const record = await newRecord(place, 'apply', draft.tip, {
      summary: `Land ${namePaths([...applied.keys()].sort()) || 'with no file of its own'}`,
      innerHeads: await innerHeads(root, applied),
      landing: { ...landing, at: landing.at + at },
    });
    const turn = await saveTurn(place, {
      parent: draft.tip.id,
      record,
      state: { ...draft.state, undoing: [] },
      changes: new Map(),
      conflicts: [],
      applied,
      commits: commits && (commit ? commits : { ...commits, written: true }),
    });
    applies.push({ ...share, turn });
  }
  await writeProject(project, whole, {
    reason: 'landing',
    refs: applies.flatMap(({ place, turn }) => advance(place, turn).refs),
  });

  // The files are applied, so nothing from here on may fail the landing as a whole.
  const done: AppliedTogether = { commits: [] };
  const failed = (what: string, cause: unknown, next?: Hint): undefined => {
    const why = explain(explained(cause, { outcome: 'The next command clears up after it.' }));
    done.problem ??= new PlankError('failed', hint`The changes are applied, but ${what}. ${why}`, { cause, next });
  };
  for (const { place, turn } of applies) await freeBranchScratch(place, turn.id);
  const failedSetup = setup && (await offerSetup(root, user, setup, wantsSetup).catch((cause: unknown) => ({ cause })));
  await runPostApplyHooks(project, paths);
  for (const [at, apply] of applies.entries()) {
    if (!apply.commit || done.problem) continue;
    done.commits[at] = await commitShare(apply, apply.turn, writer).catch((cause: unknown) => {
      const isMade = cause instanceof BranchMovedError;
      const left = applies.slice(at + Number(isMade)).flatMap(({ place, commit }) => (commit ? place.plan : []));
      const next = either('Commit them yourself', hint`run ${operation('land', 'undo')}`);
      if (left.length === 0) return failed('not all is recorded', isMade ? cause.cause : cause);
      return failed(`not committed for ${namePaths(left, 10)}`, isMade ? cause.cause : cause, next);
    });
  }
  if (failedSetup) failed('the project is not set up', failedSetup.cause);
  return done;
}

async function commitShare(
  share: Share,
  turn: StoredTurn,
  writer: TogetherOptions['writer'],
): Promise<string | undefined> {
  const { place, draft, changes } = share;
  const describe = async (message?: string): Promise<string> =>
    (await commitMessage(place, draft.tip, draft.workspace.pendingHere(), { message, writer })).text;
  const moved = await withMove(share, async (move, messages) => {
    const landing = await planLanding(place, draft.tip, move, changes);
    if (!landing.remainder && move.own.length === 0) return {};
    if (messages) place.user.notice(`Git cannot replay the commits of ${place.plan} here, so they become one commit.`);
    const { record } = await land(place, landing, turn, landing.remainder ? await describe(messages) : '');
    return { commit: record.landed?.to };
  });
  return moved ? moved.commit : commitChanges(place, changes, await describe());
}

export interface HeldApply {
  place: Place;
  apply: TurnHeader;
}

function branchTips(project: Project): Promise<{ place: Place; tip: TurnHeader }[]> {
  const { store } = project;
  const tips = listPlans(store).flatMap((plan) =>
    [...listBranches(store, plan)].map(async ([branch, id]) => ({
      place: { ...project, plan, branch },
      tip: await readHeader(store, id),
    })),
  );
  return Promise.all(tips);
}

/** Each branch's latest apply that is `wanted`, if the project holds it. The newest is last. */
export async function latestApplies(
  project: Project,
  isWanted: (record: TurnRecord) => boolean = () => true,
): Promise<HeldApply[]> {
  const { store } = project;
  const found = new Map<string, HeldApply>();
  for (const { place, tip } of await branchTips(project)) {
    for (let id = applyAt(tip); id && !wasAppliedElsewhere(store, id); ) {
      const apply = await readHeader(store, id);
      // Of the branches that share an apply, the one that ends with it is taken to have made it.
      if (isWanted(apply.record) && (!found.has(id) || id === tip.id)) found.set(id, { place, apply });
      id = isWanted(apply.record) ? undefined : apply.record.onApply;
    }
  }
  return [...found.values()].sort((a, b) => a.apply.record.time.localeCompare(b.apply.record.time));
}

export interface Unlanded {
  plans: string[];
  written: Changeset;
  /** Where the git branch is, if it was moved back. */
  head?: string;
}

/** Takes the last landing out of the project, and makes each plan's work pending as it was before. */
export async function unapplyTogether(project: Project): Promise<Unlanded> {
  const landed = await latestApplies(project, ({ landing }) => landing !== undefined);
  const order = ({ apply }: HeldApply): number => apply.record.landing?.at ?? 0;
  const id = landed.at(-1)?.apply.record.landing?.id;
  const last = landed.filter(({ apply }) => apply.record.landing?.id === id).sort((a, b) => order(b) - order(a));
  await refuseDeleted(project, last);
  if (last.length === 0) throw new PlankError('failed', 'There is no landing to undo.');
  const places = last.map(({ place }) => place);
  return holdBranches(places, 'undoing a landing', () => takeBack(project, last));
}

/** A plan that has been deleted cannot be made pending, and no earlier landing may be undone in the place of its own. */
async function refuseDeleted({ store }: Project, found: readonly HeldApply[]): Promise<void> {
  const { time = '', landing } = found[0]?.apply.record ?? {};
  const read = (id: string | undefined): Promise<TurnHeader | undefined> | undefined =>
    id === undefined ? undefined : readHeader(store, id).catch(() => undefined);
  const isBack = async (name: string, id: string): Promise<boolean> => {
    const [plan = ''] = name.split('/');
    const tip = readRef(store, `refs/heads/${name}`);
    return tip !== undefined && (await new Outline(store, plan).path(tip)).some((turn) => turn.id === id);
  };
  for (const { name, id } of deletedPlanTips(store).reverse()) {
    const tip = await read(id);
    // A plan that was brought back speaks for itself.
    if (await isBack(name, id)) continue;
    let apply = await read(tip && applyAt(tip));
    while (apply && !apply.record.landing) apply = await read(apply.record.onApply);
    if (!apply || wasAppliedElsewhere(store, apply.id) || found.some((held) => held.apply.id === apply.id)) continue;
    if (apply.record.landing?.id !== landing?.id && apply.record.time < time) continue;
    throw new PlankError('failed', `${name} was in the last landing, and has been deleted. Nothing was changed.`, {
      next: either(
        hint`Bring it back with ${operation('git')} branch ${name} ${id.slice(0, 8)}`,
        hint`take one plan back with ${operation('unapply')} ${option('plan')} NAME`,
      ),
    });
  }
}

async function takeBack(project: Project, newestFirst: readonly HeldApply[]): Promise<Unlanded> {
  const { root, store } = project;
  const undone = new Workspace(root, store.blobs);
  const steps: { place: Place; apply: StoredTurn; written: Changeset; movesBack: boolean }[] = [];
  for (const { place, apply: header } of newestFirst) {
    const apply = await readTurn(store, header.id);
    if (applyAt(await readTip(place)) !== apply.id)
      throw new PlankError('failed', `More of ${place.plan} has been applied since the landing. Nothing was changed.`, {
        next: hint`Run ${operation('unapply')} ${option('plan')} ${place.plan} first.`,
      });
    const before = new Map(undone.changes);
    await layOrRefuse(undone, invert(apply.applied ?? new Map()), 'Undo your own edit there first.');
    const written = await between(store.blobs, before, undone.changes);
    const newer = steps.findLast(({ movesBack }) => movesBack)?.apply.record.landed;
    const movesBack = newer ? newer.from === apply.record.landed?.to : await isStillLanded(place, apply);
    if (!movesBack) await confirmUndoing(place, written, [apply.id]);
    steps.push({ place, apply, written, movesBack });
  }

  const refs: RefMove[] = [];
  let head: string | undefined;
  // The git branch goes back first, so that whatever cuts this short leaves the files applied and the commits pending.
  for (const { place, apply, written, movesBack } of steps) {
    const tip = movesBack ? await unland(place, await readTip(place), apply) : await readTip(place);
    if (movesBack) head = apply.record.landed?.from;
    const earlier = await readTurn(store, apply.parent ?? apply.id);
    const hasMovedOn = tip.changes.size > 0;
    const { conflicts, elsewhere } = hasMovedOn ? tip : earlier;
    const turn = await saveTurn(place, {
      parent: tip.id,
      record: await newRecord(place, 'unapply', tip, { summary: 'Undo the landing', onApply: apply.record.onApply }),
      state: { ...tip.state, undoing: earlier.state.undoing },
      changes: hasMovedOn ? await compose(store.blobs, [invert(written), tip.changes]) : earlier.changes,
      ...{ conflicts, elsewhere, applied: written },
      commits: tip.commits && { ...tip.commits, written: undefined },
    });
    refs.push(...advance(place, turn).refs);
  }
  // A check that another plan broke in this landing says nothing of that plan any more.
  const { id } = newestFirst[0]?.apply.record.landing ?? {};
  for (const { place, tip } of await branchTips(project)) {
    let back: string | undefined;
    for (
      let turn = tip;
      turn.parent && turn.record.kind === 'exec' && turn.record.landing;
      turn = await readHeader(store, turn.parent)
    ) {
      if (turn.record.landing.id === id) back = turn.parent;
    }
    if (back) refs.push({ ref: branchRef(place.plan, place.branch), from: tip.id, to: back });
  }
  await writeProject(project, undone.changes, { reason: 'undo of a landing', refs });
  return { plans: steps.map(({ place }) => place.plan).reverse(), written: undone.changes, head };
}
