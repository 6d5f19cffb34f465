import { resolve } from 'node:path';
import { environment } from '../../../config/environment.ts';
import { PlankError, unknownName } from '../../../errors.ts';
import type { AgentDefinition } from '../../../extensions/agents.ts';
import { isModelFile } from '../../../models/local/weights/address.ts';
import type { ModelOptions } from '../../../models/types.ts';

export function findAgent(agents: readonly AgentDefinition[], name: string): AgentDefinition {
  const agent = agents.find((one) => one.name === name);
  if (agent) return agent;
  const names = agents.map((one) => one.name);
  throw unknownName('agent', name, names, 'Leave the name out, or define it in .plank/agents.');
}

/** The model that an agent runs. It is `usual` itself unless the definition says something else. */
export function agentModel(usual: ModelOptions, agent: AgentDefinition | undefined, root: string): ModelOptions {
  const { name, provider = usual.provider, model, 'base-url': baseUrl, 'api-key-env': variable, ctx } = agent ?? {};
  if (provider === usual.provider && !(model || baseUrl || variable || ctx)) return usual;
  if (provider === 'local' && (baseUrl || variable)) {
    throw new PlankError('usage', `The agent ${name} has a base-url or an api-key-env, and its provider is local.`, {
      next: 'Add provider: openai or provider: anthropic to its definition.',
    });
  }
  if (variable && !environment()[variable]) {
    throw new PlankError('usage', `The agent ${name} takes its key from ${variable}, which is not set.`);
  }
  // What was given for one server, its key above all, means nothing to another.
  const isElsewhere = provider !== usual.provider || (baseUrl ?? usual.baseUrl) !== usual.baseUrl;
  const { stallSecs, thinkingToolCalls, prices } = usual;
  const kept: ModelOptions = isElsewhere ? { provider, stallSecs, thinkingToolCalls, prices } : usual;
  const sameModel = model === undefined || model === kept.model ? kept : undefined;
  return {
    ...kept,
    model: model && provider === 'local' && isModelFile(model) ? resolve(root, model) : (model ?? kept.model),
    baseUrl: baseUrl ?? kept.baseUrl,
    apiKey: variable ? environment()[variable] : kept.apiKey,
    ctx: ctx ?? sameModel?.ctx,
    actions: sameModel?.actions,
    remote: sameModel?.remote,
  };
}
