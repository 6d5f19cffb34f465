// Bundles src/ into dist/, one entry a command so that a run loads only what it uses, and writes oclif's manifest.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Plugin } from '@oclif/core';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const pkg = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
const entry = (file, out) => ({ in: join(root, 'src', file), out });

rmSync(join(root, 'dist'), { recursive: true, force: true });
await build({
  entryPoints: [
    ...sources.filter((file) => file.startsWith('commands/')).map((file) => entry(file, file.slice(0, -3))),
    // `NAME.entry.ts` is a program of its own, built as `dist/NAME.js`.
    ...sources.filter((file) => file.endsWith('.entry.ts')).map((file) => entry(file, basename(file, '.entry.ts'))),
  ],
  outdir: join(root, 'dist'),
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
  loader: { '.css': 'text', '.html': 'text' },
  // Runtime dependencies hold native code or data files. oclif's core is one too, for its plugin, but is faster bundled.
  external: [...Object.keys({ ...pkg.dependencies, ...pkg.optionalDependencies }), 'typescript'].filter(
    (name) => name !== '@oclif/core',
  ),
  banner: {
    js: "import{createRequire as __require_from}from'node:module';const require=__require_from(import.meta.url),__dirname=import.meta.dirname,__filename=import.meta.filename;",
  },
  logLevel: 'warning',
});

// `NAME.page.ts` runs in a browser. It and the styles that it imports become `dist/pages/NAME.js` and `NAME.css`.
await build({
  entryPoints: sources
    .filter((file) => file.endsWith('.page.ts'))
    .map((file) => entry(file, basename(file, '.page.ts'))),
  outdir: join(root, 'dist/pages'),
  bundle: true,
  minify: true,
  logLevel: 'warning',
});

const plugin = new Plugin({ root, type: 'core', ignoreManifest: true, errorOnManifestCreate: true });
await plugin.load();
writeFileSync(join(root, 'oclif.manifest.json'), JSON.stringify(plugin.manifest));
