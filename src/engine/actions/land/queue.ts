// `plank land`: a merge queue for pending work.
import { randomUUID } from 'node:crypto';
import type { User } from '../../../config/user.ts';
import { explain, hint, operation, PlankError, word } from '../../../errors.ts';
import { agentOf, kindIs } from '../../../store/format.ts';
import { tryLock } from '../../../store/locks.ts';
import { type ChangeKind, listChanges } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import type { Purpose } from '../../agent/request.ts';
import type { WorkspaceRun } from '../../agent/shell/run.ts';
import { checkDirectory, failureMessage } from '../../features/shell/check.ts';
import { applyTogether, approveShare, type TogetherOptions } from '../../plans/apply/together.ts';
import { fingerprint } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import { confirmLeftSaves } from '../../plans/open/left-saves.ts';
import { type Project, requirePlace } from '../../plans/place.ts';
import { holdBranch, namePaths, openDraft, recordTurn } from '../../plans/record.ts';
import { noticeGitBranch } from '../../plans/status.ts';
import { resolution } from '../../run/requests.ts';
import { FAILURE_BYTES } from '../debug.ts';
import { type Check, checksOf, distinctChecks, type Entry, type Left, stopIfInterrupted } from './entries.ts';
import { type Found, findPassing } from './search.ts';

export interface LandOptions extends Omit<TogetherOptions, 'landing'> {
  /** The default is each plan's `auto-commit`. */
  commit?: boolean;
  dryRun?: boolean;
  /** One more check, which counts as every plan's. It runs where it was typed. */
  check?: string;
  run?: WorkspaceRun;
  /** An earlier round, which this one adds to. */
  after?: Landing;
}

export interface Landed {
  name: string;
  changes: { path: string; change: ChangeKind }[];
  /** The files that Plank has merged more finely than by lines, and the plans on the other side. */
  merged: string[];
  mergedWith: string[];
  regenerated: string[];
  commit?: string;
}

export interface Landing {
  id: string;
  landed: Landed[];
  left: Left[];
  /** What the landed plans passed together, and how many runs all the checking took. */
  checks: Check[];
  runs: number;
  /** What failed once the files were written. */
  problem?: PlankError;
}

type Named = Pick<Entry, 'name' | 'place'>;

/** Applies, in one write, those of the plans that combine and pass their checks together. A name may be `plan/branch`. */
export async function landPlans(given: Project, names: readonly string[], options: LandOptions = {}): Promise<Landing> {
  if (options.check?.trim() === '') throw new PlankError('usage', 'The check is empty.');
  const project = { ...given, user: askingOnce(given.user) };
  const named = names.map((name): Named => {
    const [, plan = '', branch] = /^([^/]*)(?:\/(.*))?$/s.exec(name) ?? [];
    return { name, place: requirePlace({ ...project, asked: { plan, branch } }) };
  });
  const keyOf = ({ place }: Named): string => `${place.plan}/${place.branch}`;
  const distinct = named.filter((one, at) => named.findIndex((other) => keyOf(other) === keyOf(one)) === at);
  const lock = await tryLock(project.store.stateDir, 'landing', `landing ${namePaths(names)}`);
  if ('holder' in lock) throw new PlankError('failed', `Another command is ${lock.holder}.`, { next: 'Wait for it.' });
  try {
    const landing = await holdEach(distinct, [], [], (held, busy) => landHeld(project, held, busy, options));
    landing.left.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
    return landing;
  } finally {
    lock.release();
  }
}

/** The plans that are ready to land, oldest first. If there is none, the user is told what holds the others back. */
export async function readyPlans(project: Project): Promise<string[]> {
  const plans = await (await import('../overview/overview.ts')).overviewPlans(project);
  const open = plans.filter(({ archived }) => !archived).reverse();
  const ready = open.flatMap(({ name, state }) => (state === 'ready' ? name : []));
  for (const { name, reason } of ready.length === 0 ? open : [])
    if (reason) project.user.notice(`${name} is not ready. ${reason}`);
  return ready;
}

