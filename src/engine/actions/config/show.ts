import type { Key, Value } from '../../../config/keys.ts';
import {
  defaultPlanConfig,
  PLAN_KEYS,
  type PlanConfig,
  planConfig,
  planDefaultsFile,
} from '../../../config/plan-config.ts';
import { SETTING_NAMES, settingKey } from '../../../config/setting-keys.ts';
import { chosenSettings } from '../../../config/settings.ts';
import type { Notice } from '../../../config/user-file.ts';
import { findPlace, type Project, readTip } from '../../plans/place.ts';

/** A key's value in force, and where it came from. */
export interface Shown {
  key: string;
  /** `null` where Plank chooses; `unset` then says how. */
  value: Value | null;
  unset?: string;
  source: 'default' | 'user' | 'project' | 'environment' | 'plan';
  /** The file, the variable or the plan. */
  from?: string;
  summary: string;
}

const AUTO_MODE: Key = { type: 'text', summary: 'How much the plan does without asking; it sets the keys below' };

export function showSettings(root: string, notice: Notice): Shown[] {
  const chosen = chosenSettings(root, notice);
  return SETTING_NAMES.map((name) => {
    const key = settingKey(name);
    const { value = key.default, source = 'default', from } = chosen.get(name) ?? {};
    return { ...described(name, key, value), source, from };
  });
}

/** The current plan's configuration, or with no plan, what a new one would get. */
export async function showPlanConfig(project: Project): Promise<Shown[]> {
  const place = findPlace(project);
  const config = place ? planConfig((await readTip(place)).state.config) : defaultPlanConfig(project.user.notice);
  const builtIn = planConfig();
  return Object.entries({ 'auto-mode': AUTO_MODE, ...PLAN_KEYS }).map(([name, key]): Shown => {
    const value = config[name as keyof PlanConfig];
    const shown = described(name, key, value);
    if (place) return { ...shown, source: 'plan', from: place.plan };
    if (value === builtIn[name as keyof PlanConfig]) return { ...shown, source: 'default' };
    return { ...shown, source: 'user', from: planDefaultsFile() };
  });
}

function described(name: string, { summary, unset }: Key, value: Value | undefined): Omit<Shown, 'source'> {
  return { key: name, value: value ?? null, ...(value === undefined && { unset }), summary };
}
