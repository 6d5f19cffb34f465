import { cpSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectStateDir } from '../../src/config/paths.ts';
import { fromFormat1 } from '../../src/engine/plans/history/conversation.ts';
import { FORMAT } from '../../src/store/format.ts';
import { numbered } from '../support/changes.ts';
import { unpackStore } from '../support/fixture.ts';
import { createProject } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const FORMATS = Array.from({ length: FORMAT }, (_, index) => index + 1);

async function openSample(sample) {
  const { project, model } = await projectWithModel({}, ['Carried on.'], { git: false });
  process.env.XDG_STATE_HOME = project.env.XDG_STATE_HOME = join(dirname(project.root), 'state');
  cpSync(sample.files, project.root, { recursive: true });
  cpSync(sample.store, join(projectStateDir(project.root), 'store.git'), { recursive: true });
  return { project, model };
}

test('a store of format 1 opens whole, and its plan can be carried on', async () => {
  const { project, model } = await openSample(unpackStore(1));
  const kinds = async () => (await project.json('log')).turns.map(({ kind }) => kind).join(' ');
  expect(await kinds()).toBe('compact chat tell config context context apply tell root');
  expect((await project.json('plans', '--archived')).plans).toMatchObject([{ name: 'shelved' }]);
  expect(await project.plank('convo')).toContain('It holds three lines.');
  expect(await project.plank('config', 'auto-debug-tries')).toContain('3');
  expect(await project.plank('build', '--dry-run', '--branch', 'other')).toContain('crlf.txt');

  await project.plank('redo');
  await project.plank('tell', 'Go on', '--apply');
  for (const text of ['The user wanted files.', 'Keep it short'])
    expect(JSON.stringify(model.requests[0])).toContain(text);
  expect(project.read('a.txt')).toBe('ONE\ntwo\nTHREE\n');
  expect(project.read('café/naïve.txt')).toBe('é\n');
  expect(project.read('data.bin')).toBe('\0\x01');
  expect(readlinkSync(project.path('link'))).toBe('a.txt');
  expect(statSync(project.path('run.sh')).mode & 0o100).toBe(0o100);

  await project.plank('rollback', 'applied');
  expect(project.read('old.txt')).toBe('old\n');
  await project.plank('undo');
  expect(project.read('a.txt')).toBe('one\ntwo\nthree\n');
  await project.plank('git', 'fsck', '--strict');
});

// In this sample, merged.txt and data.bin conflict between two branches, and edited.txt with the user's edit.
test.each(FORMATS)('conflicts of format %i open, and are carried on after a push and a pull', async (format) => {
  const sample = unpackStore(format, 'conflicts');
  const { project: sender } = await openSample(sample);
  const paths = ['data.bin', 'edited.txt', 'merged.txt'];
  expect((await sender.json('status')).conflicts).toEqual(paths);
  await sender.plank('tell', 'Go on');
  const remote = join(dirname(sender.root), 'remote.git');
  sender.git('init', '-q', '--bare', remote);
  await sender.plank('push', remote, '--yes');

  const receiver = createProject({}, { git: false });
  cpSync(sample.files, receiver.root, { recursive: true });
  await receiver.plank('pull', remote, 'sample');
  receiver.write('merged.txt', numbered(9, { 5: 'mine 5', 8: 'mine 8' }));
  expect((await receiver.json('status')).conflicts).toEqual(paths);
  await receiver.plank('apply', '--markers', 'edited.txt', 'merged.txt');
  expect(receiver.read('edited.txt')).toBe(
    numbered(9, { 2: '<<<<<<< project\nmine 2\n=======\nmain 2\n>>>>>>> plan', 8: 'main 8' }),
  );
  expect(receiver.read('merged.txt')).toBe(
    numbered(9, {
      2: '<<<<<<< main\nmain 2\n=======\nother 2\n>>>>>>> other',
      5: 'mine 5',
      8: '<<<<<<< project\nmine 8\n======= main\nmain 8\n=======\nother 8\n>>>>>>> other',
    }),
  );
  await receiver.plank('git', 'fsck', '--strict');
});

const ADDED = 'For the files that you are working on. From pkg/AGENTS.md:\n\n';

test.each([
  ['notice', 'Your surroundings:\nSystem: Linux x64', { topic: 'surroundings' }],
  ['notice', 'What the user has said so far, oldest first:', { topic: 'earlier' }],
  ['instructions', `${ADDED}Use tabs.`, { source: 'pkg/AGENTS.md' }],
  [
    'instructions',
    `${ADDED}This file is gone, and what it said no longer holds.`,
    { source: 'pkg/AGENTS.md', topic: 'withdrawal' },
  ],
  ['instructions', 'From AGENTS.md:\n\nUse tabs.', {}],
  ['prompt', 'Your surroundings: describe them', {}],
])('a %s of format 1 is recognised by its words: %j', (kind, content, fields) => {
  expect(fromFormat1({ role: 'user', kind, content })).toEqual({ role: 'user', kind, content, ...fields });
});
