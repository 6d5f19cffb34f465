import { defaultPlanConfig } from '../../config/plan-config.ts';
import { PlankError } from '../../errors.ts';
import { copyState } from '../../store/format.ts';
import { withLock } from '../../store/locks.ts';
import { isValidName, listPlans, namesToAvoid } from '../../store/plans.ts';
import { publish } from '../../store/publish.ts';
import { foldCase } from '../../vfs/letter-case.ts';
import { findPlace, type Place, type Project } from './place.ts';
import { advance, newRecord, saveTurn } from './record.ts';

const NAME_WORDS = 4;
const NAME_LENGTH = 32;
const FILLER = /^(a|an|the|to|of|in|on|for|and|that|this|so|is|it|please)$/;

/** Starts a plan and makes it current. Without a `name`, it is named after the first words of `about`. */
export function createPlan(project: Project, naming: { name?: string; about?: string } = {}): Promise<Place> {
  return withLock(project.store.stateDir, 'creating a plan', () => create(project, naming));
}

/** The branch to act on. Where no plan is current, this starts one. */
export async function ensurePlace(project: Project, about?: string): Promise<Place> {
  const existing = findPlace(project);
  return (
    existing ??
    withLock(project.store.stateDir, 'creating a plan', () => findPlace(project) ?? create(project, { about }))
  );
}

async function create(project: Project, { name, about = '' }: { name?: string; about?: string }): Promise<Place> {
  const { store } = project;
  const plan =
    name === undefined ? freeName(slug(about), namesToAvoid(store)) : requireNewName('plan', name, listPlans(store));
  const place = { ...project, plan, branch: 'main' };
  const root = await saveTurn(place, {
    record: await newRecord(project, 'root', undefined, { summary: `Start ${plan}` }),
    state: copyState({ config: defaultPlanConfig(project.user.notice) }),
    changes: new Map(),
    conflicts: [],
  });
  await publish(store, { ...advance(place, root), current: { plan, branch: place.branch } });
  return place;
}

function slug(text: string): string {
  const words =
    text
      .slice(0, 200)
      .toLowerCase()
      .normalize('NFC')
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const name = words
    .filter((word) => !FILLER.test(word))
    .slice(0, NAME_WORDS)
    .join('-');
  return [...name].slice(0, NAME_LENGTH).join('').replace(/-$/, '') || 'untitled';
}

/** `stem`, or else `stem-2` and so on: the first that is not taken. */
export function freeName(stem: string, taken: Iterable<string>): string {
  // Some file systems would take two names that differ only in their letter case for one ref.
  const folded = new Set([...taken].map(foldCase));
  let name = stem;
  for (let suffix = 2; folded.has(foldCase(name)); suffix++) name = `${stem.slice(0, 56)}-${suffix}`;
  return name;
}

export function requireNewName(
  what: 'plan' | 'branch' | 'checkpoint' | 'worktree',
  name: string,
  taken: Iterable<string>,
): string {
  if (!isValidName(name)) {
    throw new PlankError('usage', `${JSON.stringify(name)} is not a valid name for a ${what}.`, {
      next: 'Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or a digit.',
    });
  }
  if (freeName(name, taken) === name) return name;
  throw new PlankError('usage', `There is already a ${what} named ${name}.`, { next: 'Choose another name.' });
}
