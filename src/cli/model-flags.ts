import { resolve } from 'node:path';
import type { Interfaces } from '@oclif/core';
import * as Flags from '@oclif/core/flags';
import { isLoopback } from '../config/environment.ts';
import { type Key, requireValue, type Value, type ValueOf } from '../config/keys.ts';
import { asFields, MODEL_OPTIONS } from '../config/options.ts';
import { SETTING_KEYS } from '../config/setting-keys.ts';
import type { Settings } from '../config/settings.ts';
import { PlankError } from '../errors.ts';
import { localWithSettings, speaksMessages, withSettings } from '../models/open.ts';
import type { LocalOptions, ModelOptions } from '../models/types.ts';
import { typed } from '../ui/terms.ts';
import { countFlag, inGroup, switchFlag, textFlag } from './flags.ts';

/** A flag that takes a decimal number within bounds. */
const decimal = Flags.custom<number, { min: number; max: number }>({
  async parse(input, _context, { min, max }) {
    const value = input.trim() === '' ? Number.NaN : Number(input);
    if (value >= min && value <= max) return value;
    throw new Error(`Expected a number from ${min} to ${max} but received: ${input}`);
  },
});

/** A flag that overrides a key, and takes the same values. */
export function keyFlag<K extends Key>(
  key: K,
  more: { helpValue?: string; char?: 'm'; summary?: string } = {},
): Interfaces.OptionFlag<ValueOf<K> | undefined> {
  const flag = Flags.custom<Value>({
    summary: key.unset ? `${key.summary}. Default: ${key.unset}` : key.summary,
    options: key.type === 'choice' ? key.options : undefined,
    parse: async (text) => requireValue('It', key, text),
  });
  return flag(more) as never;
}

/** How this machine runs a local model. */
export const localFlags = inGroup('LOCAL', {
  backend: keyFlag(SETTING_KEYS['engine.backend']),
  threads: keyFlag(SETTING_KEYS['engine.threads'], { helpValue: '<n>' }),
  power: keyFlag(SETTING_KEYS['engine.power'], { helpValue: '<1..100>' }),
  'no-daemon': switchFlag('Run the model in this process, not in the resident engine'),
  'ssd-streaming': switchFlag('Page the weights from disk, for a model larger than memory'),
  mtp: textFlag('A small draft model, for speculative decoding', '<draft.gguf>'),
  'mtp-draft': countFlag('The most tokens to draft at a time. Default: 7', {
    max: 32,
    dependsOn: ['mtp'],
    helpValue: '<1..32>',
  }),
  'mtp-margin': decimal({
    summary: 'The confidence needed to draft a token. Default: 0.8',
    min: 0,
    max: 1,
    dependsOn: ['mtp'],
    helpValue: '<0..1>',
  }),
});

function localOptions(flags: ModelFlags, settings: Settings): LocalOptions {
  const draftPath = flags.mtp === undefined ? undefined : resolve(flags.chdir ?? '.', flags.mtp);
  const given = asFields(flags, ['threads', 'backend', 'power', 'ssd-streaming']);
  const draft = draftPath ? { path: draftPath, tokens: flags['mtp-draft'], margin: flags['mtp-margin'] } : undefined;
  return localWithSettings({ ...given, daemon: !flags['no-daemon'], draft }, settings);
}

/** What runs a model, and how it is reached. */
export const providerFlags = {
  provider: keyFlag(SETTING_KEYS['engine.provider']),
  'base-url': textFlag("A hosted provider's address", '<url>'),
  'api-key': textFlag("A hosted provider's key, instead of a variable such as OPENAI_API_KEY", '<key>'),
  api: keyFlag(SETTING_KEYS['engine.api']),
};

/** The flags of every command that runs a model. */
export const modelFlags = inGroup('MODEL', {
  ...providerFlags,
  model: textFlag('The model. A local one is a catalogue name, a .gguf file or an hf: address', '<name>', {
    char: 'm',
  }),
  ctx: keyFlag(SETTING_KEYS['engine.ctx'], { helpValue: '<tokens>' }),
  'max-output': countFlag('The longest reply, in tokens', { helpValue: '<tokens>' }),
  temp: decimal({ summary: 'The sampling temperature', min: 0, max: 2, helpValue: '<0..2>' }),
  seed: countFlag('The sampling seed', { min: 0, max: 2 ** 32 - 2 }),
  think: keyFlag(SETTING_KEYS['engine.think']),
  actions: Flags.option({ options: ['native', 'guided'] as const })({
    summary: 'Whether the model calls tools itself, or is asked one narrow question at a time',
  }),
  ...localFlags,
  remote: textFlag('Use the model of a plank serve at this address', '<url>'),
  'remote-token': textFlag('The token for --remote, instead of PLANK_REMOTE_TOKEN', '<token>'),
  insecure: switchFlag('Allow --remote over plain http to another machine'),
});

export type ModelFlags = Partial<Interfaces.InferredFlags<typeof modelFlags>> & { chdir?: string };

const LOCAL_ONLY = Object.keys(localFlags);

/** What flags and settings together say about the model. Flags win. */
export function modelOptions(flags: ModelFlags, settings: Settings): ModelOptions {
  const chosen = {
    ...asFields(flags, [...MODEL_OPTIONS, 'model', 'api', 'seed', 'actions']),
    temperature: flags.temp,
    local: localOptions(flags, settings),
    remote: remoteOf(flags),
  };
  const options = withSettings(chosen, settings, flags.chdir ?? '.');
  const { provider } = options;
  if (provider !== 'local') refuse(flags, LOCAL_ONLY, `is for a local model, and the provider is ${provider}`);
  if (speaksMessages(provider)) refuse(flags, ['api'], "is for providers that speak OpenAI's formats");
  if (flags.model?.trim() === '') throw new PlankError('usage', '--model needs a name.');
  if (flags['base-url'] !== undefined) httpUrl('--base-url', flags['base-url']);
  return options;
}

function remoteOf(flags: ModelFlags): ModelOptions['remote'] {
  if (flags.remote === undefined) {
    refuse(flags, ['remote-token', 'insecure'], 'needs --remote');
    return undefined;
  }
  refuse(flags, Object.keys(providerFlags), 'and --remote exclude each other');
  refuse(flags, LOCAL_ONLY, `cannot be used with --remote: pass it to ${typed('serve')}`);
  const url = httpUrl('--remote', flags.remote);
  if (url.protocol === 'http:' && !isLoopback(url.hostname) && !flags.insecure) {
    throw new PlankError(
      'usage',
      `--remote ${flags.remote} would send your code and token over the network unencrypted.`,
      { next: 'Use https or an SSH tunnel to localhost, or pass --insecure.' },
    );
  }
  const token = flags['remote-token'] || process.env.PLANK_REMOTE_TOKEN || undefined;
  return { url: url.origin + url.pathname, token: token && headerToken(token) };
}

/** A token as it goes into a header. */
export function headerToken(token: string): string {
  if (/^[!-~]+$/.test(token.trim())) return token.trim();
  throw new PlankError('usage', 'A token must be printable ASCII, with no spaces.');
}

function refuse(flags: Record<string, unknown>, names: readonly string[], reason: string): void {
  const given = names.find((name) => flags[name] !== undefined && flags[name] !== false);
  if (given) throw new PlankError('usage', `--${given} ${reason}.`);
}

function httpUrl(flag: string, text: string): URL {
  if (URL.canParse(text) && ['http:', 'https:'].includes(new URL(text).protocol)) return new URL(text);
  throw new PlankError('usage', `${flag} ${text} is not an address that starts with http:// or https://.`);
}
