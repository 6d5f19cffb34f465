import type { Json } from '../../types.ts';

export type Schema = { [key: string]: Json };

/** Rules that every grammar may refer to. JSON stays on one line, and no rule lets a model pad it without end. */
const JSON_RULES = String.raw`
sp ::= " "?
char ::= [^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value ("," sp value)*)? "]"
object ::= "{" (string ":" sp value ("," sp string ":" sp value)*)? "}"
value ::= string | number | boolean | null | array | object
`;

const TYPES = ['string', 'integer', 'number', 'boolean', 'null', 'array', 'object'];
const MAX_DEPTH = 8;

/** Builds a grammar in llama.cpp's notation, GBNF. */
export class Grammar {
  readonly #rules: string[] = [];

  /** Names an expression, so that using it twice does not repeat it. */
  rule(expression: string): string {
    return `r${this.#rules.push(`r${this.#rules.length + 1} ::= ${expression}`)}`;
  }

  /** JSON that fits a schema's types, enumerations and properties. Its other keywords constrain nothing. */
  json(given: Json | undefined, depth = 0): string {
    const schema = asSchema(given);
    if (depth > MAX_DEPTH) return 'value';
    const values = schema.const === undefined ? asList(schema.enum) : [schema.const];
    if (values.length > 0) return either(values.map((value) => literal(JSON.stringify(value))));
    const variants = asList(schema.anyOf ?? schema.oneOf);
    if (variants.length > 0 && !schema.properties) return either(variants.map((one) => this.json(one, depth + 1)));
    const types = TYPES.filter((type) => [schema.type].flat().includes(type));
    return types.length > 0 ? either(types.map((type) => this.#typed(type, schema, depth + 1))) : 'value';
  }

  /** An object's required properties in order, then its optional ones in any order. */
  properties(schema: Schema, property: (name: string, schema: Schema) => string, separator = ''): string {
    const all = Object.entries(asSchema(schema.properties)).map(([name, inner]) => ({
      rule: this.rule(property(name, asSchema(inner))),
      required: asList(schema.required).includes(name),
    }));
    const rules = (required: boolean): string[] =>
      all.filter((one) => one.required === required).map((one) => one.rule);
    const [required, optional] = [rules(true), rules(false)];
    const start = required.join(` ${separator} `);
    if (optional.length === 0) return start;
    const any = this.rule(either(optional));
    const more = (count: number): string => (count > 0 ? `(${separator} ${any}){0,${count}}` : '');
    return start ? `${start} ${more(optional.length)}` : `(${any} ${more(optional.length - 1)})?`;
  }

  /**
   * Any text, and then the first `end`, whose first character must not recur in it. There is one rule for each
   * length of `end` that has been written so far.
   */
  through(end: string): string {
    const first = this.#rules.length + 1;
    const [lead = ''] = end;
    for (const [index, character] of [...end].entries()) {
      const onward = `${literal(character)} ${index + 1 < end.length ? `r${first + index + 1}` : ''}`;
      const again = index > 0 ? [`${literal(lead)} r${first + 1}`] : [];
      this.rule([onward, ...again, `[^${escaped(lead)}${escaped(character)}] r${first}`].join(' | '));
    }
    return `r${first}`;
  }

  text(root: string): string {
    return `root ::= ${root}\n${this.#rules.join('\n')}${JSON_RULES}`;
  }

  #typed(type: string, schema: Schema, depth: number): string {
    if (type === 'array' && schema.items) {
      const item = this.rule(this.json(schema.items, depth));
      return `"[" (${item} ("," sp ${item})*)? "]"`;
    }
    if (type !== 'object' || !schema.properties) return type;
    const property = (name: string, inner: Schema): string =>
      `${literal(JSON.stringify(name))} ":" sp ${this.json(inner, depth)}`;
    return `"{" ${this.properties(schema, property, '"," sp')} "}"`;
  }
}

export function literal(text: string): string {
  return `"${text.replace(/[\p{Cc}"\\]/gu, escaped)}"`;
}

export function either(expressions: readonly string[]): string {
  return `(${expressions.join(' | ')})`;
}

export function asSchema(value: Json | undefined): Schema {
  return value && typeof value === 'object' && !Array.isArray(value) ? value : {};
}

export function asList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
