// Bundles the code that runs in Node into the scripts that bin/load.cjs loads, each with the code that V8 compiles it to.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { build } from 'rolldown';
import { parseSync, Visitor } from 'rolldown/utils';
import { compile } from '../bin/load.cjs';
import { recordPackages } from './notices.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const pkg = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const LARGE_BYTES = 1_000_000;
const LONG_TEXT = 2000;

const TURN = ['commands/ask/chat.ts', 'commands/ask/tell.ts', 'models/hosted/openai.ts'];
const SANDBOX = ['sandbox/shell.ts'];
const REVIEW = ['commands/review/apply.ts', 'commands/review/diff.ts', 'commands/move/undo.ts'];

/**
 * Each file that is loaded has a fixed cost, so what the common commands need is kept in a few large chunks. A module is in
 * the first chunk of which every list of sources leads to it. The bundler splits the rest by use.
 */
const CHUNKS = {
  core: [['cli/main.entry.ts', 'commands/review/status.ts']],
  changes: [TURN, REVIEW],
  turn: [TURN],
  layers: [SANDBOX, REVIEW],
  sandbox: [SANDBOX],
};

const reached = new Map();

function chunkOf(id, graph) {
  const leadsToIt = (sources) => {
    if (!reached.has(sources)) {
      const found = new Set(sources.map((file) => join(root, 'src', file)));
      for (const one of found) for (const other of graph.getModuleInfo(one)?.importedIds ?? []) found.add(other);
      reached.set(sources, found);
    }
    return reached.get(sources).has(id);
  };
  return Object.keys(CHUNKS).find((name) => CHUNKS[name].every(leadsToIt));
}

/**
 * `NAME.data.ts` runs now, and only the value of its default export is bundled. A property that holds a long text becomes
 * a file in dist/data/, which is read whenever the property is.
 */
const precomputed = {
  name: 'precomputed',
  load: {
    filter: { id: /\.data\.ts$/ },
    async handler(input) {
      const { output } = await build({ input, platform: 'node', write: false, output: { codeSplitting: false } });
      recordPackages(output[0].moduleIds);
      const { default: value } = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
      let count = 0;
      const withFiles = JSON.stringify(value, (_, text) => {
        if (typeof text !== 'string' || text.length < LONG_TEXT) return text;
        const file = `dist/data/${basename(input, '.data.ts')}-${++count}.txt`;
        mkdirSync(dirname(join(root, file)), { recursive: true });
        writeFileSync(join(root, file), text);
        return { file };
      });
      return `import { readFileSync } from 'node:fs';
        import { installedFile } from ${JSON.stringify(join(root, 'src/config/paths.ts'))};
        const read = (file) => readFileSync(installedFile(file), 'utf8');
        export default ${withFiles.replace(/("\w+"):\{"file":("dist\/data[^"]+")\}/g, 'get $1() { return read($2); }')}`;
    },
  },
};

/** The engine's entry points only re-export. An import from one is pointed at each name's own module, so that no more is loaded. */
const pastEntryPoints = {
  name: 'past-entry-points',
  transform: {
    filter: { id: /\/src\/.*\.ts$/, code: /\/engine\/[\w-]+\.ts'/ },
    handler: (code, id) =>
      code.replace(/^import \{([^}]*)\} from '([./]+\/engine\/[\w-]+\.ts)';/gm, (_, names, path) => {
        const entryPoint = join(dirname(id), path);
        const exported = parseSync(entryPoint, readFileSync(entryPoint, 'utf8')).module.staticExports.flatMap(
          ({ entries }) => entries,
        );
        const values = names.match(/\w[^,]*\w/g).filter((name) => !name.startsWith('type '));
        return values
          .map((name) => {
            const found = exported.find(
              ({ exportName, importName }) => exportName.name === name && importName.name === name,
            );
            const source = found ? join(dirname(entryPoint), found.moduleRequest.value) : entryPoint;
            return `import { ${name} } from ${JSON.stringify(source)};`;
          })
          .join('');
      }),
  },
};

/** The loader knows Node's own modules by their prefix. Any other `import()` starts Node's slow loader of ES modules. */
const prefixedBuiltins = {
  name: 'prefixed-builtins',
  resolveId: (id, _, { kind }) =>
    kind === 'dynamic-import' && isBuiltin(id) ? { id: id.replace(/^(node:)?/, 'node:'), external: true } : null,
};

/** cli-highlight would load all of highlight.js's 191 grammars. It gets the core, which holds those that Plank registers. */
const fewGrammars = {
  name: 'few-grammars',
  resolveId: {
    filter: { id: /^highlight\.js$/ },
    handler: () => fileURLToPath(import.meta.resolve('highlight.js/lib/core.js')),
  },
};

/**
 * The SDKs for Bedrock and Vertex use all of Anthropic's, and Plank's own client only a small part. They get its CommonJS
 * build, so that the two share no chunk and a request to Anthropic does not load the rest.
 */
