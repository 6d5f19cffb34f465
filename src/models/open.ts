import { resolve } from 'node:path';
import type { Settings } from '../config/settings.ts';
import type { User } from '../config/user.ts';
import { hint, operation, option, PlankError } from '../errors.ts';
import { isModelFile } from './local/weights/address.ts';
import type { LocalOptions, Model, ModelOptions, Provider } from './types.ts';

/** Opens the model that the options name. Each engine is loaded only when it is used. */
export async function openModel(options: ModelOptions, user: User): Promise<Model> {
  if (options.remote) return (await import('./local/remote.ts')).openRemote(options, options.remote, user);
  if (options.provider === 'local') return (await import('./local/open.ts')).openLocal(options, user);
  if (speaksMessages(options.provider)) return (await import('./hosted/anthropic.ts')).openAnthropic(options, user);
  return (await import('./hosted/openai.ts')).openOpenAi(options, user);
}

/** Whether a provider speaks Anthropic's format. */
export function speaksMessages(provider: Provider): boolean {
  return provider === 'anthropic' || provider === 'bedrock' || provider === 'vertex';
}

/** A choice of model, with what the settings add to it. The choice wins, and a model file is found from `dir`. */
export function withSettings(chosen: Partial<ModelOptions>, settings: Settings, dir: string): ModelOptions {
  const { remote } = chosen;
  const usual = settings['engine.provider'] ?? 'local';
  const provider = remote ? 'local' : (chosen.provider ?? usual);
  // A model or an address that was set for one provider means nothing to another, which would be sent the key.
  const inherited: Partial<Settings> = provider === usual && !remote ? settings : {};
  const isHere = provider === 'local' && !remote;
  const model = chosen.model ?? inherited['engine.model'];
  const hosted = (chosen.baseUrl && 'base-url') || (chosen.apiKey && 'api-key') || (chosen.api && 'api');
  if (isHere && hosted)
    throw new PlankError(
      'usage',
      hint`${option(hosted)} needs a hosted ${option('provider')}, such as openai or anthropic.`,
    );
  return {
    ...chosen,
    provider,
    model: isHere && model && isModelFile(model) ? resolve(dir, model) : model,
    baseUrl: chosen.baseUrl ?? inherited['engine.baseUrl'],
    api: chosen.api ?? inherited['engine.api'],
    ctx: chosen.ctx ?? inherited['engine.ctx'],
    think: chosen.think ?? settings['engine.think'],
    prices: settings['engine.prices'],
    stallSecs: settings['engine.stallSecs'],
    thinkingToolCalls: settings['engine.thinkingToolCalls'],
    local: isHere ? localWithSettings(chosen.local ?? {}, settings) : undefined,
  };
}

export function localWithSettings(chosen: LocalOptions, settings: Settings): LocalOptions {
  return {
    ...chosen,
    threads: chosen.threads ?? settings['engine.threads'],
    backend: chosen.backend ?? settings['engine.backend'],
    power: chosen.power ?? settings['engine.power'],
    daemon: chosen.daemon !== false && settings['engine.daemon'],
    idleMins: settings['engine.idleMins'],
    speculate: settings['engine.speculate'],
    cacheBytes: settings['kvcache.maxBytes'],
  };
}

/** For a turn that is expected to ask no model, so that it needs no key, download or engine. */
export const NO_MODEL: Model = {
  id: 'no model',
  window: 128_000,
  maxOutput: 0,
  actions: 'native',
  steers: false,
  seesImages: false,
  async respond() {
    throw new PlankError('unfinished', 'The rest of this turn needs a model.', {
      next: hint`Run ${operation('continue')}.`,
    });
  },
  async close() {},
};