/** A plan may be tried in several combinations, and the answer about it stays the same. */
function askingOnce(user: User): User {
  const answers = new Map<unknown, Promise<boolean>>();
  const once = (question: unknown, ask: () => Promise<boolean>): Promise<boolean> =>
    answers.get(question) ?? (answers.set(question, ask()).get(question) as Promise<boolean>);
  const { confirm, askInPerson } = user;
  return {
    ...user,
    confirm: (question, next) => once(question, () => confirm(question, next)),
    askInPerson: askInPerson && ((question) => once(question, () => askInPerson(question))),
  };
}

/** Runs `work` as the only writer of those branches on which no turn is running. */
async function holdEach<T>(
  [next, ...rest]: readonly Named[],
  held: Named[],
  busy: Left[],
  work: (held: Named[], busy: Left[]) => Promise<T>,
): Promise<T> {
  if (!next) return work(held, busy);
  let isHeld = false;
  return holdBranch(next.place, 'landing', (place) => {
    isHeld = true;
    return holdEach(rest, [...held, { ...next, place }], busy, work);
  }).catch((error: unknown) =>
    isHeld ? Promise.reject(error) : holdEach(rest, held, [...busy, refused(next, error)], work),
  );
}

/** A refusal concerns one plan. A failure of the disk, like a bug, ends the landing. */
function refused({ name, place }: Named, error: unknown): Left {
  if (!(error instanceof PlankError) || error.cause || error.kind === 'interrupted') throw error;
  const { message, next = [] } = error.hints;
  // The other plans may be applied all the same.
  const why =
    typeof message === 'string'
      ? message.replace(/^Nothing was \w+(\. |, since )(.)/, (_, __, first) => first.toUpperCase())
      : message;
  const reason = error.kind === 'conflict' ? 'conflict' : 'refused';
  return { name, place, reason, message: [why, next], others: [], paths: [] };
}

async function landHeld(project: Project, held: Named[], busy: Left[], options: LandOptions): Promise<Landing> {
  const { root, store, user } = project;
  const { after = { id: randomUUID(), landed: [], left: [], checks: [], runs: 0 }, run = {} } = options;
  let { runs } = after;
  const search = async (): Promise<Found> => {
    const [entries, left]: [Entry[], Left[]] = [[], [...busy]];
    for (const one of held) {
      const entry = await openEntry(one, options).catch((error: unknown) => void left.push(refused(one, error)));
      if (entry) entries.push(entry);
    }
    const [first] = entries;
    const given = first &&
      options.check !== undefined && {
        command: options.check,
        isGiven: true,
        place: first.place,
        dir: checkDirectory(project, first.draft.workspace, undefined),
      };
    const common = [...(given ? [given] : []), ...after.checks];
    const found = await findPassing(entries, { run, common, onRun: () => runs++ });
    const checksAt = (name: string): Check[] | undefined => entries.find((entry) => entry.name === name)?.checks;
    return { ...found, left: [...left, ...found.left.map((one) => ({ ...one, checks: checksAt(one.name) }))] };
  };
  const look = (): Promise<string> => fingerprint(new Workspace(root, store.blobs));
  const before = await look();
  let found = await search();
  const then = runs > after.runs && found.steps.length > 0 && !options.dryRun ? await look() : before;
  if (then !== before) {
    user.notice('The project changed while the checks ran, so they run again.');
    found = await search();
    if ((await look()) !== then)
      user.notice('The project has changed again. The checks have not seen those last edits.');
  }

  const { steps, whole, left } = found;
  const last = steps.at(-1);
  const adopted = last && (await between(store.blobs, last.combined, whole));
  if (last && adopted?.size) {
    await approveShare({ ...last, changes: adopted, commit: false }, last.verdict);
    last.changes = await between(store.blobs, steps.at(-2)?.combined ?? new Map(), whole);
  }
  const landing = { id: after.id, at: after.landed.length };
  stopIfInterrupted(run);
  const isWritten = last && !options.dryRun;
  const { commits = [], problem } = isWritten
    ? await applyTogether(project, steps, whole, { ...options, landing })
    : {};
  for (const one of options.dryRun ? [] : left)
    await recordFailure(one, landing).catch((error: unknown) => user.notice(explain(error)));
  const landed = steps.map(({ name, changes, merged, rivals, regenerated }, at): Landed => {
    return { name, changes: listChanges(changes), merged, mergedWith: rivals, regenerated, commit: commits[at] };
  });
  return {
    ...{ id: after.id, runs, problem },
    landed: [...after.landed, ...landed],
    left: [...after.left.filter(({ name }) => ![...held, ...busy].some((one) => one.name === name)), ...left],
    checks: distinctChecks([...after.checks, ...(last ? found.checks : [])]),
  };
}

