import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { checkCanCommit, commitChanges } from '../../../../src/engine/plans/apply/commit.ts';
import { createRepository, openStore } from '../../../../src/store/store.ts';
import { changesOf, numbered } from '../../../support/changes.ts';
import { createProject, temporaryDir } from '../../../support/project.ts';

const original = process.env;
afterEach(() => {
  process.env = original;
});

function repository(files = {}, options = {}) {
  const project = createProject(files, options);
  process.env = project.env;
  return project;
}

/** Does what an apply does: checks, writes `{path: content}` to `root`, and commits. */
async function applyAndCommit(root, files) {
  const before = (path) => (fs.existsSync(join(root, path)) ? fs.readFileSync(join(root, path)) : null);
  const pairs = Object.entries(files).map(([path, after]) => [path, [before(path), after]]);
  process.env.XDG_STATE_HOME ??= temporaryDir();
  const store = openStore(root);
  createRepository(store.dir, root);
  const { changes, blobs } = await changesOf(Object.fromEntries(pairs), store.blobs);
  await checkCanCommit(root, blobs, changes);
  for (const [path, after] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    if (after === null) fs.rmSync(join(root, path));
    else fs.writeFileSync(join(root, path), after);
  }
  return commitChanges({ root, store }, changes, '# Do the thing\n\nIn detail.');
}

test("the commit holds only the plan's changes, and the user's stay staged or unstaged", async () => {
  const project = repository({ 'a.txt': numbered(30), 'other.txt': 'old\n', 'gone.txt': 'x\n' });
  project.write('a.txt', numbered(30, { 1: 'staged' }));
  project.write('other.txt', 'staged\n');
  project.git('add', '-A');
  project.write('a.txt', numbered(30, { 1: 'staged', 30: 'unstaged' }));
  project.env.GIT_DIR = temporaryDir();
  project.env.GIT_INDEX_FILE = join(temporaryDir(), 'index');

  const commit = await applyAndCommit(project.root, {
    'a.txt': numbered(30, { 1: 'staged', 15: 'plan', 30: 'unstaged' }),
    ':new dir/é\n*.txt': 'new\n',
    'gone.txt': null,
  });

  delete project.env.GIT_DIR;
  delete project.env.GIT_INDEX_FILE;
  expect(project.git('log', '-1', '--format=%H %B')).toBe(`${commit} # Do the thing\n\nIn detail.\n\n`);
  expect(project.git('ls-tree', '-rz', '--name-only', 'HEAD')).toBe(':new dir/é\n*.txt\0a.txt\0other.txt\0');
  expect(project.git('show', 'HEAD:a.txt')).toBe(numbered(30, { 15: 'plan' }));
  expect(project.git('show', ':a.txt')).toBe(numbered(30, { 1: 'staged', 15: 'plan' }));
  expect(project.git('status', '--short')).toBe('MM a.txt\nM  other.txt\n');
});

test('the first commit of a branch, with SHA-256 ids, leaves staged files staged', async () => {
  const project = repository();
  fs.rmSync(project.path('.git'), { recursive: true });
  project.git('init', '-q', '--object-format=sha256');
  project.write('mine.txt', 'mine\n');
  project.git('add', 'mine.txt');
  await applyAndCommit(project.root, { 'new.txt': 'new\n', 'brief.txt': 'x\n' });
  await applyAndCommit(project.root, { 'brief.txt': null });
  expect(project.git('ls-tree', '--name-only', 'HEAD')).toBe('new.txt\n');
  expect(project.git('status', '--short')).toBe('A  mine.txt\n');
});

test('a refused first commit, with SHA-256 ids, leaves nothing staged', async () => {
  const project = repository();
  fs.rmSync(project.path('.git'), { recursive: true });
  project.git('init', '-q', '--object-format=sha256');
  project.write('.git/hooks/pre-commit', '#!/bin/sh\nexit 1\n', 0o755);
  await expect(applyAndCommit(project.root, { 'new.txt': 'new\n' })).rejects.toThrow('git commit failed');
  expect(project.git('status', '--short')).toBe('?? new.txt\n');
});

