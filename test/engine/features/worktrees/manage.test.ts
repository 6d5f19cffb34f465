import * as fs from 'node:fs';
import { findProject } from '../../../../src/config/paths.ts';
import { loadSandboxConfig } from '../../../../src/config/sandbox.ts';
import { listWorktrees, removeWorktree } from '../../../../src/engine/features/worktrees/manage.ts';
import { ensureWorktree } from '../../../../src/engine/features/worktrees/worktree.ts';
import { findHiddenAround } from '../../../../src/sandbox/sync/project-index.ts';
import { hiddenRules } from '../../../../src/vfs/hidden.ts';
import { createProject, temporaryDir } from '../../../support/project.ts';

const user = { notice() {} };

function setUp(files = { 'a.txt': 'a\n' }, options = {}) {
  const project = createProject(files, options);
  Object.assign(process.env, project.env, { XDG_STATE_HOME: project.home, PLANK_HOME: `${project.home}/.plank` });
  return { project, make: (wanted = { name: 'w' }, root = project.root) => ensureWorktree(root, wanted, user) };
}

test('removal names what would be lost, until the work is merged', async () => {
  const { project, make } = setUp();
  const worktree = await make();
  const there = (...args) => project.git('-C', worktree.path, ...args);
  project.git('config', 'status.showUntrackedFiles', 'no');
  project.write('.plank/worktrees/w/café notes.txt', 'mine');
  await expect(removeWorktree(worktree, user)).rejects.toThrow('Uncommitted files: café notes.txt');
  there('add', '-A');
  there('commit', '-qm', 'Add notes');
  await expect(removeWorktree(worktree, user)).rejects.toThrow(/Commits found nowhere else: \w+ Add notes/);
  project.git('merge', '-q', 'worktree-w');
  there('checkout', '-q', '--detach');
  there('commit', '-q', '--allow-empty', '-m', 'Detached');
  await expect(removeWorktree(worktree, user)).rejects.toThrow('Detached');
  there('tag', 'kept');

  await removeWorktree(worktree, user);
  expect(await listWorktrees(project.root, user)).toEqual([]);
  expect(project.git('branch')).toBe('* main\n');
});

test.each([
  ['its .git is gone', (_, path) => fs.rmSync(`${path}/.git`)],
  ['its index is damaged', (project) => project.write('.git/worktrees/w/index', 'junk')],
  [
    'a file is assumed unchanged',
    (project, path) => project.git('-C', path, 'update-index', '--assume-unchanged', 'a.txt'),
  ],
])('removal is refused when %s, unless it is forced', async (_, spoil) => {
  const { project, make } = setUp();
  const worktree = await make();
  spoil(project, worktree.path);
  await expect(removeWorktree(worktree, user)).rejects.toThrow('Git cannot tell');
  expect(project.exists('.plank/worktrees/w/a.txt')).toBe(true);
  await removeWorktree(worktree, user, { force: true });
  expect(await listWorktrees(project.root, user)).toEqual([]);
});

test('a worktree whose folder was deleted keeps its commits', async () => {
  const { project, make } = setUp();
  const worktree = await make();
  project.git('-C', worktree.path, 'commit', '-q', '--allow-empty', '-m', 'Mine');
  fs.rmSync(worktree.path, { recursive: true });
  await expect(removeWorktree(worktree, user)).rejects.toThrow('Mine');
  await make();
  expect(project.git('-C', worktree.path, 'log', '-1', '--format=%s')).toBe('Mine\n');
});

test("a pull request is checked out without running its hooks, and its commits are not the worktree's own", async () => {
  const origin = createProject({ 'pr.txt': 'pr\n' });
  origin.write('hooks/post-checkout', '#!/bin/sh\ntouch ran\n', 0o755);
  origin.git('add', '-A');
  origin.git('commit', '-qm', 'Hook');
  origin.git('update-ref', 'refs/pull/7/head', 'HEAD');
  const { project, make } = setUp();
  project.git('remote', 'add', 'origin', origin.root);
  project.git('config', 'core.hooksPath', 'hooks');
  await expect(make({ pullRequest: 8 })).rejects.toThrow('no pull request 8');
  const worktree = await make({ pullRequest: 7 });
  expect(fs.readdirSync(project.path('.plank/worktrees/pr-7')).sort()).toEqual(['.git', 'hooks', 'pr.txt']);
  await removeWorktree(worktree, user);
  expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\n');
});

test('a project in a folder of its repository is the same folder of the worktree, and worktrees do not nest', async () => {
  const { project, make } = setUp({ 'app/a.txt': 'a\n' });
  fs.mkdirSync(project.path('app/.plank'));
  const { root } = await make({ name: 'w' }, project.path('app'));
  expect(findProject(root)).toBe(project.path('app/.plank/worktrees/w/app'));
  expect((await make({ name: 'v' }, root)).path).toBe(project.path('app/.plank/worktrees/v'));
});

test('a bad name, a linked folder and a project without git are refused', async () => {
  const { project, make } = setUp();
  for (const name of ['../up', '-f', '', 'a b'])
    await expect(make({ name })).rejects.toThrow('is not a valid name for a worktree');
  const elsewhere = temporaryDir();
  fs.symlinkSync(elsewhere, project.path('.plank'));
  await expect(make()).rejects.toThrow('is a link');
  expect(fs.readdirSync(elsewhere)).toEqual([]);
  await expect(setUp({}, { git: false }).make()).rejects.toThrow('needs a git repository');
});

test("a worktree is no way around the project's hidden files and sandbox", async () => {
  const { project, make } = setUp({ 'secret.txt': 's\n' });
  const { root } = await make();
  project.write('.plankignore', '/secret.txt\n');
  project.write('.plank/sandbox.json', '{ "network": false }');
  project.write('../home/.plank/sandbox.json', '{ "network": true }');
  expect(hiddenRules(root)('secret.txt')).toBe(true);
  expect(hiddenRules(project.root)('.plank/worktrees/w/secret.txt')).toBe(true);
  expect(findHiddenAround(root, []).hidden).toEqual([project.path('secret.txt')]);
  expect(loadSandboxConfig(root).network).toBe(false);
});
