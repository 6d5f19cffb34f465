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
}

/** The agents that may be used. A project's that chooses a model, an address or a key is left out until trusted. */
export async function loadAgents(scope: Scope): Promise<AgentDefinition[]> {
  const { root, notice } = scope;
  const all = await readDefinitions(scope, 'agents');
  const skipped = all.filter((one) => guardedFields(one).length > 0 && !isTrusted(root, one, one.text));
  if (skipped.length > 0) notice(untrustedNotice(skipped.map(({ path }) => relative(root, path))));
  return lastByName(all.filter((one) => !skipped.includes(one))).flatMap((one) => toAgent(one, notice));
}

/** The fields of a definition that take effect only after `plank trust`. */
export function guardedFields({ fields }: Definition): [name: string, value: string][] {
  return Object.entries(FIELDS).flatMap(([name, key]) =>
    'trusted' in key && isSet(name, fields[name]) ? [[name, fields[name]]] : [],
  );
}

/** Other agents' definitions say `model: inherit` for none. */
function isSet(field: string, text: string | undefined): text is string {
  return text !== undefined && !(field === 'model' && text === 'inherit');
}

/** One wrong field drops the whole agent: without its `base-url`, say, its key would go somewhere else. */
function toAgent({ name, description, body, fields, path }: Definition, notice: Notice): AgentDefinition[] {
  const agent = { name, description, instructions: body };
  for (const [field, key] of Object.entries(FIELDS)) {
    const text = fields[field];
    if (!isSet(field, text)) continue;
    const value = parseValue(key, text);
    if (value === undefined) {
      notice(`${path} is ignored: ${field} must be ${expected(key)}.`);
      return [];
    }
    Object.assign(agent, { [field]: value });
  }
  return [agent];
}