test('a project in a subdirectory of a linked worktree commits to that worktree', async () => {
  const project = repository({ 'app/a.txt': 'old\n' });
  const linked = join(temporaryDir(), 'linked');
  project.git('worktree', 'add', '-q', '-b', 'side', linked);
  await applyAndCommit(join(linked, 'app'), { 'a.txt': 'new\n' });
  expect([project.git('show', 'side:app/a.txt'), project.git('show', 'main:app/a.txt')]).toEqual(['new\n', 'old\n']);
  expect(project.git('-C', linked, 'status', '--short')).toBe('');
});

test('line-ending rules and filters apply as they do for git add', async () => {
  const crlf = (replaced) => numbered(9, replaced, '\r\n');
  const project = repository({ 'lf.txt': numbered(9), 'crlf.txt': crlf(), '.gitattributes': '*.up filter=up\n' });
  project.git('config', 'core.autocrlf', 'true');
  project.git('config', 'filter.up.clean', 'tr a-z A-Z');
  project.write('lf.txt', crlf({ 1: 'mine' }));
  await applyAndCommit(project.root, {
    'lf.txt': crlf({ 1: 'mine', 9: 'plan' }),
    'crlf.txt': crlf({ 9: 'plan' }),
    'new.up': 'quiet\n',
  });
  expect(project.git('show', 'HEAD:lf.txt')).toBe(numbered(9, { 9: 'plan' }));
  expect(project.git('show', 'HEAD:crlf.txt')).toBe(crlf({ 9: 'plan' }));
  expect(project.git('show', 'HEAD:new.up')).toBe('QUIET\n');
  expect(project.git('status', '--short')).toBe(' M lf.txt\n');
});

test('ignored files are left out, and alone they are refused', async () => {
  const project = repository({ '.gitignore': '*.log\n' });
  await applyAndCommit(project.root, { 'a.log': 'x\n', 'a.txt': 'x\n' });
  expect(project.git('show', '--name-only', '--format=')).toBe('a.txt\n');
  await expect(applyAndCommit(project.root, { 'b.log': 'x\n' })).rejects.toThrow('nothing to commit');
});

test('a hook may add to the commit or stop it', async () => {
  const project = repository({ 'a.txt': 'old\n' });
  project.write('.git/hooks/pre-commit', '#!/bin/sh\necho 1 > stamp && git add stamp\n', 0o755);
  await applyAndCommit(project.root, { 'a.txt': 'new\n' });
  expect(project.git('show', '--name-only', '--format=')).toBe('a.txt\nstamp\n');
  expect(project.git('status', '--short')).toBe('');

  project.write('.git/hooks/pre-commit', '#!/bin/sh\necho lint says no\nexit 1\n');
  await expect(applyAndCommit(project.root, { 'a.txt': 'newer\n' })).rejects.toThrow('lint says no');
  expect(project.git('status', '--short')).toBe(' M a.txt\n');
});

test.each([
  ['touch the same lines', (project) => project.write('a.txt', 'mine\n'), 'a.txt'],
  ['has never been committed', (project) => project.write('b.txt', 'mine\n'), 'b.txt'],
  ['merge is in progress', (project) => project.write('.git/MERGE_HEAD', project.git('rev-parse', 'HEAD')), 'a.txt'],
  ['another git process', (project) => project.write('.git/index.lock', ''), 'a.txt'],
  ['lib is a git repository of its own', (project) => project.git('init', '-q', 'lib'), 'lib/a.txt'],
  ['who you are', (project) => project.git('config', 'user.name', ''), 'a.txt'],
  ['no git repository', (project) => fs.rmSync(project.path('.git'), { recursive: true }), 'a.txt'],
  ['needs git', (project) => Object.assign(project.env, { PATH: project.home }), 'a.txt'],
])('it refuses before anything is written: %s', async (reason, prepare, path) => {
  const project = repository({ 'a.txt': 'old\n' });
  prepare(project);
  await expect(applyAndCommit(project.root, { [path]: 'plan\n' })).rejects.toThrow(reason);
  expect(project.exists(path) && project.read(path)).not.toBe('plan\n');
});
