import hljs from 'highlight.js/lib/core.js';
import * as GRAMMARS from './languages.ts';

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
