import { PlankError } from '../errors.ts';
import { type Definition, lastByName, readDefinitions, type Scope } from './definitions.ts';

type Template = Pick<Definition, 'name' | 'body'>;

const HOLE = /\{\{\s*([\p{L}_][\p{L}\p{N}_-]*)\s*\}\}/gu;
/** A quote counts only around a whole value, so that `don't` needs no escaping. */
const ARGUMENT = /(?=\S)(?:([\p{L}_][\p{L}\p{N}_-]*)=(?!=))?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S*))/gu;

export async function loadTemplates(scope: Scope): Promise<Definition[]> {
  return lastByName(await readDefinitions(scope, 'templates'));
}

/** The names of a template's holes, in order of first appearance. */
export function holesOf({ body }: Template): string[] {
  return [...new Set([...body.matchAll(HOLE)].map(([, name = '']) => name))];
}

/** A template's text for these arguments. Named ones bind first; the last open hole takes any surplus. */
export function fillTemplate(template: Template, args: string): string {
  const holes = holesOf(template);
  const fail = (problem: string): never => {
    const usage = [`/${template.name}`, ...holes.map((hole) => `<${hole}>`)].join(' ');
    throw new PlankError('usage', `The template ${template.name} ${problem}.`, { next: `Use it as: ${usage}` });
  };
  const values = new Map<string, string>();
  const unnamed: string[] = [];
  for (const [, key, doubleQuoted, singleQuoted, bare] of args.matchAll(ARGUMENT)) {
    const value = doubleQuoted ?? singleQuoted ?? bare ?? '';
    if (key === undefined) unnamed.push(value);
    else if (holes.includes(key)) values.set(key, value);
    else fail(`has no {{${key}}}`);
  }
  const open = holes.filter((hole) => !values.has(hole));
  const unfilled = open.slice(unnamed.length).map((hole) => `{{${hole}}}`);
  if (unfilled.length > 0) fail(`needs a value for ${unfilled.join(', ')}`);
  for (const hole of open) values.set(hole, unnamed.splice(0, hole === open.at(-1) ? unnamed.length : 1).join(' '));
  const filled = template.body.replace(HOLE, (_, hole: string) => values.get(hole) ?? '');
  return unnamed.length > 0 ? `${filled}\n\n${unnamed.join(' ')}` : filled;
}
