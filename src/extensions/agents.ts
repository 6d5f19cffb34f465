import { relative } from 'node:path';
import { expected, type Key, parseValue, type ValuesOf } from '../config/keys.ts';
import { SETTING_KEYS } from '../config/setting-keys.ts';
import { isTrusted, untrustedNotice } from '../config/trust.ts';
import type { Notice } from '../config/user-file.ts';
import { type Definition, lastByName, readDefinitions, type Scope } from './definitions.ts';

const FIELDS = {
  isolation: { type: 'choice', options: ['worktree'], summary: 'Where the agent works' },
  provider: SETTING_KEYS['engine.provider'],
  model: SETTING_KEYS['engine.model'],
  'base-url': SETTING_KEYS['engine.baseUrl'],
  'api-key-env': { type: 'text', trusted: true, summary: 'The variable that holds the key' },
  ctx: SETTING_KEYS['engine.ctx'],
} as const satisfies Record<string, Key & { trusted?: true }>;

export interface AgentDefinition extends ValuesOf<typeof FIELDS> {
  name: string;
  description: string;
  /** The file's body: what the agent is told before its task. */
  instructions: string;
  /** The only tools that it may use, and those that it may not, by Plank's names or Claude Code's. */
  tools?: string[];
  disallowedTools?: string[];
}

export async function loadAgents(scope: Scope): Promise<AgentDefinition[]> {
  return (await loadAgentFiles(scope)).flatMap((one) => toAgent(one, scope.notice));
}

/** The agents that may be used. A project's that chooses a model, an address or a key is left out until trusted. */
export async function loadAgentFiles(scope: Scope): Promise<Definition[]> {
  const { root, notice } = scope;
  const all = await readDefinitions(scope, 'agents');
  const skipped = all.filter((one) => guardedFields(one).length > 0 && !isTrusted(root, one, one.text));
  if (skipped.length > 0) notice(untrustedNotice(skipped.map(({ path }) => relative(root, path))));
  return lastByName(all.filter((one) => !skipped.includes(one)));
}

/** Each `name=value` in a definition that takes effect only after `plank trust`. */
export function guardedFields(definition: Definition): string[] {
  const fields = fieldsOf(definition);
  return Object.entries(FIELDS).flatMap(([name, key]) =>
    'trusted' in key && fields[name] !== undefined ? `${name}=${fields[name]}` : [],
  );
}

/** Other agents' definitions say `model: inherit` for none, and name models in a way of their own, such as `sonnet`. */
function fieldsOf({ fields, isShared }: Definition): Definition['fields'] {
  const { model, ...rest } = fields;
  return model === 'inherit' || (isShared && !fields.provider) ? rest : fields;
}

/** One wrong field drops the whole agent: without its `base-url`, say, its key would go somewhere else. */
function toAgent(definition: Definition, notice: Notice): AgentDefinition[] {
  const { name, description, body, path } = definition;
  const fields = fieldsOf(definition);
  const names = (list?: string): string[] | undefined => list?.match(/[^\s,(]+(\([^)]*\))?/g) ?? undefined;
  const agent = {
    name,
    description,
    instructions: body,
    tools: names(fields.tools),
    disallowedTools: names(fields.disallowedTools),
  };
  for (const [field, key] of Object.entries(FIELDS)) {
    const text = fields[field];
    if (text === undefined) continue;
    const value = parseValue(key, text);
    if (value === undefined) {
      notice(`${path} is ignored: ${field} must be ${expected(key)}.`);
      return [];
    }
    Object.assign(agent, { [field]: value });
  }
  return [agent];
}
