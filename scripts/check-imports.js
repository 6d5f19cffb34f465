// Checks that imports run down the layers of src/ and of the engine, never up and never in a circle, and that front ends
// use the engine's entry points. Type imports count. It also keeps command-line advice out of the layers below them.
import { readdirSync, readFileSync } from 'node:fs';
import { cruise } from 'dependency-cruiser';

const LAYERS =
  'commands cli ui server library engine render sandbox store vfs models extensions git http config errors'.split(' ');
const ENGINE_LAYERS = ['actions', 'run', 'features', 'agent', 'plans', 'base'];
const ENTRY_POINT = '^src/engine/[^/]+\\.ts$';
const MOST_ENTRY_POINTS = 20;

const FRONT_END = /^src\/(commands|cli|ui|server|library)\//;

const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
const flagsOf = (command) =>
  Object.values(command?.flags ?? {}).flatMap(({ name, allowNo }) => (allowNo ? [name, `no-${name}`] : name));
const ALL_FLAGS = [...new Set(Object.values(commands).flatMap(flagsOf))];
const ADVICE = new RegExp(
  `(?<![\\w./-])plank (${Object.keys(commands).join('|')})(?![\\w-])|[ (]--(${ALL_FLAGS.join('|')})(?![\\w=-])`,
  'g',
);

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const downwards = (root, layers) =>
  layers
    .slice(1)
    .map((layer, index) =>
      rule(
        `${layer}-imports-upwards`,
        { path: `^${root}/${layer}[/.]` },
        { path: `^${root}/(${layers.slice(0, index + 1).join('|')})/` },
      ),
    );
const forbidden = [
  ...downwards('src', LAYERS),
  ...downwards('src/engine', ENGINE_LAYERS),
  rule('circular', { path: '^src/' }, { circular: true }),
  rule('not-an-entry-point', { path: '^src/', pathNot: '^src/engine/' }, { path: '^src/engine/.+/.+\\.ts$' }),
  rule('front-end-below-the-engine', { path: FRONT_END.source }, { path: '^src/(store|vfs)/' }),
  rule('entry-point-from-inside', { path: '^src/engine/.+/' }, { path: ENTRY_POINT }),
  rule('guided-from-outside', { path: '^src/', pathNot: '/guided/' }, { path: '/features/guided/(?![\\w-]+-part)' }),
  rule('isomorphic-git-outside-store', { path: '^src/', pathNot: '^src/store/' }, { path: 'isomorphic-git' }),
];

const { output } = await cruise(['src'], {
  validate: true,
  ruleSet: { forbidden },
  parser: 'swc',
  doNotFollow: { path: 'node_modules' },
});
const importsOf = new Map(output.modules.map(({ source, dependencies }) => [source, dependencies]));

/** All that `start` leads to, itself included. */
function reach(start, next) {
  const found = new Set([start]);
  for (const one of found) for (const other of next(one)) found.add(other);
  return found;
}

/** Where an import crosses folders: each end is a folder with all below it, or their parent's own files. */
function crossing(from, to) {
  const [a, b] = [from, to].map((file) => file.split('/').slice(0, -1));
  let depth = 0;
  while (depth < a.length && a[depth] === b[depth]) depth++;
  return [a, b].map((folders) => folders.slice(0, depth + 1).join('/') + (folders.length > depth ? '/' : '/*'));
}

function folderCycles() {
  const crossings = [...importsOf]
    .flatMap(([from, imports]) => imports.map(({ resolved: to }) => ({ from, to, folders: crossing(from, to) })))
    .filter(({ folders: [a, b] }) => a !== b && a.startsWith('src/engine/') && b.startsWith('src/engine/'));
  const next = (folder) => crossings.flatMap(({ folders: [a, b] }) => (a === folder ? [b] : []));
  return crossings
    .filter(({ folders: [a, b] }) => reach(b, next).has(a))
    .map(({ from, to }) => `folders-in-a-cycle: ${from} -> ${to}`);
}

/** `status` must start fast, and the build loads all that an entry point reaches. */
function tooMuchInStatus() {
  const loaded = (file) =>
    (importsOf.get(file) ?? [])
      .filter(({ dynamic, module }) => !dynamic && !isTypeImport(file, module))
      .map(({ resolved }) => resolved);
  return [...reach('src/commands/review/status.ts', loaded)]
    .filter((file) => /^src\/(models|sandbox\/confine|engine\/(run|features|agent))\//.test(file))
    .map((file) => `status-loads-too-much: ${file}`);
}

function isTypeImport(file, module) {
  const statements = readFileSync(file, 'utf8').match(/^(import|export) [^;]*? from '[^']+';/gm) ?? [];
  return statements.filter((text) => text.endsWith(`'${module}';`)).every((text) => /^\w+ type /.test(text));
}

/** Below the front ends, advice names operations and options as data (`errors.ts`), and each name is a real one. */
function commandLineAdvice(file) {
  const text = readFileSync(file, 'utf8');
  const named = [...text.matchAll(/\b(operation|option)\(('[^)]*')\)/g)].flatMap(([call, kind, list]) => {
    const [name, ...options] = list.slice(1, -1).split("', '");
    const flags = kind === 'option' ? ALL_FLAGS : flagsOf(commands[name.replace(' ', ':')]);
    const isKnown = flags.length > 0 && (kind === 'option' ? [name] : options).every((one) => flags.includes(one));
    return isKnown ? [] : [`unknown-name-in-a-hint: ${file}: ${call}`];
  });
  if (FRONT_END.test(file) || file === 'src/config/known-agents.ts') return named;
  // Arguments for other programs are single words, and advice is a sentence.
  const sentences = text.replace(/^\s*(\/\/|\/?\*).*/gm, '').replace(/(['`])-[^'`\n]*\1/g, '');
  const spelled = [...sentences.matchAll(ADVICE)].map(([advice]) => `command-line-advice: ${file}: ${advice}`);
  return [...named, ...spelled];
}

const isSource = (file) => /(?<!\.d)\.ts$/.test(file);
const expected = readdirSync('src', { recursive: true }).filter(isSource).length;
const read = [...importsOf.keys()].filter((file) => file.startsWith('src/') && isSource(file));
const entryPoints = read.filter((file) => new RegExp(ENTRY_POINT).test(file)).length;
const violations = [
  ...output.summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} -> ${to}`),
  ...folderCycles(),
  ...tooMuchInStatus(),
  ...read.flatMap(commandLineAdvice),
  ...(entryPoints > MOST_ENTRY_POINTS ? [`too-many-entry-points: ${entryPoints}`] : []),
];

for (const violation of violations) console.error(violation);
console.log(`Checked the imports of ${read.length} of ${expected} modules: ${violations.length} violations.`);
if (violations.length > 0 || read.length < expected) process.exitCode = 1;
