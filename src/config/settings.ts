import { relative } from 'node:path';
import { type Hint, hint, operation } from '../errors.ts';
import { environment } from './environment.ts';
import { isObject, type JsonObject, parseJsonc } from './jsonc.ts';
import { accepts, defaultsOf, expected, type Value, type ValuesOf, valueText } from './keys.ts';
import { isPlanKeyName } from './plan-config.ts';
import { isSettingName, SETTING_KEYS, SETTING_NAMES, type SettingName, settingKey } from './setting-keys.ts';
import { isTrusted, untrustedNotice, untrustedPrograms, wasTrusted } from './trust.ts';
import { type ConfigPlace, configPlaces, type Notice, readUserFile, unreadableGuard } from './user-file.ts';

/** A key that is absent is left to the engine to choose. No `engine.provider` means `local`. */
export type Settings = ValuesOf<typeof SETTING_KEYS>;

/** A value that someone set. `from` is the file or the variable that holds it. */
export interface Chosen {
  value: Value;
  source: 'user' | 'project' | 'environment';
  from: string;
}

type Layer = Map<SettingName, Chosen>;

/** Set for one provider, these mean nothing to another, whose key would go to the wrong address. */
const PER_PROVIDER = ['engine.model', 'engine.baseUrl', 'engine.api', 'engine.ctx'] as const;

/**
 * The settings in force. Each fault in a file is one notice. One more notice names all that the project may not do until
 * it is trusted, its hooks and MCP servers included.
 */
export function loadSettings(root: string, notice: Notice): Settings {
  const values = [...chosenSettings(root, notice)].map(([name, { value }]) => [name, value]);
  return { ...defaultsOf(SETTING_KEYS), ...Object.fromEntries(values) };
}

export type CommandSettings = Pick<Settings, 'setup' | 'env' | 'services'>;

/** What commands are run with. Where they are not `confined`, a project's own settings need trust. */
export function loadCommandSettings(root: string, isConfined: boolean, notice: Notice): CommandSettings {
  const chosen = [...chosenSettings(root, () => {})].filter(([name, { source, from: path }]) => {
    if (!settingKey(name).confined) return false;
    if (isConfined || source !== 'project' || isTrusted(root, { source, path }, readUserFile(path).value ?? ''))
      return true;
    notice(untrustedNotice([`${relative(root, path)} (${name})`]));
    return false;
  });
  return Object.fromEntries(chosen.map(([name, { value }]) => [name, value]));
}

/** The settings that are not left to their defaults, each with where it came from. */
export function chosenSettings(root: string, notice: Notice): Layer {
  const skipped = untrustedPrograms(root);
  const layers = configPlaces(root, 'settings.json').map((place) => {
    const { layer, text, problem } = fileLayer(place, notice);
    // A trusted file may be what keeps this project's code from the user's usual provider.
    if (problem && place.source === 'project' && wasTrusted(root, place)) throw unreadableGuard(place.path, problem);
    if (problem) notice(`${place.path} is ignored: ${problem}.`);
    const guarded = [...layer.keys()].filter((name) => settingKey(name).trusted);
    if (guarded.length === 0 || isTrusted(root, place, text)) return layer;
    for (const name of guarded) layer.delete(name);
    skipped.push(`${relative(root, place.path)} (${guarded.join(', ')})`);
    return layer;
  });
  if (skipped.length > 0) notice(untrustedNotice(skipped));
  return [...layers, environmentLayer(notice)].reduce(overlay);
}

/** What the files change, as a notice, or `undefined` if they change nothing. Flags gave the `overridden` keys. */
export function settingsLine(root: string, overridden: readonly string[] = []): string | undefined {
  const changed = [...chosenSettings(root, () => {})].filter(([name, { value, source }]) => {
    const key = settingKey(name);
    if (key.confined) return false;
    return source !== 'environment' && !overridden.includes(name) && String(value) !== String(key.default ?? key.unset);
  });
  if (changed.length === 0) return undefined;
  const files = new Set(changed.map(([, { from }]) => from));
  const values = changed.map(([name, { value }]) => `${name.replace(/^engine\./, '')}=${valueText(value)}`);
  return `settings in effect (${[...files].join(', ')}): ${values.join(', ').replaceAll('\n', ' ')}`;
}

/** A file's keys and values, whether written `"ui": {"crtOff": …}` or `"ui.crtOff": …`. */
export function flatten(object: JsonObject): [string, unknown][] {
  return Object.entries(object).flatMap(([name, value]): [string, unknown][] => {
    if (name === '$schema') return [];
    if (!isObject(value) || isSettingName(name)) return [[name, value]];
    return Object.entries(value).map(([inner, innerValue]) => [`${name}.${inner}`, innerValue]);
  });
}

export function isKeyLike(name: string): boolean {
  return /api[-_]?key|secret|password/i.test(name);
}

function fileLayer({ source, path }: ConfigPlace, notice: Notice): { layer: Layer; text: string; problem?: string } {
  const layer: Layer = new Map();
  const { value: text = '', problem: unreadable, warning } = readUserFile(path);
  const { value: object = {}, problem = unreadable } = parseJsonc(text);
  if (warning) notice(`${path} ${warning}.`);
  for (const [name, value] of flatten(object)) {
    const ignore = (reason: Hint): void => notice(hint`${path}: ${JSON.stringify(name)} is ignored: ${reason}.`);
    if (!isSettingName(name)) ignore(whyNoSetting(name));
    else if (accepts(settingKey(name), value)) layer.set(name, { value, source, from: path });
    else ignore(`it must be ${expected(settingKey(name))}`);
  }
  return { layer, text, problem };
}

function whyNoSetting(name: string): Hint {
  if (isPlanKeyName(name) || name === 'auto-mode')
    return hint`it is kept with the plan, and ${operation('config')} sets it`;
  return isKeyLike(name) ? 'an API key is never a setting' : 'there is no such setting';
}

function environmentLayer(notice: Notice): Layer {
  const layer: Layer = new Map();
  for (const name of SETTING_NAMES) {
    const key = settingKey(name);
    const value = key.env && environment()[key.env];
    if (!key.env || !value) continue;
    if (accepts(key, value)) layer.set(name, { value, source: 'environment', from: key.env });
    else notice(`${key.env} is ignored: it must be ${expected(key)}.`);
  }
  return layer;
}

function overlay(below: Layer, above: Layer): Layer {
  const [before, after] = [below, above].map((layer) => layer.get('engine.provider')?.value);
  if (before && after && before !== after) for (const name of PER_PROVIDER) below.delete(name);
  return new Map([...below, ...above]);
}
