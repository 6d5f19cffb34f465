// Checks that imports run down the layers of src/, never up and never in a circle.
import { readdirSync } from 'node:fs';
import { cruise } from 'dependency-cruiser';

const LAYERS = [
  'commands',
  'cli',
  'ui',
  'server',
  'engine',
  'sandbox',
  'store',
  'vfs',
  'models',
  'extensions',
  'git',
  'config',
  'errors',
];

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const forbidden = [
  ...LAYERS.slice(1).map((layer, index) =>
    rule(
      `${layer}-imports-upwards`,
      { path: `^src/${layer}` },
      { path: `^src/(${LAYERS.slice(0, index + 1).join('|')})/` },
    ),
  ),
  rule('circular', { path: '^src/' }, { circular: true }),
  rule('isomorphic-git-outside-store', { path: '^src/', pathNot: '^src/store/' }, { path: 'isomorphic-git' }),
];

const { output } = await cruise(['src'], {
  validate: true,
  ruleSet: { forbidden },
  parser: 'swc',
  doNotFollow: { path: 'node_modules' },
});
const expected = readdirSync('src', { recursive: true }).filter(
  (file) => file.endsWith('.ts') && !file.endsWith('.d.ts'),
).length;
const read = output.modules.filter(({ source }) => /^src\/.*(?<!\.d)\.ts$/.test(source)).length;
const { violations } = output.summary;

for (const { rule, from, to } of violations) console.error(`${rule.name}: ${from} -> ${to}`);
console.log(`Checked the imports of ${read} of ${expected} modules: ${violations.length} violations.`);
if (violations.length > 0 || read < expected) process.exitCode = 1;
