import { either, hint, operation, PlankError } from '../../../errors.ts';
import { agentOf, isPrompt } from '../../../store/format.ts';
import { Outline, type TurnLine } from '../../../store/outline.ts';
import { listBranches, listCheckpoints, listPlans, readNotes } from '../../../store/plans.ts';
import { allTips, findPlace, type Place, type Project, requirePlace, tipId } from '../place.ts';

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** Whether a word counts prompts. A longer number is the start of an id. */
export function isCount(word: string): boolean {
  return /^\d{1,3}$/.test(word);
}

/** A branch's turns, newest first. */
export function readLog(place: Place): Promise<TurnLine[]> {
  return new Outline(place.store, place.plan).path(tipId(place));
}

/** A turn as a log gives it in JSON. */
export function logEntry({ id, parent, kind, status, summary, time, check, model }: TurnLine): object {
  return { id, parent: parent ?? null, kind, status, summary, time, check, agent: agentOf({ model }) };
}

/** The branch's n-th prompt, counted from 1; a negative `n` counts from the end, so -1 is the last. */
export async function nthPrompt(place: Place, n: number): Promise<TurnLine & { parent: string }> {
  const prompts = (await readLog(place)).filter(isPrompt).reverse();
  const prompt = n === 0 ? undefined : prompts.at(n > 0 ? n - 1 : n);
  if (prompt?.parent) return { ...prompt, parent: prompt.parent };
  if (prompts.length === 0) throw new PlankError('usage', `${place.plan}/${place.branch} has no prompt yet.`);
  throw new PlankError(
    'usage',
    `${Math.abs(n)} is not from 1 to ${prompts.length}, the number of prompts on this plan branch.`,
    {
      next: hint`Run ${operation('log')} to see them.`,
    },
  );
}

/** Where a turn is among its prompts, in words. A move back from `left` names the first prompt that it took back. */
export async function describePosition({ store, plan }: Place, id: string, left?: string): Promise<string> {
  const outline = new Outline(store, plan);
  const log = await outline.path(id);
  const prompts = log.filter(isPrompt);
  const next = left === undefined ? undefined : (await outline.path(left, (each) => each === id)).at(-1);
  if (next?.parent === id && isPrompt(next)) return `before prompt ${prompts.length + 1}: ${next.summary}`;
  const [last] = prompts;
  if (!last) return 'before any prompt';
  return `after prompt ${prompts.length}: ${last.summary}${last.id === id ? '' : ` (then: ${log[0]?.summary})`}`;
}

/** The turn that a user names, and its plan: the present one, unless the name is `plan/name` or only a plan's. */
export async function findTurnAnywhere(place: Place, name: string): Promise<{ place: Place; id: string }> {
  const { store, plan } = place;
  const isPlan = name !== plan && !isCount(name) && !namedTurn(place, name) && listPlans(store).includes(name);
  const [, other = isPlan ? name : undefined, rest] = /^([^/]+)\/(.*)$/s.exec(name) ?? [];
  if (other === undefined) return { place, id: await findInPlan(place, name) };
  const there = other === plan ? place : requirePlace({ ...place, asked: { plan: other } });
  return { place: there, id: rest ? await findInPlan(there, rest) : tipId(there) };
}

/** The id of a turn of this plan, for a command that moves through its history. */
export async function findTurn(place: Place, name: string): Promise<string> {
  const found = await findTurnAnywhere(place, name);
  if (found.place.plan === place.plan) return found.id;
  throw new PlankError('usage', `${name} is not in the plan ${place.plan}.`, {
    next: either(hint`Bring its changes here with ${operation('merge')}`, hint`go there with ${operation('switch')}`),
  });
}

function namedTurn({ store, plan }: Place, name: string): string | undefined {
  return listBranches(store, plan).get(name) ?? listCheckpoints(store, plan).get(name);
}

/** A name is a branch, a checkpoint, a prompt's number or the start of an id. */
async function findInPlan(place: Place, name: string): Promise<string> {
  const { store, plan } = place;
  const named = namedTurn(place, name);
  if (named) return named;
  if (isCount(name)) return (await nthPrompt(place, Number(name))).id;
  const known = /^[0-9a-f]{4,40}$/i.test(name) ? await new Outline(store, plan).reach(allTips(place)) : new Map();
  const [match, ...others] = [...known.keys()].filter((id) => id.startsWith(name.toLowerCase()));
  if (match && others.length === 0) return match;
  if (match) throw new PlankError('usage', `Several turns start with ${name}.`, { next: 'Give more of the id.' });
  throw new PlankError('usage', `${name} is not a turn of the plan ${plan}.`, {
    next: 'Give a branch, plan/branch, a checkpoint, the number of a prompt, or at least four characters of an id from the log.',
  });
}

/** The branches of the other plans that are not archived, as `plan/branch`. */
export function otherBranches({ store, plan }: Place): string[] {
  const others = listPlans(store).filter((name) => name !== plan && !readNotes(store, name).archived);
  return others.flatMap((name) => [...listBranches(store, name).keys()].map((branch) => `${name}/${branch}`));
}

/** The names that an argument can be completed to, each with a description. */
export async function namesOf(
  project: Project,
  kind: 'plan' | 'branch' | 'checkpoint' | 'turn',
): Promise<[string, string][]> {
  const described = (names: Iterable<string>, what: string) => [...names].map((name): [string, string] => [name, what]);
  const place = kind === 'plan' ? undefined : findPlace(project);
  if (!place) return kind === 'plan' ? described(listPlans(project.store), 'plan') : [];
  const branches = described(listBranches(place.store, place.plan).keys(), 'branch');
  const checkpoints = described(listCheckpoints(place.store, place.plan).keys(), 'checkpoint');
  if (kind !== 'turn') return kind === 'branch' ? branches : checkpoints;
  return [
    ...(await readLog(place)).flatMap(({ id, summary }) => described([shortId(id)], summary)),
    ...checkpoints,
    ...branches,
    ...described(otherBranches(place), 'branch'),
  ];
}
