import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { REPOSITORY } from '../support/project.ts';

const read = (path) => readFileSync(join(REPOSITORY, path), 'utf8');
const DOCS = readdirSync(join(REPOSITORY, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const PAGES = ['README.md', 'CHANGELOG.md', ...DOCS];

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('the command reference is what npm run reference writes', () => {
  const options = { cwd: REPOSITORY, encoding: 'utf8' };
  expect(read('docs/commands.md')).toBe(execFileSync(process.execPath, ['scripts/reference.js', '--print'], options));
});

test('every link leads somewhere, and the README leads to every page', () => {
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      const leads = existsSync(join(REPOSITORY, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return leads ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(DOCS.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('every command and flag that the manual shows exists', () => {
  const { commands } = JSON.parse(read('oclif.manifest.json'));
  // The changelog also names commands that have been removed.
  const unknown = ['README.md', ...DOCS].flatMap((page) =>
    [...read(page).matchAll(/(?:^|`|\$ |\| )plank ([a-z][\w-]*) ?(\w*)([^`|#&\n]*)/gm)].flatMap(
      ([line, name, sub, rest]) => {
        const command = commands[`${name}:${sub}`] ?? commands[name];
        if (name === 'autocomplete' || name === 'git') return [];
        const flags = [...rest.replace(/"[^"]*"|(^| )-- .*/g, '').matchAll(/(?<!\S)--([\w-]+)/g)].map(
          ([, flag]) => flag,
        );
        const exists = (flag) => command.flags[flag] ?? command.flags[flag.replace(/^no-/, '')]?.allowNo;
        return command && flags.every(exists) ? [] : `${page}: ${line}`;
      },
    ),
  );
  expect(unknown).toEqual([]);
});
