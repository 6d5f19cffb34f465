// The rows of the reference's tables of settings, taken from their declarations in src/config/.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const configDir = fileURLToPath(new URL('../src/config/', import.meta.url));
const { outputFiles } = await build({
  stdin: {
    contents: "export * from './setting-keys.ts'; export * from './plan-config.ts'; export * from './schema.ts';",
    resolveDir: configDir,
  },
  bundle: true,
  format: 'esm',
  platform: 'node',
  mainFields: ['module', 'main'],
  banner: { js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom('/');" },
  write: false,
});
const { SETTING_KEYS, PLAN_KEYS, LEVELS, levelValues, settingsSchema } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`
);

export { settingsSchema };

const code = (value) => `\`${value}\``;

function keyRow([name, key], ...notes) {
  const sentences = [
    key.summary,
    key.options && `One of ${key.options.map(code).join(', ')}`,
    key.env && `${code(key.env)} overrides it`,
    key.trusted && 'In a project, it needs `plank trust`',
    ...notes,
  ];
  return [
    code(name),
    key.default === undefined ? (key.unset ?? 'none') : code(key.default),
    sentences.filter(Boolean).join('. '),
  ];
}

/** Says which autonomy levels turn a key on, if they differ. */
function levelNote(name) {
  const first = LEVELS.find((level) => levelValues(level)[name] === true);
  return first && first !== LEVELS[0] && `On from the level ${code(first)}`;
}

/** Each field of the interface `OutsideAgent`, with the comment above it. */
function agentRows() {
  const [body] = /^export interface OutsideAgent \{.*?^\}/ms.exec(readFileSync(`${configDir}known-agents.ts`, 'utf8'));
  return [...body.matchAll(/^(?: {2}\/\*\* (.*) \*\/\n)? {2}(\w+)\??:/gm)].map(([, comment, name]) => {
    if (!comment) throw new Error(`OutsideAgent.${name} needs a one-line comment, which the reference shows.`);
    return [code(name), comment];
  });
}

export const SETTING_SECTIONS = [
  {
    title: 'Settings',
    text: 'These go in `settings.json`, nested or with their dots. [Installation and settings](configuration.md#settings) says where.',
    head: ['Key', 'Default', 'Meaning'],
    rows: Object.entries(SETTING_KEYS).map((entry) => keyRow(entry)),
  },
  {
    title: 'Plan keys',
    text: `These belong to a plan. \`auto-mode\` sets several at once, to one of the levels ${LEVELS.map(code).join(', ')}. It reads as \`custom\` if they match no level.`,
    head: ['Key', 'Default', 'Meaning'],
    rows: Object.entries(PLAN_KEYS).map((entry) => keyRow(entry, levelNote(entry[0]))),
  },
  {
    title: 'agents.json',
    text: '`~/.plank/agents.json` maps the name of [another agent](agents.md) to an object with these keys. [The known agents](../src/config/known-agents.ts) are examples.',
    head: ['Key', 'Meaning'],
    rows: agentRows(),
  },
];
