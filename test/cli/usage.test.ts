import { createProject } from '../support/project.ts';

const project = createProject();

test('prints its version and its help', async () => {
  expect(await project.plank('--version')).toMatch(/^plank\/\d+\.\d+\.\d+/);
  expect(await project.plank('help')).toContain('autocomplete');
  expect(await project.plank('help', 'autocomplete')).toContain('SHELL');
});

test.each([
  [['hlep'], 'Did you mean plank help?'],
  [['help', '--nope'], '--nope'],
  [['help', '--chdir', 'missing'], 'missing is not a directory'],
])('%j is a usage error with no stack', async (args, message) => {
  const { code, stdout, stderr } = await project.run(args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('writes a completion script', async () => {
  expect(await project.plank('autocomplete', 'script', 'bash')).toContain('PLANK_AC_BASH_SETUP_PATH');
});
