// Bundles src/ into dist/, one entry a command so that a run loads only what it uses, and writes oclif's manifest.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Plugin } from '@oclif/core';
import { parse } from 'acorn';
import { simple as walk } from 'acorn-walk';
import { build, transform } from 'esbuild';
import { compile } from '../bin/load.cjs';
import { recordPackages, writeNotices } from './notices.js';

const LARGE_BYTES = 500_000;
const root = fileURLToPath(new URL('..', import.meta.url));
const pkg = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
const entry = (file, out) => ({ in: join(root, 'src', file), out });

/** `commands/TOPIC/NAME.ts` is the command NAME, which the help lists under that topic. */
const commandFiles = sources.flatMap((file) => {
  const [, topic, name] = /^commands\/([^/]+)\/(.+)\.ts$/.exec(file) ?? [];
  return name ? { file, topic, name, id: name.replace(/\/index$/, '').replace('/', ':') } : [];
});
const programs = sources.filter((file) => file.endsWith('.entry.ts'));
const nameOf = (program) => basename(program, '.entry.ts');

/** A script cannot use `import()`, so each such expression becomes a call of the loader's `__import`. */
function withLoaderImports(text) {
  if (!text.includes('import(')) return text;
  const starts = [];
  walk(parse(text, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ImportExpression: ({ start }) => starts.push(start),
  });
  starts.sort((a, b) => a - b);
  return [0, ...starts].map((start, index) => text.slice(start, starts[index])).join('__');
}

/** `NAME.data.ts` runs now, and only the value of its default export is bundled. */
const precomputed = {
  name: 'precomputed',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.data\.ts$/ }, async ({ path }) => {
      const { outputFiles } = await build({
        entryPoints: [path],
        bundle: true,
        format: 'esm',
        platform: 'node',
        write: false,
        plugins: [recordPackages],
      });
      const { default: value } = await import(
        `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`
      );
      return { contents: `export default JSON.parse(${JSON.stringify(JSON.stringify(value))})` };
    }),
};

/** cli-highlight would load all of highlight.js's 191 grammars. It gets the core, which holds those that Plank registers. */
const fewGrammars = {
  name: 'few-grammars',
  setup: ({ onResolve, resolve }) =>
    onResolve({ filter: /^highlight\.js$/ }, ({ kind }) =>
      resolve('highlight.js/lib/core.js', { kind, resolveDir: root }),
    ),
};

/**
 * The SDKs for Bedrock and Vertex use all of Anthropic's, and Plank's own client only a small part. They get its CommonJS
 * build, so that the two share no chunk and a request to Anthropic does not load the rest.
 */
const cloudsApart = {
  name: 'clouds-apart',
  setup: ({ onResolve, resolve }) =>
    onResolve({ filter: /^@anthropic-ai\/sdk/ }, ({ path, importer }) =>
      /(bedrock|vertex)-sdk/.test(importer) ? resolve(path, { kind: 'require-call', resolveDir: root }) : undefined,
    ),
};

/**
 * oclif's parser requires oclif's help, its error printer and their libraries, which together take longer to load than the
 * rest of `status`, and oclif has no option against that. These are therefore loaded only if they are ever used. Each is a
 * package or one of oclif's public entry points, so if oclif moves its own files, this goes on working.
 */
const ON_FIRST_USE = [
  '@oclif/core/help',
  '@oclif/core/handle',
  '@oclif/core/ux',
  'ansis',
  'clean-stack',
  'node:readline',
  'wrap-ansi',
];
const slimOclif = {
  name: 'slim-oclif',
  setup({ onResolve, onLoad }) {
    const main = fileURLToPath(import.meta.resolve('@oclif/core'));
    const names = new Map(ON_FIRST_USE.map((name) => [createRequire(main).resolve(name), name]));
    onResolve({ filter: /^@oclif\//, namespace: 'first-use' }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: /./, namespace: 'file' }, ({ path, importer }) => {
      const name = importer.startsWith(dirname(main)) && names.get(createRequire(importer).resolve(path));
      return name ? { path: name, namespace: 'first-use' } : undefined;
    });
    onLoad({ filter: /./, namespace: 'first-use' }, ({ path }) => ({
      resolveDir: dirname(main),
      contents: `const pick = (real, key) => (key === 'default' && !real.__esModule ? real : real[key]);
        module.exports = new Proxy({}, { get: (_, key) => key === '__esModule' || pick(require('${path}'), key) });`,
    }));
  },
};

