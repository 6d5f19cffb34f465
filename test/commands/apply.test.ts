import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { temporaryDir } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const LINES = Array.from({ length: 50 }, (_, index) => `line ${index + 1}\n`).join('');
const write = (path, content) => ['write', { path, content }];

async function told(files, calls, options) {
  const made = await projectWithModel(files, [{ calls }, 'Done.'], options);
  await made.project.plank('tell', 'Do it');
  return made;
}

test("the user's edit between two turns survives a rewrite", async () => {
  const first = LINES.replace('line 2\n', 'turn one\n');
  const { project, model } = await told({ a: LINES }, [['read', { path: 'a' }], write('a', first)]);
  project.write('a', LINES.replace('line 40', 'by hand'));
  model.push({ calls: [write('a', first.replace('line 20', 'turn two'))] }, 'Done.');
  await project.plank('tell', 'Again', '--apply');
  expect(project.read('a')).toMatch(/turn one.*turn two.*by hand/s);
});

test('content is compared, not size and time', async () => {
  const { project } = await told({ a: 'v=1\n', b: 'b\n' }, [write('a', 'v=3\n'), write('b', 'new\n')]);
  const { atime, mtime } = fs.statSync(project.path('a'));
  project.write('a', 'v=2\n');
  fs.utimesSync(project.path('a'), atime, mtime);
  expect(await project.run(['apply'])).toMatchObject({ code: 3, stderr: expect.stringContaining('plank resolve') });
  expect([project.read('a'), project.read('b')]).toEqual(['v=2\n', 'b\n']);
  await project.plank('apply', '--markers');
  expect(project.read('a')).toMatch(/^<{7}.*v=2.*v=3.*>{7}/s);
});

test('paths, reject and unapply each touch only what they name', async () => {
  const { project } = await told({ 'src/a': '1' }, [write('src/a', '2'), write('src/new/b', 'b'), write('c', 'c')]);
  const pending = async () => (await project.json('status')).changes.map(({ path }) => path);
  await project.run(['apply', 'new'], { cwd: project.path('src') });
  expect([await pending(), project.read('src/new/b')]).toEqual([['c', 'src/a'], 'b']);
  expect((await project.run(['reject'])).code).toBe(5);
  expect((await project.run(['reject', 'nothing'])).code).toBe(2);
  await project.plank('reject', 'c');
  await project.plank('unapply');
  expect([await pending(), project.exists('src/new')]).toEqual([['src/a', 'src/new/b'], false]);
});

test('modes and links stay', async () => {
  const { project, model } = await projectWithModel({}, []);
  project.write('run', 'a', 0o755);
  project.write('private', 'a', 0o640);
  fs.symlinkSync('private', project.path('link'));
  model.push({ calls: [write('run', 'b'), write('link', 'b')] }, 'Done.');
  await project.plank('tell', 'Do it', '--apply');
  const modes = ['run', 'private'].map((name) => fs.statSync(project.path(name)).mode & 0o777);
  expect([modes, fs.readlinkSync(project.path('link')), project.read('private')]).toEqual([
    [0o755, 0o640],
    'private',
    'b',
  ]);
});

test('a directory that has become a link out of the project is refused at apply', async () => {
  const { project } = await told({}, [write('dir/a', 'x')]);
  const outside = temporaryDir();
  fs.symlinkSync(outside, project.path('dir'));
  expect((await project.run(['apply'])).code).not.toBe(0);
  expect(fs.readdirSync(outside)).toEqual([]);
});

test("--commit holds the plan's change alone, beside staged and unstaged edits", async () => {
  const { project, model } = await told({ a: LINES, b: 'b\n' }, [
    ['edit', { path: 'a', old: 'line 2\n', new: 'plan\n' }],
  ]);
  project.write('a', LINES.replace('line 40', 'by hand'));
  project.write('b', 'staged\n');
  project.git('add', 'b');
  await project.plank('apply', '--commit');
  expect(project.git('show', 'HEAD:a')).toBe(LINES.replace('line 2\n', 'plan\n'));
  expect(project.git('status', '--porcelain')).toBe(' M a\nM  b\n');

  project.write('.git/hooks/pre-commit', '#!/bin/sh\necho lint says no\nexit 1\n', 0o755);
  model.push({ calls: [write('c', 'c')] }, 'Done.');
  expect(await project.run(['tell', 'Again', '-a', '-c'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /Applied 1 file.\nplank: The changes are applied, but git commit failed:\nlint says no/,
    ),
  });
});

test("no git, a nested repository, a huge file, a pipe and the user's git environment are no obstacle", async () => {
  const elsewhere = temporaryDir();
  const env = { GIT_DIR: elsewhere, GIT_OBJECT_DIRECTORY: elsewhere, GIT_INDEX_FILE: join(elsewhere, 'index') };
  const calls = [
    write('vendor/lib/a', 'new'),
    write('vendor/lib/.git/config', 'x'),
    ['read', { path: 'pipe' }],
    ['read', { path: 'huge.bin' }],
  ];
  const files = { 'vendor/lib/.git/config': 'own', 'huge.bin': '' };
  const { project } = await projectWithModel(files, [{ calls }, 'Done.'], { git: false, env });
  fs.truncateSync(project.path('huge.bin'), 5e9);
  execFileSync('mkfifo', [project.path('pipe')]);
  await project.plank('tell', 'Look at huge.bin and ./pipe', '--apply');
  expect([project.read('vendor/lib/a'), project.read('vendor/lib/.git/config'), fs.readdirSync(elsewhere)]).toEqual([
    'new',
    'own',
    [],
  ]);
});

test("a linked worktree is a project, and a change of git's branch is told", async () => {
  const { project } = await projectWithModel({ a: '1' }, [{ calls: [write('a', '2')] }, 'Done.']);
  const cwd = join(temporaryDir(), 'linked');
  project.git('worktree', 'add', '-q', '-b', 'side', cwd);
  await project.run(['tell', 'Do it'], { cwd });
  project.git('-C', cwd, 'switch', '-q', '-c', 'other');
  expect((await project.run(['apply', '--commit'], { cwd })).stderr).toContain('from side to other');
  expect([project.git('show', 'other:a'), project.read('a')]).toEqual(['2', '1']);
});
