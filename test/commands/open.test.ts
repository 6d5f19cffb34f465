import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/project.ts';
import { heldReply } from '../support/repl.ts';
import { projectWithModel } from '../support/server.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const edit = (from, to) => ({ calls: [['bash', { command: `sed -i s/${from}/${to}/ a.txt` }]] });

async function open(project, ...args) {
  const running = project.start(['open', '--no-editor', ...args]);
  await until(() => running.output.stderr.includes('Press Ctrl-C'));
  const path = (name = '') => join(running.output.stdout.trim(), name);
  const read = (name) => (fs.existsSync(path(name)) ? fs.readFileSync(path(name), 'utf8') : undefined);
  return {
    ...running,
    path,
    read,
    replace: (from, to) => fs.writeFileSync(path('a.txt'), read('a.txt').replace(from, to)),
    end: (signal = 'SIGINT') => running.child.kill(signal) && running.done,
  };
}

const pending = async (project) => (await project.json('status')).changes.map(({ path }) => path);

test('saves become pending, and the folder follows turns, moves, a rename and the project', async () => {
  const files = { 'a.txt': LINES, 'gone.txt': 'x\n', '.gitignore': 'node_modules\n.env\n*.log\n' };
  const { project, model } = await projectWithModel(files, [edit('one', 'ONE'), 'Done.']);
  project.write('node_modules/dep/index.js', 'dep\n');
  project.write('.env', 'KEY=old\n');
  await project.plank('tell', 'change it');
  const folder = await open(project);
  expect(folder.read('a.txt')).toContain('ONE');
  expect(folder.read('node_modules/dep/index.js')).toBe('dep\n');
  expect((await project.run(['open', '--no-editor'])).stderr).toContain('already kept in step');

  await project.plank('rename', 'renamed');
  fs.mkdirSync(folder.path('new'));
  for (const name of ['new/b.txt', '.a.txt.swp', 'debug.log', '.env']) fs.writeFileSync(folder.path(name), 'mine\n');
  fs.rmSync(folder.path('gone.txt'));
  await until(async () => (await pending(project)).join() === 'a.txt,gone.txt,new/b.txt');

  model.push(edit('seven', 'SEVEN'), 'Done.');
  await project.plank('tell', 'more');
  await until(() => folder.read('a.txt')?.includes('SEVEN'));
  await project.plank('undo');
  await until(() => folder.read('a.txt')?.includes('seven'));
  project.write('.env', 'KEY=new\n');
  project.write('later.txt', 'later\n');
  await until(() => folder.read('later.txt'));

  const { code, stderr } = await folder.end();
  expect(code).toBe(0);
  expect(stderr).toContain('Your change to .env stays in the folder and is not pending');
  expect(project.read('a.txt')).toBe(LINES);
  expect(await pending(project)).toEqual(['a.txt', 'gone.txt', 'new/b.txt']);
  expect((await project.run(['undo'])).stderr).toContain('Your own edits since then were taken back too.');
  await project.plank('gc');
  expect(folder.read('.env')).toBe('mine\n');
});

test('a save during a turn is merged with it, and both are kept where they conflict', async () => {
  const [first, second] = [heldReply(), heldReply()];
  const script = [edit('one', 'ONE'), first.reply, edit('four', 'model'), second.reply];
  const { project, model } = await projectWithModel({ 'a.txt': LINES }, script);
  await project.plank('new', 'work');
  const folder = await open(project, 'work/main');
  await project.plank('tell', '--bg', 'change it');
  folder.replace('seven', 'SEVEN');
  await until(() => model.requests.length === 2);
  first.give('Done.');
  await until(() => /ONE[\s\S]*SEVEN/.test(folder.read('a.txt')));

  await project.plank('tell', '--bg', 'again');
  folder.replace('four', 'user');
  second.give('Done.');
  await until(() => /<<<<<<< plan\nmodel\n[\s\S]*user\n>>>>>>> editor/.test(folder.read('a.txt')));
  expect((await project.run(['apply'])).code).toBe(3);
  folder.replace(/<<<<<<<[\s\S]*editor/, 'both');
  expect((await folder.end()).code).toBe(0);
  await project.plank('apply');
  expect(project.read('a.txt')).toBe('ONE\ntwo\nthree\nboth\nfive\nsix\nSEVEN\n');
});

