import { hint, operation, word } from '../errors.ts';
import type { JsonObject } from './jsonc.ts';
import { ENTRIES, VARIABLE_NAME } from './keys.ts';
import { SETTING_NAMES, type SettingKey, settingKey } from './setting-keys.ts';

/** The JSON Schema of `settings.json`, which takes each key both nested and with its dot. */
export function settingsSchema(): JsonObject {
  const object = (properties: JsonObject): JsonObject => ({ type: 'object', properties, additionalProperties: false });
  const groups: Record<string, JsonObject> = {};
  const dotted: JsonObject = {};
  for (const name of SETTING_NAMES) {
    const [group = '', inner] = name.split('.');
    if (inner === undefined) {
      dotted[name] = keySchema(settingKey(name));
      continue;
    }
    groups[group] = { ...groups[group], [inner]: keySchema(settingKey(name)) };
    dotted[name] = { $ref: `#/properties/${group}/properties/${inner}` };
  }
  const nested = Object.fromEntries(Object.entries(groups).map(([group, keys]) => [group, object(keys)]));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Plank settings',
    ...object({ $schema: { type: 'string' }, ...nested, ...dotted }),
  };
}

function keySchema(key: SettingKey): JsonObject {
  const notes = [
    key.summary,
    key.unset && `If unset: ${key.unset}`,
    key.trusted && word(hint`In a project, it needs ${operation('trust')}`),
  ];
  return { description: `${notes.filter(Boolean).join('. ')}.`, ...typeSchema(key), default: key.default };
}

function typeSchema(key: SettingKey): JsonObject {
  switch (key.type) {
    case 'boolean':
      return { type: 'boolean' };
    case 'integer':
      return { type: 'integer', minimum: key.min, maximum: key.max };
    case 'dollars':
      return { type: 'number', minimum: 0 };
    case 'choice':
      return { enum: key.options };
    case 'text':
      return { type: 'string', pattern: '\\S' };
    case 'url':
      return { type: 'string', pattern: '^https?://[^/@]+(/|$)' };
    case 'variables':
      return {
        type: 'object',
        propertyNames: { pattern: VARIABLE_NAME.source },
        additionalProperties: { type: 'string' },
      };
    case 'services':
    case 'prices': {
      const { fields, required } = ENTRIES[key.type];
      const properties = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, keySchema(field)]));
      const entry = { type: 'object', properties, required, additionalProperties: false };
      return { type: 'object', additionalProperties: entry };
    }
  }
}
