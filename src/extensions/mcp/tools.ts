import { isObject, type JsonObject } from '../../config/jsonc.ts';
import { sha256 } from '../../config/paths.ts';
import type { Parameter } from '../templates.ts';

/** A tool as its server names it, in a form that every provider takes. */
export interface ServerTool {
  name: string;
  description: string;
  /** A JSON Schema of type `object`, with no alternatives at its root. */
  parameters: JsonObject;
  readOnly: boolean;
}

export interface ServerPrompt {
  name: string;
  description: string;
  parameters: Parameter[];
}

/** All that a server offers. */
export interface Listing {
  tools: ServerTool[];
  prompts: ServerPrompt[];
  hasResources: boolean;
  /** What it wants the model to know about its use. */
  instructions?: string;
}

const MAX_NAME = 64;

/** One entry of a server's list, or `undefined` if it cannot be called. */
export function toServerTool(listed: JsonObject): ServerTool | undefined {
  const { name, title, description = title, inputSchema = {}, annotations, execution } = listed;
  if (typeof name !== 'string' || !name || !isObject(inputSchema)) return undefined;
  if (![inputSchema.type ?? 'object'].flat().includes('object')) return undefined;
  if (isObject(execution) && execution.taskSupport === 'required') return undefined;
  return {
    name,
    description: typeof description === 'string' ? description.trim() : '',
    parameters: plainObjectSchema(inputSchema),
    readOnly: isObject(annotations) && annotations.readOnlyHint === true,
  };
}

export function toServerPrompt(listed: JsonObject): ServerPrompt | undefined {
  const { name, title, description = title, arguments: given } = listed;
  if (typeof name !== 'string' || !name) return undefined;
  return {
    name,
    description: typeof description === 'string' ? description.replace(/\s+/g, ' ').trim() : '',
    parameters: [given]
      .flat()
      .filter(isObject)
      .map((one) => ({ name: String(one.name), optional: one.required !== true })),
  };
}

/** What follows the slash, for a server's prompt. */
export function promptName(server: string, prompt: string): string {
  return `mcp__${server}__${prompt}`.replace(/[\s/]/g, '_');
}

/** `mcp__<server>__<tool>` in the characters and length that providers allow, and unlike any name that is `taken`. */
export function qualifiedName(server: string, tool: string, taken: { has(name: string): boolean }): string {
  const name = `mcp__${server}__${tool}`.replace(/[^A-Za-z0-9_-]/g, '_');
  if (name.length <= MAX_NAME && !taken.has(name)) return name;
  const digest = sha256(`${server}\0${tool}`).slice(0, 8);
  return `${name.slice(0, MAX_NAME - digest.length - 1)}_${digest}`;
}

/** Providers refuse alternatives at a schema's root, so their properties are merged. The server still checks the call. */
function plainObjectSchema(schema: JsonObject): JsonObject {
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, $schema: _schema, ...rest } = schema;
  const branches = (list: unknown): JsonObject[] => [list].flat().filter(isObject).map(plainObjectSchema);
  const parts = [...branches(anyOf), ...branches(oneOf), ...branches(allOf), rest];
  const variants = new Map<string, unknown[]>();
  for (const [name, property] of parts.flatMap((part) => Object.entries(part.properties ?? {}))) {
    const known = variants.get(name) ?? [];
    if (!known.some((one) => JSON.stringify(one) === JSON.stringify(property)))
      variants.set(name, [...known, property]);
  }
  const properties = [...variants].map(([name, all]) => [name, all.length > 1 ? { anyOf: all } : all[0]]);
  const required = [...branches(allOf), rest].flatMap((part) => (Array.isArray(part.required) ? part.required : []));
  return {
    ...rest,
    type: 'object',
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? [...new Set(required)] : undefined,
  };
}
