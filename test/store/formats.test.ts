import { cpSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectStateDir } from '../../src/config/paths.ts';
import { FORMAT } from '../../src/store/format.ts';
import { unpackStore } from '../support/fixture.ts';
import { projectWithModel } from '../support/server.ts';

const FORMATS = Array.from({ length: FORMAT }, (_, index) => index + 1);

test.each(FORMATS)('a store of format %i opens whole, and its plan can be carried on', async (format) => {
  const { project, model } = await projectWithModel({}, ['Carried on.'], { git: false });
  const sample = unpackStore(format);
  process.env.XDG_STATE_HOME = project.env.XDG_STATE_HOME = join(dirname(project.root), 'state');
  cpSync(sample.files, project.root, { recursive: true });
  cpSync(sample.store, join(projectStateDir(project.root), 'store.git'), { recursive: true });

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