async function openEntry({ name, place }: Named, options: LandOptions): Promise<Entry | undefined> {
  const draft = await openDraft(place);
  const { tip, workspace, state, config } = draft;
  const commit = options.commit ?? config['auto-commit'];
  const hasWork = workspace.pendingHere().size > 0 || Boolean(commit && workspace.commits);
  await confirmLeftSaves(place, workspace.changes, hasWork && !options.dryRun);
  if (!hasWork) {
    place.user.notice(`Nothing is pending in ${name}.`);
    return undefined;
  }
  if (state.proposals.length > 0)
    place.user.notice([
      `The proposed edits of ${name} are not landed.`,
      hint`Run ${operation('build')} to make them pending.`,
    ]);
  await noticeGitBranch(place, tip);
  const entry = { name, place, draft, commit, ...(await checksOf(place)) };
  // The turn that it was given back for may have been held to another check than its own.
  entry.checks.push(...(options.after?.left.find((one) => one.name === name)?.checks ?? []));
  await approveShare({ ...entry, changes: workspace.pendingHere() }, entry.verdict);
  return entry;
}

/** A conflict shows by itself. A check that a plan has broken is recorded, so that it holds the plan from then on. */
async function recordFailure(
  { place, reason, message, failure }: Left,
  landing: TogetherOptions['landing'],
): Promise<void> {
  if (reason !== 'check' || !failure || failure.check.isGiven) return;
  const { check, verdict } = failure;
  await recordTurn(place, 'exec', async ({ workspace }) => ({
    summary: `Not landed: ${word(message)}`,
    check: { command: check.command, ...(check.dir && { dir: check.dir }), ...verdict.facts, tries: 1 },
    checked: await fingerprint(workspace),
    landing,
  }));
}

/** The turn that gives a plan back with its conflict or its failure, and the model or agent that last worked on it. */
export async function givingBack({
  place,
  reason,
  message,
  failure,
}: Left): Promise<{ purpose: Purpose; model?: string } | undefined> {
  if (reason === 'refused') return undefined;
  const { model } = (await readLog(place)).find((turn) => turn.model && kindIs(turn.kind, 'modelEdits')) ?? {};
  const [own] = (await checksOf(place)).checks;
  const check = reason === 'check' ? failure?.check : (own ?? failure?.check);
  const turn = {
    outsideAgent: agentOf({ model }),
    check: check?.command,
    checkDir: check && `${place.root}/${check.dir ?? ''}`,
    neverApplies: true,
  };
  const resolving = await resolution(place);
  if (resolving) return { model, purpose: { ...resolving, ...turn } };
  if (!failure || reason !== 'check') return undefined;
  const { command, dir } = failure.check;
  const content = `Other work has been applied to the project, and yours could not join it. ${word(message)} Make your work pass, and keep what the other work does.`;
  const opening = [
    { role: 'user', kind: 'notice', content } as const,
    failureMessage(command, failure.verdict, FAILURE_BYTES, dir),
  ];
  return { model, purpose: { ...turn, kind: 'debug', mode: 'tell', summary: `Debug ${command}`, opening } };
}
