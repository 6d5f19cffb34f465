import { PlankError } from '../errors.ts';
import type { Definition } from './definitions.ts';

type Template = Pick<Definition, 'name' | 'body' | 'isShared'>;

export interface Parameter {
  name: string;
  optional?: boolean;
}

const HOLE = /\{\{\s*([\p{L}_][\p{L}\p{N}_-]*)\s*\}\}/gu;
/** A quote counts only around a whole value, so that `don't` needs no escaping. */
const ARGUMENT = /(?=\S)(?:([\p{L}_][\p{L}\p{N}_-]*)=(?!=))?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S*))/gu;

/** The names of a template's holes, in order of first appearance. */
export function holesOf({ body, isShared }: Template): string[] {
  if (isShared) return [];
  return [...new Set([...body.matchAll(HOLE)].map(([, name = '']) => name))];
}

/** A template's text for these arguments. */
export function fillTemplate(template: Template, args: string): string {
  if (template.isShared) return fillCommand(template.body, args);
  const holes = holesOf(template).map((name) => ({ name }));
  const { values, rest } = bindArguments('template', template.name, holes, args);
  return [template.body.replace(HOLE, (_, hole: string) => values.get(hole) ?? ''), rest].filter(Boolean).join('\n\n');
}

/** A command or a skill in Claude Code's format. Its `$1` was once the first argument, and is the second where there is a `$0`. */
export function fillCommand(body: string, args: string): string {
  const words = (args.match(/"[^"]*"(?!\S)|'[^']*'(?!\S)|\S+/g) ?? []).map((word) =>
    word.replace(/^(["'])(.*)\1$/s, '$2'),
  );
  const first = /\$0(?![\d.])/.test(body) ? 0 : 1;
  const filled = body.replace(/\$ARGUMENTS(?:\[(\d+)\])?|\$(\d)(?!\.?\d)/g, (whole, index?: string, place?: string) => {
    if (place !== undefined) return words[Number(place) - first] ?? whole;
    return index === undefined ? args : (words[Number(index)] ?? '');
  });
  return filled === body && args ? `${body}\n\n${args}` : filled;
}

export function hintOf(parameters: readonly Parameter[]): string {
  return parameters.map(({ name, optional }) => (optional ? `[${name}]` : `<${name}>`)).join(' ');
}

/** Named arguments bind first, and the last open parameter takes any surplus. With none open, that is the `rest`. */
export function bindArguments(
  kind: 'template' | 'prompt',
  command: string,
  parameters: readonly Parameter[],
  args: string,
): { values: Map<string, string>; rest: string } {
  const fail = (problem: string): never => {
    const next = `Use it as: /${command} ${hintOf(parameters)}`.trimEnd();
    throw new PlankError('usage', `The ${kind} ${command} ${problem}.`, { next });
  };
  const values = new Map<string, string>();
  const unnamed: string[] = [];
  for (const [, key, doubleQuoted, singleQuoted, bare] of args.matchAll(ARGUMENT)) {
    const value = doubleQuoted ?? singleQuoted ?? bare ?? '';
    if (key === undefined) unnamed.push(value);
    else if (parameters.some(({ name }) => name === key)) values.set(key, value);
    else fail(`has no {{${key}}}`);
  }
  const open = parameters.filter(({ name }) => !values.has(name));
  const unfilled = open.slice(unnamed.length).flatMap(({ name, optional }) => (optional ? [] : `{{${name}}}`));
  if (unfilled.length > 0) fail(`needs a value for ${unfilled.join(', ')}`);
  for (const one of open.slice(0, unnamed.length)) {
    values.set(one.name, unnamed.splice(0, one === open.at(-1) ? unnamed.length : 1).join(' '));
  }
  return { values, rest: unnamed.join(' ') };
}
