import hljs from 'highlight.js/lib/core.js';
import bash from 'highlight.js/lib/languages/bash.js';
import c from 'highlight.js/lib/languages/c.js';
import cpp from 'highlight.js/lib/languages/cpp.js';
import csharp from 'highlight.js/lib/languages/csharp.js';
import css from 'highlight.js/lib/languages/css.js';
import dart from 'highlight.js/lib/languages/dart.js';
import diff from 'highlight.js/lib/languages/diff.js';
import dockerfile from 'highlight.js/lib/languages/dockerfile.js';
import elixir from 'highlight.js/lib/languages/elixir.js';
import go from 'highlight.js/lib/languages/go.js';
import haskell from 'highlight.js/lib/languages/haskell.js';
import ini from 'highlight.js/lib/languages/ini.js';
import java from 'highlight.js/lib/languages/java.js';
import javascript from 'highlight.js/lib/languages/javascript.js';
import json from 'highlight.js/lib/languages/json.js';
import kotlin from 'highlight.js/lib/languages/kotlin.js';
import lua from 'highlight.js/lib/languages/lua.js';
import makefile from 'highlight.js/lib/languages/makefile.js';
import markdown from 'highlight.js/lib/languages/markdown.js';
import objectivec from 'highlight.js/lib/languages/objectivec.js';
import perl from 'highlight.js/lib/languages/perl.js';
import php from 'highlight.js/lib/languages/php.js';
import python from 'highlight.js/lib/languages/python.js';
import r from 'highlight.js/lib/languages/r.js';
import ruby from 'highlight.js/lib/languages/ruby.js';
import rust from 'highlight.js/lib/languages/rust.js';
import scala from 'highlight.js/lib/languages/scala.js';
import scss from 'highlight.js/lib/languages/scss.js';
import sql from 'highlight.js/lib/languages/sql.js';
import swift from 'highlight.js/lib/languages/swift.js';
import typescript from 'highlight.js/lib/languages/typescript.js';
import xml from 'highlight.js/lib/languages/xml.js';
import yaml from 'highlight.js/lib/languages/yaml.js';

// Only the common grammars, because loading all of highlight.js would be felt in every diff.
const GRAMMARS = {
  bash,
  c,
  cpp,
  csharp,
  css,
  dart,
  diff,
  dockerfile,
  elixir,
  go,
  haskell,
  ini,
  java,
  javascript,
  json,
  kotlin,
  lua,
  makefile,
  markdown,
  objectivec,
  perl,
  php,
  python,
  r,
  ruby,
  rust,
  scala,
  scss,
  sql,
  swift,
  typescript,
  xml,
  yaml,
};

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
