import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { THINK_LEVELS } from '../../config/setting-keys.ts';
import { PlankError } from '../../errors.ts';
import { PROVIDERS } from '../../models/hosted/providers.ts';
import { allDownloaded } from '../../models/local/weights/library.ts';
import type { ModelOptions } from '../../models/types.ts';

const USUAL = 'default';

/** What the user has picked in an editor. It holds only for the provider that it was picked for. */
export type ModelChoice = Partial<Pick<ModelOptions, 'provider' | 'model' | 'think'>>;

export function withChoice(usual: ModelOptions, { provider, model, think }: ModelChoice): ModelOptions {
  const isOther = provider === usual.provider && model !== undefined && model !== usual.model;
  // These describe one model, and say nothing of the next.
  const other = isOther && { model, ctx: undefined, maxOutput: undefined, actions: undefined };
  return { ...usual, ...other, think: think ?? usual.think };
}

/** The configured model, those that the user has priced or downloaded, and the provider's main ones. */
function namesFor({ provider, model, baseUrl, remote, prices = {} }: ModelOptions): string[] {
  const others = provider === 'local' ? allDownloaded().map(({ name }) => name) : Object.keys(prices);
  const main = provider === 'local' || baseUrl ? [] : (PROVIDERS[provider].mainModels ?? []);
  return [...new Set([model ?? USUAL, ...(remote ? [] : [...others, ...main])])];
}

export function modelPickers(usual: ModelOptions, choice: ModelChoice): SessionConfigOption[] {
  const { model = USUAL, think = USUAL } = withChoice(usual, choice);
  const picker = (id: string, name: string, category: string, currentValue: string, values: readonly string[]) => {
    const options = values.map((value) => ({ value, name: value }));
    return { id, name, category, type: 'select' as const, currentValue, options };
  };
  return [
    picker('model', 'Model', 'model', model, namesFor(usual)),
    picker('think', 'Thinking', 'thought_level', think, usual.think ? THINK_LEVELS : [USUAL, ...THINK_LEVELS]),
  ];
}

export function pick(usual: ModelOptions, choice: ModelChoice, id: string, value: unknown): ModelChoice {
  const think = THINK_LEVELS.find((level) => level === value);
  if (id === 'think' && (think || value === USUAL)) return { ...choice, think };
  const model = id === 'model' ? namesFor(usual).find((name) => name === value) : undefined;
  if (model) return { ...choice, provider: usual.provider, model: model === USUAL ? undefined : model };
  const isKnown = id === 'model' || id === 'think';
  throw new PlankError(
    'usage',
    isKnown ? `The option ${id} has no value ${value}.` : `There is no option named ${id}.`,
  );
}
