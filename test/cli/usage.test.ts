import { spawnSync } from 'node:child_process';
import { existsSync, openSync } from 'node:fs';
import { BIN, createProject } from '../support/project.ts';

const project = createProject();

test('prints its version and its help', async () => {
  expect(await project.plank('--version')).toMatch(/^plank\/\d+\.\d+\.\d+/);
  expect(await project.plank('help', 'all')).toMatch(
    /^PROMPTS COMMANDS\n.*^ {2}tell .*^MAINTENANCE COMMANDS\n {2}autocomplete /ms,
  );
  expect(await project.plank('help', 'autocomplete')).toContain('SHELL');
});

test.each([
  [['--help'], 45, /^ {2}tell .*^ {2}apply .*^ {2}moves /ms],
  [['tell', '--help'], 60, /^ {2}--check <command> .*^ {2}model-flags .*--model.*^EXAMPLES/ms],
])('%j fits in %i lines of 80 columns', async (args, most, content) => {
  const help = await project.plank(...args);
  const lines = help.trimEnd().split('\n');
  expect(help).toMatch(content);
  expect(lines.length).toBeLessThanOrEqual(most);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});

test('a topic lists commands, or explains shared flags', async () => {
  expect(await project.plank('help', 'moves')).toMatch(/^ {2}rewind +\w/m);
  expect(await project.plank('help', 'plans')).toMatch(/--archived.*^ {2}switch +\w/ms);
  expect(await project.plank('help', 'model-flags')).toMatch(/^ {2}--provider .*anthropic/ms);
});

test.each([
  [['hlep'], 'Did you mean plank help?'],
  [['moves'], 'Did you mean plank help moves?'],
  [['undo-verdict'], 'Did you mean plank undo?'],
  [['help', '--nope'], '--nope'],
  [['fork', 'x'], 'Expected an integer'],
  [['undo', '2'], 'Unexpected argument: 2.'],
  [['tell', '--temp', 'x'], '--temp: Expected a number'],
  [['tell', '- a list item'], 'Put -- before a prompt'],
  [['models', 'rm'], 'The argument <model> is missing. Run plank help models rm.'],
  [['diff', ''], 'A path is empty'],
  [['-y', '--chdir', 'missing', 'models', 'rm', 'x'], 'missing is not a directory'],
])('%j is a usage error with no stack', async (args, message) => {
  const { code, stdout, stderr } = await project.run(args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

(existsSync('/dev/full') ? test : test.skip)('output that cannot be written is a failure', () => {
  const options = { cwd: project.root, env: project.env, stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'] };
  const { status, stderr } = spawnSync(process.execPath, [BIN, 'status'], options);
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining('ENOSPC')]);
});

test('writes a completion script', async () => {
  expect(await project.plank('autocomplete', 'script', 'bash')).toContain('PLANK_AC_BASH_SETUP_PATH');
});