test('saves made after a kill are merged with what has been done and committed since', async () => {
  const { project } = await projectWithModel({ 'a.txt': LINES }, []);
  await project.plank('new', 'work');
  const folder = await open(project);
  await folder.end('SIGKILL');
  folder.replace('seven', 'SEVEN');
  project.write('a.txt', LINES.replace('one', 'ONE'));
  project.git('commit', '-qam', 'Change');
  await project.plank('gc');

  const editor = { EDITOR: 'sed -i s/four/FOUR/ a.txt; :' };
  expect((await project.run(['open'], { env: editor })).code).toBe(0);
  await project.plank('apply');
  expect(project.read('a.txt')).toBe('ONE\ntwo\nthree\nFOUR\nfive\nsix\nSEVEN\n');
  await project.plank('gc');
  expect(fs.existsSync(folder.path())).toBe(false);
});

test('deleting the folder deletes nothing from the plan', async () => {
  const { project } = await projectWithModel({ 'a.txt': LINES }, []);
  await project.plank('new', 'work');
  const folder = await open(project);
  fs.rmSync(folder.path(), { recursive: true });
  expect((await folder.done).stderr).toContain('The folder has been deleted');
  expect((await open(project).then(async (again) => [await again.end(), again.read('a.txt')]))[1]).toBe(LINES);
  expect(await pending(project)).toEqual([]);
});

test("what is installed or built in the folder leaves the project's packages alone", async () => {
  const files = { '.gitignore': 'node_modules\ntarget\nvenv\n', 'packages/own/index.js': 'own\n' };
  const { project } = await projectWithModel(files, []);
  project.write('node_modules/dep/index.js', 'dep\n');
  fs.symlinkSync('../packages/own', project.path('node_modules/own'));
  project.write('target/CACHEDIR.TAG', '');
  project.write('venv/pyvenv.cfg', '');
  project.write('venv/bin/pip', `#!/bin/sh\ntouch '${project.root}/venv/installed'\n`, 0o755);
  project.write('venv/lib/python3/site-packages/own.pth', `${project.root}\n${project.root}-other\n`);
  await project.plank('new', 'work');
  const folder = await open(project);
  expect(fs.realpathSync(folder.path('node_modules/own'))).toBe(folder.path('packages/own'));
  expect(folder.read('venv/lib/python3/site-packages/own.pth')).toBe(`${folder.path()}\n${project.root}-other\n`);
  const install = 'rm -r node_modules/*; venv/bin/pip; mkdir -p target; touch target/app';
  execFileSync('sh', ['-ec', install], { cwd: folder.path() });
  await folder.end();
  expect(folder.read('venv/installed')).toBe('');
  const paths = ['node_modules/dep/index.js', 'venv/installed', 'target/app'];
  expect([paths.filter(project.exists), await pending(project)]).toEqual([['node_modules/dep/index.js'], []]);
});

test('apply and land ask before they leave out saves that were made after open ended', async () => {
  const { project } = await projectWithModel({ 'a.txt': LINES, '.gitignore': '*.log\n' }, []);
  await project.plank('new', 'work');
  const folder = await open(project);
  folder.replace('one', 'ONE');
  await folder.end();
  folder.replace('seven', 'SEVEN');
  for (const name of ['debug.log', '.env']) fs.writeFileSync(folder.path(name), 'mine\n');
  const stderr = expect.stringContaining('Your saves of a.txt in the folder of work/main are not pending.');
  expect(await project.run(['apply'])).toMatchObject({ code: 5, stderr });
  expect(await project.run(['land', 'work'])).toMatchObject({ code: 4, stderr });
  expect(project.read('a.txt')).toBe(LINES);
  expect(await project.run(['apply', '--yes'])).toMatchObject({ code: 0, stderr });
  await (await open(project)).end();
  await project.plank('apply');
  expect(project.read('a.txt')).toBe(LINES.replace('one', 'ONE').replace('seven', 'SEVEN'));
});
