import hljs from 'highlight.js/lib/core.js';
import * as GRAMMARS from './languages.ts';

const CLASSES = {
  keyword: 'keyword meta-keyword selector-tag name doctag',
  string: 'string meta-string regexp code link',
  number: 'number literal symbol bullet',
  comment: 'comment quote',
  title: 'title section selector-class selector-id',
  type: 'type built_in attr attribute variable template-variable meta',
};
export const TOKEN_KINDS = new Map(
  Object.entries(CLASSES).flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind as TokenKind])),
);

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" };

export type TokenKind = keyof typeof CLASSES;

/** A run of plain text, never markup. `changed` marks the part of a line that differs from the line it replaces. */
export interface Span {
  text: string;
  kind?: TokenKind;
  changed?: boolean;
}

/** The spans of each line. `language` is a name such as `python`, or a path; an unknown one gives plain spans. */
export function tokenize(lines: readonly string[], language: string): Span[][] {
  const grammar = grammarFor(lines, language);
  if (!grammar) return lines.map((text) => [{ text }]);
  const spans: Span[][] = [[]];
  // highlight.js offers its result as HTML: nested spans around escaped text.
  const { value } = hljs.highlight(lines.join('\n'), { language: grammar, ignoreIllegals: true });
  const open: (TokenKind | undefined)[] = [];
  for (const [token, name] of value.matchAll(/<span class="(?:hljs-)?([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    // What is substituted into a string is code again.
    if (name !== undefined) open.push(name === 'subst' ? undefined : (TOKEN_KINDS.get(name) ?? open.at(-1)));
    else if (token === '</span>') open.pop();
    else if (token === '\n') spans.push([]);
    else
      spans
        .at(-1)
        ?.push({ text: token.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity), kind: open.at(-1) });
  }
  return spans;
}

/** File extensions that the grammars do not claim themselves. */
const ALIASES: Record<string, string> = {
  mts: 'typescript',
  cts: 'typescript',
  jsonc: 'json',
  jsonl: 'json',
  vue: 'xml',
  svelte: 'xml',
  htm: 'xml',
  pyi: 'python',
  kts: 'kotlin',
  ex: 'elixir',
  exs: 'elixir',
  shell: 'bash',
  console: 'bash',
};

let isRegistered = false;

/** Past these sizes code stays plain: some grammars take quadratic time on long lines. */
const MAX_CHARACTERS = 200_000;
const MAX_LINE = 1000;

/** The name under which highlight.js has a grammar for these lines. `language` is a name such as `python`, or a path. */
export function grammarFor(lines: readonly string[], language: string): string | undefined {
  if (!isRegistered) for (const [id, grammar] of Object.entries(GRAMMARS)) hljs.registerLanguage(id, grammar);
  isRegistered = true;
  const given = (language.split(/[./]/).at(-1) ?? '').toLowerCase();
  const name = Object.hasOwn(ALIASES, given) ? String(ALIASES[given]) : given;
  const size = lines.reduce((sum, line) => sum + line.length + 1, 0);
  const fits = size > 0 && size <= MAX_CHARACTERS && lines.every((line) => line.length <= MAX_LINE);
  return fits && hljs.getLanguage(name) ? name : undefined;
}
