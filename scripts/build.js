// Bundles src/ into dist/, one entry a command so that a run loads only what it uses, and writes oclif's manifest.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Plugin } from '@oclif/core';
import { build } from 'esbuild';
import { bundle } from './bundle.js';
import { recordPackages, writeNotices } from './notices.js';
import { rehearse } from './rehearse.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
const entry = (file, out) => ({ in: join(root, 'src', file), out });

/** `commands/TOPIC/NAME.ts` is the command NAME, which the help lists under that topic. */
const commandFiles = sources.flatMap((file) => {
  const [, topic, name] = /^commands\/([^/]+)\/(.+)\.ts$/.exec(file) ?? [];
  return name ? { file, topic, name, id: name.replace(/\/index$/, '').replace('/', ':') } : [];
});
const programs = sources.filter((file) => file.endsWith('.entry.ts'));
const nameOf = (program) => basename(program, '.entry.ts');

rmSync(join(root, 'dist'), { recursive: true, force: true });
const scripts = await bundle(
  Object.fromEntries([
    ...commandFiles.map(({ file, name }) => [`commands/${name}`, `src/${file}`]),
    ...programs.map((file) => [nameOf(file), `src/${file}`]),
    ['index', 'src/library/index.ts'],
  ]),
);

copyFileSync(
  new URL(import.meta.resolve('web-tree-sitter/web-tree-sitter.wasm')),
  join(root, 'dist/web-tree-sitter.wasm'),
);

// `NAME.entry.ts` is a program of its own, which `dist/NAME.js` starts. The hash tells one build's engine from another's.
for (const name of programs.map(nameOf)) {
  const { code } = scripts.find(({ fileName }) => fileName === `${name}.cjs`);
  const hash = createHash('sha1').update(code).digest('hex');
  const starter = `// ${hash}\nimport { start } from '../bin/load.cjs';\nstart('${name}.cjs');\n`;
  writeFileSync(join(root, `dist/${name}.js`), starter);
}

writeFileSync(
  join(root, 'dist/index.js'),
  "import { load } from '../bin/load.cjs';\nexport const { openProject, PlankError } = load('index.cjs');\n",
);
execFileSync(join(root, 'node_modules/.bin/tsc'), ['-p', join(root, 'tsconfig.library.json')], { stdio: 'inherit' });

// `NAME.page.ts` runs in a browser. It and the styles that it imports become `dist/pages/NAME.js` and `NAME.css`.
const { metafile } = await build({
  entryPoints: sources
    .filter((file) => file.endsWith('.page.ts'))
    .map((file) => entry(file, basename(file, '.page.ts'))),
  outdir: join(root, 'dist/pages'),
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: 'warning',
});
recordPackages(Object.keys(metafile.inputs));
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

await rehearse(scripts.map(({ fileName }) => fileName));
