import { existsSync } from 'node:fs';
import { parse } from '@oclif/core/parser';
import { PROVIDER_NAMES } from '../../config/setting-keys.ts';
import { loadSettings } from '../../config/settings.ts';
import type { User } from '../../config/user.ts';
import type { Invocation } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { isModelFile, sourceOf } from '../../models/local/weights/address.ts';
import { openModel } from '../../models/open.ts';
import type { ModelOptions, Provider } from '../../models/types.ts';
import type { ReplOptions } from '../../ui/repl/state.ts';
import { usageError } from '../failure.ts';
import { type ModelFlags, modelFlags, modelOptions } from '../model-flags.ts';
import type { SharedFlags } from './shared-flags.ts';

/** These describe one model, and say nothing of the next. */
const OF_ONE_MODEL = { ctx: undefined, actions: undefined, 'max-output': undefined, mtp: undefined };

/**
 * `/model`, which changes the REPL's `shared` flags only once the model is found usable. An address or a key stays with
 * the provider that it was given for, and comes back with it.
 */
export function modelChooser(
  shared: SharedFlags,
  { root, cwd }: Pick<Invocation, 'root' | 'cwd'>,
): ReplOptions['chooseModel'] {
  const byProvider = new Map<Provider, ModelFlags>();
  return async (words, user) => {
    const settings = loadSettings(root, () => {});
    const now: ModelFlags = Object.fromEntries(Object.keys(modelFlags).map((name) => [name, shared[name]]));
    const current = modelOptions(now, settings).provider;
    const { flags: given, argv } = await parse([...words], { flags: modelFlags, strict: false }).catch((error) => {
      throw usageError(error, ['help']);
    });
    const asked = { ...providerAndName(argv.map(String), current), ...given };
    byProvider.set(current, now);
    const provider = asked.remote ? 'local' : (asked.provider ?? current);
    const kept = byProvider.get(provider);
    const flags: ModelFlags = { ...kept, ...(asked.model && asked.model !== kept?.model && OF_ONE_MODEL), ...asked };
    flags.provider = flags.remote ? undefined : provider;
    const options = modelOptions({ ...flags, chdir: cwd }, settings);
    const model = await examine(options, user);
    for (const name of Object.keys(modelFlags)) shared[name] = flags[name as keyof ModelFlags];
    shared.model = flags.model && options.model;
    return model;
  };
}

/** `name`, `provider`, `provider name` or `provider/name`. On OpenRouter, `openai/gpt-5` is a name. */
function providerAndName([first, second, ...more]: string[], current: Provider): ModelFlags {
  const named = (word?: string): Provider | undefined => PROVIDER_NAMES.find((provider) => provider === word);
  if (more.length > 0 || (second !== undefined && !named(first))) {
    throw new PlankError('usage', '/model takes a name, or a provider and a name.', {
      next: `The providers are ${PROVIDER_NAMES.join(', ')}.`,
    });
  }
  if (first === undefined) return {};
  if (named(first)) return { provider: named(first), ...(second && { model: second }) };
  const [, prefix, model] = /^(\w+)\/(.+)/.exec(first) ?? [];
  const isPrefixed = named(prefix) && (current !== 'openrouter' || prefix === current);
  return isPrefixed ? { provider: named(prefix), model } : { model: first };
}

/** Refuses what cannot work, without loading weights or paying for a request. */
async function examine(options: ModelOptions, user: User): Promise<ReplOptions['model']> {
  const { provider, model: name, remote, ctx } = options;
  if (provider === 'local' && !remote) {
    if (name && !isModelFile(name)) sourceOf(name);
    else if (name && !existsSync(name)) throw new PlankError('usage', `There is no model file ${name}.`);
    return { name: name ? `local/${name}` : 'local model', window: ctx };
  }
  const model = await openModel(options, user);
  await model.close();
  if (!model.costOf && !remote)
    user.notice(
      `The price list does not know ${model.id}. If the server does not either, the next prompt will say so.`,
    );
  return { name: model.id, window: model.window };
}
