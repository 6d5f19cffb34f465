import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Node, Parser } from 'web-tree-sitter';
import { installedFile } from '../../../config/paths.ts';
import { slots } from '../../../config/queue.ts';
import { type LanguageName, languageOf } from './languages.ts';

/** Longer text is generated or data, and its tree would take more memory than it is worth. */
const MAX_LENGTH = 1 << 20;
/** How often a parse may report progress, for each character, before it counts as runaway error recovery. */
const REPORTS_PER_CHARACTER = 0.2;

/** The defaults of V8's `--wasm-tiering-budget` in Node 20, and in later versions. */
const DEFAULT_BUDGETS = [1_800_000, 13_000_000];

const oneAtATime = slots(1);
const parsers = new Map<LanguageName, Promise<Parser | undefined>>();
let runtime: Promise<typeof import('web-tree-sitter')> | undefined;

/**
 * Parses a file's text and reads its tree, which lives only during `read`. Gives `undefined` where there is no grammar
 * for the path, or the text is too long or too tangled. A grammar is loaded on its first use.
 */
export async function withTree<T>(path: string, text: string, read: (root: Node) => T): Promise<T | undefined> {
  const language = languageOf(path);
  if (!language || text.length > MAX_LENGTH) return undefined;
  if (!parsers.has(language)) parsers.set(language, loadParser(language));
  const parser = await parsers.get(language);
  let reports = 1000 + text.length * REPORTS_PER_CHARACTER;
  parser?.reset();
  const tree = parser?.parse(text, null, { progressCallback: () => --reports < 0 });
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
  }
}

async function loadParser(language: LanguageName): Promise<Parser | undefined> {
  runtime ??= loadRuntime();
  // Under `ulimit -v` there may be no room for WebAssembly's memory.
  const loaded = await runtime.catch((error: unknown) =>
    error instanceof RangeError ? undefined : Promise.reject(error),
  );
  if (!loaded) return undefined;
  const { Language, Parser } = loaded;
  const grammar = readFileSync(
    createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${language}.wasm`),
  );
  return new Parser().setLanguage(await withLateOptimising(() => Language.load(grammar)));
}

async function loadRuntime(): Promise<typeof import('web-tree-sitter')> {
  const module = await import('web-tree-sitter');
  await module.Parser.init({
    wasmBinary: readFileSync(installedFile('dist/web-tree-sitter.wasm')),
    locateFile: (name: string) => name,
  });
  return module;
}

/** V8 would optimise a grammar's lexer after one small file, at 140 ms and 20 MiB. What `load` loads leaves that to long runs. */
function withLateOptimising<T>(load: () => Promise<T>): Promise<T> {
  return oneAtATime(async () => {
    const { cachedDataVersionTag, setFlagsFromString } = await import('node:v8');
    const tag = cachedDataVersionTag();
    setFlagsFromString('--wasm-tiering-budget=2000000000');
    try {
      return await load();
    } finally {
      // While any flag differs from its default, V8 refuses the compiled code of every module that is loaded later.
      for (const budget of DEFAULT_BUDGETS)
        if (cachedDataVersionTag() !== tag) setFlagsFromString(`--wasm-tiering-budget=${budget}`);
    }
  });
}
