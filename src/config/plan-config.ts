import { join } from 'node:path';
import { readJsonc } from './jsonc.ts';
import { accepts, defaultsOf, expected, type Key, type ValuesOf } from './keys.ts';
import { plankHome } from './paths.ts';
import { type Notice, unreadableGuard } from './user-file.ts';

/** The defaults are the level `semi`. */
export const PLAN_KEYS = {
  'auto-continue': { type: 'boolean', default: true, summary: 'Continue with the next task without being told' },
  'auto-build': { type: 'boolean', default: true, summary: 'Turn proposed edits into pending changes' },
  'auto-update-context': { type: 'boolean', default: true, summary: 'Refresh changed context without asking' },
  'can-exec': { type: 'boolean', default: true, summary: 'Let the model run commands' },
  'auto-load-context': { type: 'boolean', default: true, summary: 'Let the model read files that were not loaded' },
  'auto-exec': { type: 'boolean', default: true, summary: 'Run sandboxed commands without asking' },
  'auto-apply': { type: 'boolean', default: false, summary: 'Apply when a turn finishes' },
  'auto-debug': { type: 'boolean', default: false, summary: 'Have the model try again if its last command failed' },
  'auto-commit': { type: 'boolean', default: false, summary: 'Commit what is applied' },
  'auto-revert': { type: 'boolean', default: true, summary: 'Revert applied changes when you rewind past them' },
  'auto-debug-tries': {
    type: 'integer',
    min: 1,
    max: 100,
    default: 5,
    summary: 'How many times to try fixing a failing check or command',
  },
  check: { type: 'text', unset: 'none', summary: 'A command that must pass before a turn is done' },
  budget: { type: 'dollars', unset: 'none', summary: 'The most that the plan may cost, in US dollars' },
} as const satisfies Record<string, Key>;

export type PlanKeyName = keyof typeof PLAN_KEYS;
export const PLAN_KEY_NAMES = Object.keys(PLAN_KEYS) as PlanKeyName[];

export const LEVELS = ['none', 'basic', 'plus', 'semi', 'full'] as const;
export type Level = (typeof LEVELS)[number];

type PlanValues = ValuesOf<typeof PLAN_KEYS>;
export type PlanConfig = PlanValues & { 'auto-mode': Level | 'custom' };

/** The lowest level at which each of these keys is on. */
const ON_FROM = {
  'auto-continue': 'basic',
  'auto-build': 'basic',
  'auto-update-context': 'plus',
  'can-exec': 'plus',
  'auto-load-context': 'semi',
  'auto-exec': 'semi',
  'auto-apply': 'full',
  'auto-debug': 'full',
} as const;

export function isPlanKeyName(name: string): name is PlanKeyName {
  return Object.hasOwn(PLAN_KEYS, name);
}

export function isLevel(name: unknown): name is Level {
  return LEVELS.includes(name as Level);
}

/** Every key but `check` and `budget`, which belong to the project more than to a level. */
export function levelValues(level: Level): PlanValues {
  const switches = Object.entries(ON_FROM).map(([name, from]) => [name, LEVELS.indexOf(level) >= LEVELS.indexOf(from)]);
  return { ...defaultsOf(PLAN_KEYS), ...Object.fromEntries(switches) };
}

/** A whole configuration. A key that is missing or wrong takes its level's value, and `auto-mode` is worked out afresh. */
export function planConfig(stored: Partial<PlanConfig> = {}): PlanConfig {
  const given = PLAN_KEY_NAMES.filter((name) => accepts(PLAN_KEYS[name], stored[name]));
  const values: PlanValues = {
    ...levelValues(isLevel(stored['auto-mode']) ? stored['auto-mode'] : 'semi'),
    ...Object.fromEntries(given.map((name) => [name, stored[name]])),
  };
  const matches = (level: Level): boolean =>
    Object.entries(levelValues(level)).every(([name, value]) => values[name as PlanKeyName] === value);
  return { 'auto-mode': LEVELS.find(matches) ?? 'custom', ...values };
}

export function planDefaultsFile(): string {
  return join(plankHome(), 'plan-defaults.json');
}

/** What new plans start with. Only the user's own file counts, so that a clone can never turn on applying. */
export function defaultPlanConfig(notice: Notice): PlanConfig {
  const path = planDefaultsFile();
  const { value: stored = {}, problem } = readJsonc(path);
  // The defaults may allow more than the file does, so nothing stands in for it.
  if (problem) throw unreadableGuard(path, problem);
  for (const [name, value] of Object.entries(stored)) {
    const wrong = (wanted: string): Error => unreadableGuard(path, `${JSON.stringify(name)} must be ${wanted}`);
    if (name === 'auto-mode') {
      if (!isLevel(value)) throw wrong(`one of ${LEVELS.join(', ')}`);
    } else if (!isPlanKeyName(name)) notice(`${path}: ${JSON.stringify(name)} is ignored: there is no such key.`);
    else if (!accepts(PLAN_KEYS[name], value)) throw wrong(expected(PLAN_KEYS[name]));
  }
  return planConfig(stored);
}