const cloudsApart = {
  name: 'clouds-apart',
  resolveId: {
    filter: { id: /^@anthropic-ai\/sdk/ },
    handler: (id, importer) => (/(bedrock|vertex)-sdk/.test(importer) ? createRequire(importer).resolve(id) : null),
  },
};

/**
 * oclif's parser requires oclif's help, its error printer and their libraries, which together take longer to load than the
 * rest of `status`, and oclif has no option against that. These are therefore loaded only if they are ever used. Each is a
 * package or one of oclif's public entry points, so if oclif moves its own files, this goes on working.
 */
const OCLIF_EXTRAS = [
  '@oclif/core/help',
  '@oclif/core/handle',
  '@oclif/core/ux',
  'ansis',
  'clean-stack',
  'indent-string',
  'node:readline',
  'supports-color',
  'wordwrap',
  'wrap-ansi',
];
const oclif = fileURLToPath(import.meta.resolve('@oclif/core'));
const oclifExtras = new Map(OCLIF_EXTRAS.map((name) => [createRequire(oclif).resolve(name), name]));

/** The code of a module that evaluates `load` only when one of its exports is used. */
const onFirstUse = (load) => `
  const pick = (real, key) => (key === 'default' && !real.__esModule ? real : real[key]);
  module.exports = new Proxy(() => {}, {
    get: (_, key) => key === '__esModule' || pick(${load}, key),
    apply: (_, __, args) => ${load}(...args),
  });`;

const STAND_INS = {
  ...Object.fromEntries(
    OCLIF_EXTRAS.map((name) => [
      name,
      onFirstUse(`require('node:module').createRequire(require.resolve('@oclif/core'))('${name}')`),
    ]),
  ),
  debug: 'module.exports = () => () => {};',
  // It loads Node's worker threads, although few commands save a file with it.
  'write-file-atomic': onFirstUse("require('write-file-atomic')"),
};

const deferred = {
  name: 'deferred',
  resolveId(id, importer = '') {
    const isOclif = importer.startsWith(dirname(oclif));
    const name = isOclif ? (oclifExtras.get(createRequire(importer).resolve(id)) ?? id) : id;
    const isDeferred = isOclif ? name in STAND_INS : name === 'write-file-atomic' && importer.endsWith('.ts');
    return isDeferred ? `\0${name}.stand-in.cjs` : null;
  },
  load: { filter: { id: /\.stand-in\.cjs$/ }, handler: (id) => STAND_INS[id.slice(1, -'.stand-in.cjs'.length)] },
};

/** A script cannot use `import()`, so each such expression becomes a call of the loader's `__import`. */
function withLoaderImports(code) {
  if (!code.includes('import(')) return code;
  const starts = [];
  new Visitor({ ImportExpression: ({ start }) => starts.push(start) }).visit(parseSync('chunk.cjs', code).program);
  return [0, ...starts].map((start, index) => code.slice(start, starts[index])).join('__');
}

function writeScript(name, code) {
  const path = join(root, 'dist', name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, withLoaderImports(code));
  // V8 otherwise compiles a function only at its first call. That still suits a large library, which is mostly unused.
  if (code.length < LARGE_BYTES) setFlagsFromString('--no-lazy');
  const script = compile(name);
  setFlagsFromString('--lazy');
  writeFileSync(`${path}.v8`, script.createCachedData());
}

/** Writes `dist/NAME.cjs` for each `NAME: file` of `input`, and the chunks that they share. Returns the bundler's output. */
export async function bundle(input) {
  // Runtime dependencies hold native code or data files. oclif's core is one too, for its plugin, but is faster bundled.
  const installed = [...Object.keys({ ...pkg.dependencies, ...pkg.optionalDependencies }), 'typescript'];
  const { output } = await build({
    input,
    cwd: root,
    preserveEntrySignatures: 'allow-extension',
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    external: installed.filter((name) => name !== '@oclif/core').map((name) => new RegExp(`^${name}(/|$)`)),
    moduleTypes: { '.css': 'text' },
    plugins: [precomputed, pastEntryPoints, prefixedBuiltins, fewGrammars, cloudsApart, deferred],
    // Bundled libraries give the first only to `createRequire`, which takes a path as well.
    transform: {
      target: 'node20',
      define: { 'import.meta.url': '__filename', 'import.meta.dirname': '__dirname', 'import.meta': '{}' },
    },
    // tree-sitter has an `eval` that no grammar reaches. A module that one command imports at once may be loaded later by another.
    checks: { eval: false, ineffectiveDynamicImport: false, pluginTimings: false },
    write: false,
    output: {
      format: 'cjs',
      exports: 'named',
      strict: true,
      entryFileNames: '[name].cjs',
      chunkFileNames: 'chunks/[name]-[hash].cjs',
      codeSplitting: { groups: [{ name: chunkOf }], includeDependenciesRecursively: false },
      // One character beyond ASCII would double the size of a script in memory.
      minify: { compress: true, mangle: { toplevel: false, keepNames: true }, codegen: { asciiOnly: true } },
      comments: false,
    },
  });
  for (const { fileName, code, moduleIds } of output) {
    writeScript(fileName, code);
    recordPackages(moduleIds);
  }
  return output;
}
