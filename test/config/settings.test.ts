import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { settingsSchema } from '../../src/config/schema.ts';
import { SETTING_NAMES } from '../../src/config/setting-keys.ts';
import { loadSettings, settingsLine } from '../../src/config/settings.ts';
import { SAVED_AS, useFiles } from '../support/home.ts';
import { REPOSITORY } from '../support/project.ts';

const load = ({ root, notice }) => loadSettings(root, notice);

test('with no files, the defaults hold and nothing is said', () => {
  const files = useFiles();
  expect(load(files)).toMatchObject({ 'engine.stallSecs': 300, 'mcp.timeoutSecs': 30, 'ui.screensaver': 'never' });
  expect(files.notices).toEqual([]);
  expect(settingsLine(files.root)).toBeUndefined();
});

test("the project's file beats the user's, and the environment beats both", () => {
  const files = useFiles(
    {
      '~/settings.json': { engine: { threads: 2, ctx: 4096, model: 'mine' } },
      '.plank/settings.json': { 'engine.threads': 3 },
    },
    { PLANK_MODEL: 'other' },
  );
  expect(load(files)).toMatchObject({ 'engine.threads': 3, 'engine.ctx': 4096, 'engine.model': 'other' });
});

test("one provider's model and address are not handed to another", () => {
  const engine = { provider: 'openai', model: 'gpt', baseUrl: 'http://127.0.0.1:1/v1' };
  const settings = load(useFiles({ '~/settings.json': { engine } }, { PLANK_PROVIDER: 'anthropic' }));
  expect(settings['engine.provider']).toBe('anthropic');
  expect(settings).not.toHaveProperty(['engine.baseUrl']);
  expect(settings).not.toHaveProperty(['engine.model']);
});

test.each(Object.entries(SAVED_AS))('a file saved as %s reads the same', (_, save) => {
  const files = useFiles({ '~/settings.json': save('{\n  // né\n  "engine": { "model": "modèle", },\n}\n') });
  expect(load(files)['engine.model']).toBe('modèle');
  expect(files.notices).toEqual([]);
});

test.each([
  [
    '{"engine": {"stallSecs": "soon"}, "mcp.timeoutSecs": 5}',
    /"engine.stallSecs" is ignored: it must be a whole number/,
  ],
  ['{"engine": {"stall": 1}, "mcp.timeoutSecs": 5}', /"engine.stall" is ignored: there is no such setting/],
  ['{"engine": {"apiKey": "sk-hidden"}, "mcp.timeoutSecs": 5}', /an API key is never a setting\.$/],
  ['{"auto-apply": true, "mcp.timeoutSecs": 5}', /"auto-apply" is ignored: it is kept with the plan/],
])('%s loses only the wrong key', (text, reason) => {
  const files = useFiles({ '.plank/settings.json': text });
  expect(load(files)).toMatchObject({ 'engine.stallSecs': 300, 'mcp.timeoutSecs': 5 });
  expect(files.notices).toEqual([expect.stringMatching(reason)]);
  expect(files.notices[0]).not.toContain('sk-hidden');
});

test.each(
  [
    ['{\n"engine": {"threads" 3}}', 'line 2 is not JSON (colon expected)'],
    ['[1]', 'it must hold one JSON object'],
    ['['.repeat(200_000), 'it is nested too deeply'],
    [' '.repeat(2 ** 20 + 1), 'it is over the limit of 1 MiB'],
  ].map(([text, reason]) => [reason, text]),
)('a broken file gets one line: %s', (reason, text) => {
  const files = useFiles({ '.plank/settings.json': text });
  expect(load(files)['engine.stallSecs']).toBe(300);
  expect(files.notices).toEqual([`${files.path('.plank/settings.json')} is ignored: ${reason}.`]);
});

test('a named pipe in place of the file is not opened', () => {
  const files = useFiles();
  execFileSync('mkfifo', [files.path('~/settings.json')]);
  load(files);
  expect(files.notices).toEqual([expect.stringContaining('it is not a regular file')]);
});

test('the start-up line names what the files change, and no more', () => {
  const files = useFiles({ '~/settings.json': { engine: { threads: 3, backend: 'cpu', ctx: 65536, stallSecs: 300 } } });
  const lead = `settings in effect (${files.path('~/settings.json')}): `;
  expect(settingsLine(files.root)).toBe(`${lead}threads=3, backend=cpu, ctx=65536`);
  expect(settingsLine(files.root, ['engine.ctx'])).toBe(`${lead}threads=3, backend=cpu`);
});

test('the published schema and the manual hold every key', () => {
  const read = (path) => fs.readFileSync(`${REPOSITORY}/${path}`, 'utf8');
  expect(JSON.parse(read('schema/settings.schema.json'))).toEqual(settingsSchema());
  for (const name of SETTING_NAMES) expect(read('docs/commands.md')).toContain(`\`${name}\``);
});