rmSync(join(root, 'dist'), { recursive: true, force: true });
const { outputFiles } = await build({
  entryPoints: [
    ...commandFiles.map(({ file, name }) => entry(file, `commands/${name}`)),
    ...programs.map((file) => entry(file, nameOf(file))),
    entry('library/index.ts', 'index'),
  ],
  outdir: join(root, 'dist'),
  outExtension: { '.js': '.cjs' },
  write: false,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'linked',
  plugins: [precomputed, fewGrammars, cloudsApart, slimOclif, recordPackages],
  loader: { '.css': 'text' },
  // Runtime dependencies hold native code or data files. oclif's core is one too, for its plugin, but is faster bundled.
  external: [...Object.keys({ ...pkg.dependencies, ...pkg.optionalDependencies }), 'typescript'].filter(
    (name) => name !== '@oclif/core',
  ),
  // Bundled libraries give it only to `createRequire`, which takes a path as well.
  define: { 'import.meta.url': '__filename', 'import.meta.dirname': '__dirname' },
  logLevel: 'warning',
});

// esbuild splits only ES modules, and bin/load.cjs can give V8's code only to scripts.
await Promise.all(
  outputFiles.map(async ({ path, text }) => {
    mkdirSync(dirname(path), { recursive: true });
    if (!path.endsWith('.cjs')) return writeFileSync(path, text);
    const source = withLoaderImports(text);
    const { code } = await transform(source, { format: 'cjs', minifyWhitespace: true, sourcefile: path });
    writeFileSync(path, code);
    // V8 otherwise compiles a function only at its first call. That still suits a large library, which is mostly unused.
    if (code.length < LARGE_BYTES) setFlagsFromString('--no-lazy');
    const script = compile(path);
    setFlagsFromString('--lazy');
    writeFileSync(`${path}.v8`, script.createCachedData());
  }),
);

// `NAME.entry.ts` is a program of its own, which `dist/NAME.js` starts. The hash tells one build's engine from another's.
for (const name of programs.map(nameOf)) {
  const { hash } = outputFiles.find(({ path }) => path === join(root, `dist/${name}.cjs`));
  const starter = `// ${hash}\nimport { start } from '../bin/load.cjs';\nstart('${name}.cjs');\n`;
  writeFileSync(join(root, `dist/${name}.js`), starter);
}

writeFileSync(
  join(root, 'dist/index.js'),
  "import { load } from '../bin/load.cjs';\nexport const { openProject, PlankError } = load('index.cjs');\n",
);
execFileSync(join(root, 'node_modules/.bin/tsc'), ['-p', join(root, 'tsconfig.library.json')], { stdio: 'inherit' });

// `NAME.page.ts` runs in a browser. It and the styles that it imports become `dist/pages/NAME.js` and `NAME.css`.
await build({
  entryPoints: sources
    .filter((file) => file.endsWith('.page.ts'))
    .map((file) => entry(file, basename(file, '.page.ts'))),
  outdir: join(root, 'dist/pages'),
  bundle: true,
  minify: true,
  plugins: [recordPackages],
  logLevel: 'warning',
});
writeNotices(join(root, 'dist/THIRD-PARTY-NOTICES.txt'));

const plugin = new Plugin({ root, type: 'core', ignoreManifest: true, errorOnManifestCreate: true });
await plugin.load();
// The manifest is committed, so it is sorted, with a command to a line. Indenting it would slow every start.
const { commands, version } = plugin.manifest;
for (const { id, topic } of commandFiles) commands[id].topic = topic;
const lines = Object.keys(commands)
  .sort()
  .map((id) => `${JSON.stringify(id)}:${JSON.stringify(commands[id])}`);
writeFileSync(join(root, 'oclif.manifest.json'), `{"version":"${version}","commands":{\n${lines.join(',\n')}\n}}\n`);
