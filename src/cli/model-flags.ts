import { Flags, type Interfaces } from '@oclif/core';
import { PlankError } from '../errors.ts';
import type { ModelOptions, Provider } from '../models/types.ts';

const helpGroup = 'MODEL';

/** A flag that takes a decimal number within bounds. */
const decimal = Flags.custom<number, { min: number; max: number }>({
  async parse(input, _context, { min, max }) {
    const value = input.trim() === '' ? Number.NaN : Number(input);
    if (value >= min && value <= max) return value;
    throw new Error(`Expected a number from ${min} to ${max} but received: ${input}`);
  },
});

/** The flags of every command that runs a model. */
export const modelFlags = {
  provider: Flags.option({ options: ['local', 'openai', 'anthropic'] as const })({
    summary: 'What runs the model; local unless set',
    helpGroup,
  }),
  model: Flags.string({
    char: 'm',
    summary: 'The model; locally, a catalogue name, a .gguf file or an hf: address',
    helpValue: '<name>',
    helpGroup,
  }),
  'base-url': Flags.string({ summary: "A hosted provider's address", helpValue: '<url>', helpGroup }),
  'api-key': Flags.string({
    summary: "A hosted provider's key, in place of OPENAI_API_KEY or ANTHROPIC_API_KEY",
    helpValue: '<key>',
    helpGroup,
  }),
  ctx: Flags.integer({ summary: 'The context window, in tokens', min: 256, helpValue: '<tokens>', helpGroup }),
  'max-output': Flags.integer({ summary: 'The longest reply, in tokens', min: 1, helpValue: '<tokens>', helpGroup }),
  temp: decimal({ summary: 'The sampling temperature', min: 0, max: 2, helpValue: '<0..2>', helpGroup }),
  seed: Flags.integer({ summary: 'The sampling seed', min: 0, max: 2 ** 32 - 2, helpValue: '<n>', helpGroup }),
  think: Flags.option({ options: ['off', 'low', 'high'] as const })({
    summary: 'How much the model reasons before it answers',
    helpGroup,
  }),
  actions: Flags.option({ options: ['native', 'guided'] as const })({
    summary: 'Whether the model calls tools itself, or is asked one narrow question at a time',
    helpGroup,
  }),
};

export type ModelFlags = Partial<Interfaces.InferredFlags<typeof modelFlags>>;

interface EngineSettings {
  'engine.provider'?: Provider;
  'engine.model'?: string;
  'engine.baseUrl'?: string;
  'engine.ctx'?: number;
  'engine.stallSecs': number;
}

/** What flags and settings together say about the model. Flags win. */
export function modelOptions(flags: ModelFlags, settings: EngineSettings): ModelOptions {
  const usual = settings['engine.provider'] ?? 'local';
  const provider = flags.provider ?? usual;
  // A model or an address that was set for one provider means nothing to another, which would be sent the key.
  const inherited: Partial<EngineSettings> = provider === usual ? settings : {};
  if (provider === 'local') refuse(flags, ['base-url', 'api-key'], 'needs --provider openai or --provider anthropic');
  if (flags.model?.trim() === '') throw new PlankError('usage', '--model needs a name.');
  if (flags['base-url'] !== undefined) requireHttpUrl('--base-url', flags['base-url']);
  return {
    provider,
    model: flags.model ?? inherited['engine.model'],
    baseUrl: flags['base-url'] ?? inherited['engine.baseUrl'],
    apiKey: flags['api-key'],
    ctx: flags.ctx ?? inherited['engine.ctx'],
    maxOutput: flags['max-output'],
    temperature: flags.temp,
    seed: flags.seed,
    think: flags.think,
    actions: flags.actions,
    stallSecs: settings['engine.stallSecs'],
  };
}

function refuse(flags: ModelFlags, names: readonly (keyof ModelFlags)[], reason: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new PlankError('usage', `--${given} ${reason}.`);
}

function requireHttpUrl(flag: string, text: string): void {
  if (URL.canParse(text) && ['http:', 'https:'].includes(new URL(text).protocol)) return;
  throw new PlankError('usage', `${flag} ${text} is not an address that starts with http:// or https://.`);
}
