import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectHead } from '../../src/git/head.ts';
import { createProject, temporaryDir } from '../support/project.ts';

const original = process.env;
afterEach(() => {
  process.env = original;
});

test('ordinary repositories are read without running git', async () => {
  const project = createProject({ 'app/a.txt': '' });
  const commit = project.git('rev-parse', 'HEAD').trim();
  const linked = join(temporaryDir(), 'linked');
  project.git('worktree', 'add', '-q', '-b', 'team/side', linked);
  process.env = { PATH: project.home };

  expect(await projectHead(project.path('app'))).toEqual({ branch: 'main', commit });
  project.git('pack-refs', '--all');
  expect(await projectHead(linked)).toEqual({ branch: 'team/side', commit });
  project.git('checkout', '-q', '--detach');
  expect(await projectHead(project.root)).toEqual({ commit });
  project.git('checkout', '-q', '--orphan', 'side');
  expect(await projectHead(project.root)).toEqual({ branch: 'side' });
  expect(await projectHead(temporaryDir())).toBeUndefined();
});

test('git is asked about any other layout, and a broken repository is none', async () => {
  const project = createProject();
  process.env = project.env;
  project.git('symbolic-ref', 'refs/heads/alias', 'refs/heads/main');
  project.git('symbolic-ref', 'HEAD', 'refs/heads/alias');
  expect(await projectHead(project.root)).toEqual({ branch: 'main', commit: project.git('rev-parse', 'main').trim() });
  project.write('.git/HEAD', 'nonsense');
  expect(await projectHead(project.root)).toBeUndefined();
});

test('git is asked when one of its files cannot be read', async () => {
  const project = createProject();
  process.env = project.env;
  const commit = project.git('rev-parse', 'HEAD').trim();
  project.git('pack-refs', '--all');
  mkdirSync(project.path('.git/refs/heads/main'));

  expect(await projectHead(project.root)).toEqual({ branch: 'main', commit });
});
