import { defaultPlanConfig, type PlanConfig, planConfig } from '../../config/plan-config.ts';
import { fitOnLine } from '../../config/text.ts';
import { either, hint, operation, PlankError } from '../../errors.ts';
import { projectHead } from '../../git/head.ts';
import type { Message } from '../../models/types.ts';
import {
  applyAt,
  copyState,
  FORMAT,
  isPrompt,
  kindIs,
  type State,
  type StoredTurn,
  type TurnKind,
  type TurnRecord,
  type UnsavedTurn,
} from '../../store/format.ts';
import { tryLock } from '../../store/locks.ts';
import { noteTurn, Outline } from '../../store/outline.ts';
import { type Publication, publish } from '../../store/publish.ts';
import { branchRef } from '../../store/refs.ts';
import { readHeader, type TurnHeader, writeTurn } from '../../store/turns.ts';
import { Workspace } from '../../vfs/workspace.ts';
import { followProject } from './follow.ts';
import { type Place, type Project, readTip } from './place.ts';
import { saveScratchAtTip, saveScratchWith } from './scratch.ts';

const SUMMARY_LENGTH = 72;

/** A turn laid over the project as it is now. Its workspace and state are copies, for the next turn to change. */
export interface Draft {
  tip: StoredTurn;
  workspace: Workspace;
  state: State;
  config: PlanConfig;
  /** The old path of each pending change that followed a rename, by its new one. */
  renamed?: ReadonlyMap<string, string>;
}

export type RecordFields = Pick<TurnRecord, 'summary'> & Partial<TurnRecord>;

export async function openDraft(place: Place, turn?: StoredTurn): Promise<Draft> {
  const tip = turn ?? (await readTip(place));
  const { workspace, renamed } = await followProject(place, tip);
  const state = copyState(tip.state);
  for (const [to, from] of renamed) {
    if (state.seen[from]) state.seen[to] = state.seen[from];
    delete state.seen[from];
    if (state.undoing.includes(from)) state.undoing.push(to);
  }
  return { tip, workspace, state, config: planConfig(tip.state.config), renamed };
}

/** Where a turn starts that joins no plan. */
export function outsidePlans(project: Project): { place: Place; draft: Omit<Draft, 'tip'>; conversation: Message[] } {
  const config = defaultPlanConfig(project.user.notice);
  const draft = { workspace: new Workspace(project.root, project.store.blobs), state: copyState({ config }), config };
  return { place: { ...project, plan: '', branch: '' }, draft, conversation: [] };
}

/** Runs `work` as the only writer of a branch, or refuses and says what is running. The place that it gets may hold again. */
export async function holdBranch<T>(place: Place, doing: string, work: (place: Place) => Promise<T>): Promise<T> {
  const ref = branchRef(place.plan, place.branch);
  if (place.holding === ref) return work(place);
  const attempt = await tryLock(place.store.stateDir, ref, doing);
  if ('holder' in attempt) {
    throw new PlankError('failed', `A turn is already running on ${place.plan}/${place.branch}: ${attempt.holder}.`, {
      next: either('Wait for it', hint`end it with ${operation('stop')}`, 'work on another plan branch'),
    });
  }
  try {
    return await work({ ...place, holding: ref });
  } finally {
    saveScratchAtTip(place);
    attempt.release();
  }
}

/** Runs `work` as the only writer of several branches. */
export function holdBranches<T>([first, ...rest]: readonly Place[], doing: string, work: () => Promise<T>): Promise<T> {
  return first ? holdBranch(first, doing, () => holdBranches(rest, doing, work)) : work();
}

/** Records a turn that runs no model. `work` changes the draft and describes the turn, or gives nothing to record none. */
export function recordTurn(
  place: Place,
  kind: TurnKind,
  work: (draft: Draft, place: Place) => Promise<RecordFields | undefined>,
): Promise<StoredTurn | undefined> {
  return holdBranch(place, kind, async (held) => {
    const draft = await openDraft(held);
    const fields = await work(draft, held);
    if (!fields) return undefined;
    return commitTurn(place, draft, await newRecord(place, kind, draft.tip, fields));
  });
}

/** The `messages` of a turn that tells the model what the user did. */
export function tellModel(content: string): Message[] {
  return [{ role: 'user', kind: 'notice', content }];
}

export async function newRecord(
  { root }: Project,
  kind: TurnKind,
  parent: StoredTurn | undefined,
  fields: RecordFields,
): Promise<TurnRecord> {
  const time = new Date().toISOString();
  const usual = { format: FORMAT, kind, status: 'done' as const, time, messages: [], head: await projectHead(root) };
  return { ...usual, onApply: parent && applyAt(parent), ...fields, summary: oneLine(fields.summary) };
}

/** Stores a draft as a turn, and moves its branch to it. `onStored` is called in between. */
export async function commitTurn(
  place: Place,
  { tip, state, workspace, keeps }: Omit<Draft, 'config'> & Pick<UnsavedTurn, 'keeps'>,
  record: TurnRecord,
  onStored?: (id: string) => void,
): Promise<StoredTurn> {
  const turn = await saveTurn(place, { parent: tip.id, keeps, record, state, ...workspace.pending() });
  onStored?.(turn.id);
  await publish(place.store, advance(place, turn));
  return turn;
}

/** Makes a turn durable. No branch names it yet. */
export async function saveTurn(place: Place, unsaved: UnsavedTurn): Promise<StoredTurn> {
  const { store, plan } = place;
  const turn = { ...unsaved, id: await writeTurn(store, unsaved) };
  await store.objects.flush();
  noteTurn(store, plan, turn);
  saveScratchWith(place, turn);
  return turn;
}

/** What moves a branch on from a turn's parent to the turn. */
export function advance({ plan, branch }: Place, { id, parent, record }: StoredTurn): Publication {
  return { reason: record.kind, refs: [{ ref: branchRef(plan, branch), from: parent, to: id }] };
}

/** The first line of a text, cut to fit a log. */
export function oneLine(text: string): string {
  const line =
    text
      .trimStart()
      .slice(0, 4 * SUMMARY_LENGTH)
      .split('\n', 1)[0] ?? '';
  return fitOnLine(line, SUMMARY_LENGTH);
}

/** Some paths in a sentence: `a, b, c and 4 more`. */
export function namePaths(paths: readonly string[], most = 3): string {
  return paths.slice(0, most).join(', ') + (paths.length > most ? ` and ${paths.length - most} more` : '');
}

/** The words that a turn answers: its own prompt, the one that it carries on, or else its summary. */
export async function askedOf({ store, plan }: Place, { id, record }: TurnHeader): Promise<string> {
  const path = kindIs(record.kind, 'carriesOn') ? await new Outline(store, plan).path(id) : [];
  const origin = path.find(isPrompt);
  const { prompt, summary } = origin ? (await readHeader(store, origin.id)).record : record;
  return prompt?.text || prompt?.piped?.trim() || summary;
}
