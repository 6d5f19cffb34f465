// Writes docs/commands.md and the settings' schema from oclif's manifest and the settings' declarations.
// With --print, the page goes to standard output instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { SETTING_SECTIONS, settingsSchema } from './reference-settings.js';

const manifest = JSON.parse(readFileSync(new URL('../oclif.manifest.json', import.meta.url), 'utf8'));
const commands = Object.values(manifest.commands)
  .filter(({ hidden }) => !hidden)
  .map((command) => ({ ...command, name: command.id.replaceAll(':', ' '), flags: Object.values(command.flags) }))
  .sort((a, b) => (a.name < b.name ? -1 : 1));

const prose = (text = '') => text.replace(/`[^`]*`|</g, (match) => (match === '<' ? '&lt;' : match));
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head, rows) => rows.length > 0 && [head, head.map(() => '---'), ...rows].map(row).join('\n');
const link = (title) => `[${title}](#${title.toLowerCase().replaceAll(' ', '-')})`;
const groupTitle = (group) => `${group[0]}${group.slice(1).toLowerCase()} flags`;

function flagRow({ name, char, type, helpValue, options, summary, description, default: usual, env, allowNo }) {
  const value = type === 'option' ? ` ${helpValue ?? options?.join('|') ?? '<value>'}` : '';
  const notes = [usual !== undefined && `default \`${usual}\``, env && `\`${env}\``].filter(Boolean).join('; ');
  const usage = `\`${char ? `-${char}, ` : ''}--${allowNo ? '[no-]' : ''}${name}${value}\``;
  return [usage, `${prose(summary ?? description)}${notes && ` (${notes})`}`];
}

/** Each group's flags, by name. A command that has only some of a group lists those itself. */
const groups = new Map();
for (const flag of commands.flatMap(({ flags }) => flags).filter(({ helpGroup, hidden }) => helpGroup && !hidden))
  groups.set(flag.helpGroup, { [flag.name]: flag, ...groups.get(flag.helpGroup) });

function section({ name, summary, description, args, flags, examples = [], aliases }) {
  const has = (flagName) => flags.some((flag) => flag.name === flagName);
  const whole = [...groups].filter(([, members]) => Object.keys(members).every(has)).map(([group]) => group);
  const own = flags.filter(({ helpGroup, hidden }) => !hidden && !whole.includes(helpGroup));
  const shared = whole.filter((group) => group !== 'GLOBAL').map((group) => link(groupTitle(group).toLowerCase()));
  const argRows = Object.values(args).map(({ name: arg, required, description: text }) => [
    `\`${required ? `<${arg}>` : `[${arg}]`}\``,
    prose(text),
  ]);
  return [
    `### ${name}`,
    prose(`${summary}. ${description ?? ''}`.trim()),
    aliases.length > 0 && `Also called ${aliases.map((alias) => `\`${alias.replaceAll(':', ' ')}\``).join(', ')}.`,
    table(['Argument or flag', 'Meaning'], [...argRows, ...own.map(flagRow)]),
    shared.length > 0 && `It also takes the ${shared.join(' and the ')}.`,
    examples.length > 0 && ['```sh', ...examples.map((example) => example.command ?? example), '```'].join('\n'),
  ];
}

const page = [
  '# Commands',
  '`npm run reference` writes this page from the commands themselves. `plank help <command>` shows the same, and ' +
    `\`plank autocomplete\` sets up shell completion. Every command takes the ${link('global flags')}. ` +
    `The ${link('settings')} and ${link('plan keys')} are at the end.`,
  table(
    ['Command', 'What it does'],
    commands.map(({ name, summary }) => [link(name), prose(summary)]),
  ),
  ...[...groups].flatMap(([group, members]) => [
    `## ${groupTitle(group)}`,
    table(['Flag', 'Meaning'], Object.values(members).map(flagRow).sort()),
  ]),
  '## Each command',
  ...commands.flatMap(section),
  ...SETTING_SECTIONS.flatMap(({ title, text, head, rows }) => [`## ${title}`, text, table(head, rows)]),
];
const text = `${page.filter(Boolean).join('\n\n')}\n`;
if (process.argv.includes('--print')) process.stdout.write(text);
else {
  writeFileSync(new URL('../docs/commands.md', import.meta.url), text);
  writeFileSync(
    new URL('../schema/settings.schema.json', import.meta.url),
    `${JSON.stringify(settingsSchema(), null, 2)}\n`,
  );
}
