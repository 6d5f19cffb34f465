import { relative } from 'node:path';
import { closest } from 'fastest-levenshtein';
import { hasKey, withoutKey, withValue } from '../../../config/jsonc-edit.ts';
import { requireValue, type Value } from '../../../config/keys.ts';
import { sha256 } from '../../../config/paths.ts';
import {
  defaultPlanConfig,
  isLevel,
  isPlanKeyName,
  LEVELS,
  levelValues,
  PLAN_KEY_NAMES,
  PLAN_KEYS,
  type PlanConfig,
  planConfig,
  planDefaultsFile,
} from '../../../config/plan-config.ts';
import { editJsonFile, editTextFile, placeToWrite } from '../../../config/save.ts';
import { isSettingName, SETTING_NAMES, type SettingName, settingKey } from '../../../config/setting-keys.ts';
import { isKeyLike } from '../../../config/settings.ts';
import { isRecorded } from '../../../config/trust.ts';
import { readUserFile } from '../../../config/user-file.ts';
import { type Hint, hint, operation, PlankError } from '../../../errors.ts';
import { ensurePlace } from '../../plans/create.ts';
import { type Project, readTip } from '../../plans/place.ts';
import { recordTurn } from '../../plans/record.ts';
import { grantTrust, guardedSettings } from './trust.ts';

/** One key and its new value. With none, it goes back to its default. */
export interface ConfigChange {
  key: keyof PlanConfig;
  value?: Value;
}

export interface Configured {
  /** `null` if it is new plans that were configured. */
  plan: string | null;
  config: PlanConfig;
}

/** A change as typed on the command line. */
export function parseChange(key: string, text: string | undefined): ConfigChange {
  if (key === 'auto-mode') {
    if (isLevel(text ?? 'semi')) return { key, value: text ?? 'semi' };
    throw new PlankError('usage', `${text} is not a level.`, { next: `Choose from: ${LEVELS.join(', ')}.` });
  }
  if (!isPlanKeyName(key)) throw wrongKey(key);
  return { key, value: text === undefined ? undefined : requireValue(key, PLAN_KEYS[key], text) };
}

/** Changes the plan's configuration, as a turn. Where no plan is current, this starts one. */
export async function configurePlan(project: Project, { key, value }: ConfigChange): Promise<Configured> {
  const place = await ensurePlace(project);
  await recordTurn(place, 'config', async ({ state, config }) => {
    const values = key === 'auto-mode' && isLevel(value) ? levelValues(value) : { [key]: value ?? planConfig()[key] };
    const changed = planConfig({ ...config, ...values });
    if (JSON.stringify(changed) === JSON.stringify(config)) return undefined;
    state.config = changed;
    return { summary: value === undefined ? `Unset ${key}` : `Set ${key} to ${value}` };
  });
  return { plan: place.plan, config: planConfig((await readTip(place)).state.config) };
}

/** Changes what new plans start with, in all the user's projects. */
export function configureNewPlans({ user }: Pick<Project, 'user'>, { key, value }: ConfigChange): Configured {
  const replaced = key === 'auto-mode' && isLevel(value) ? Object.keys(levelValues(value)) : [];
  editJsonFile(planDefaultsFile(), (text) => {
    const rest = replaced.reduce((left, name) => withoutKey(left, [name]), text);
    return value === undefined ? withoutKey(rest, [key]) : withValue(rest, [key], value);
  });
  return { plan: null, config: defaultPlanConfig(user.notice) };
}

/** Sets a key in the user's file or the project's, or with no `text` removes it. Gives the file's path. */
export function setSetting(
  root: string,
  whose: 'user' | 'project',
  name: SettingName,
  text: string | undefined,
): string {
  const value = text === undefined ? undefined : requireValue(name, settingKey(name), text);
  const { source, path } = placeToWrite(root, whose, 'settings.json');
  const before = readUserFile(path).value ?? '';
  const nested = name.split('.');

  editJsonFile(path, (old) => {
    if (value === undefined) return withoutKey(withoutKey(old, [name]), nested);
    return hasKey(old, [name]) ? withValue(withoutKey(old, nested), [name], value) : withValue(old, nested, value);
  });

  // The user's own change needs no `plank trust`, but it must not vouch for what a clone put in the same file.
  const others = guardedSettings(before).filter((setting) => !setting.startsWith(`${name}=`));
  const after = readUserFile(path).value ?? '';
  const vouches = others.length === 0 || isRecorded(root, path, before);
  if (source === 'project' && vouches && guardedSettings(after).length > 0) {
    grantTrust(root, [{ path: relative(root, path), digest: sha256(after) }]);
  }
  return path;
}

/** The error for a name that a command cannot use, which says where the name belongs. */
export function wrongKey(name: string): PlankError {
  const usage = (message: string, next: Hint): PlankError => new PlankError('usage', message, { next });
  if (isSettingName(name)) return usage(`${name} is a setting.`, hint`Use ${operation('config')} ${name} <value>.`);

  if (isKeyLike(name))
    return usage('An API key is never a setting.', "Put it in the provider's variable, such as OPENAI_API_KEY.");
  const guess = SETTING_NAMES.find((known) => known.toLowerCase().endsWith(`.${name.toLowerCase()}`));
  return usage(`There is no key named ${name}.`, [
    `Did you mean ${guess ?? closest(name, [...SETTING_NAMES, ...PLAN_KEY_NAMES, 'auto-mode'])}?`,
    hint`Run ${operation('config')} for the list.`,
  ]);
}

/** Adds an item to the user's memory or the project's, unless it is there already. Gives the file's path. */
export function remember(root: string, whose: 'user' | 'project', text: string): string {
  if (!text.trim()) {
    throw new PlankError('usage', 'There is nothing to remember.', {
      next: hint`Use it as: ${operation('remember')} <text>`,
    });
  }
  const { path } = placeToWrite(root, whose, 'MEMORY.md');
  editTextFile(path, (before) => {
    const eol = before.includes('\r\n') ? '\r\n' : '\n';
    const item = `- ${text.trim().replace(/\r?\n/g, `${eol}  `)}${eol}`;
    const lines = before === '' || before.endsWith('\n') ? before : before + eol;
    return `\n${lines}`.includes(`\n${item}`) ? before : lines + item;
  });
  return path;
}
