import { appendFileSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { mapOf } from '../../../../src/engine/agent/map/map.ts';
import { openParsers } from '../../../../src/engine/agent/map/parsers.ts';
import { FILE } from '../../../../src/vfs/changeset.ts';
import { hiddenRules } from '../../../../src/vfs/hidden.ts';
import { Workspace } from '../../../../src/vfs/workspace.ts';
import { startPlan } from '../../../support/plan.ts';

async function mapping(files) {
  const { project, opened } = await startPlan(files);
  const workspace = new Workspace(project.root, opened.store.blobs);
  const map = (bytes = 6000) => mapOf({ place: opened, workspace, hidden: hiddenRules(project.root) }, '', bytes);
  return { project, workspace, map, cache: join(opened.store.stateDir, 'map-cache-1.jsonl') };
}

test('a map shows the workspace, less what is hidden', async () => {
  const { workspace, map } = await mapping({
    '.plankignore': 'secret.js',
    'secret.js': 'function hidden() {}',
    'cart.py': 'class Cart:\n    def total(self, tax):\n        return 1\n',
    'gone.js': 'function gone() {}',
  });
  await workspace.write('gone.js', undefined);
  await workspace.write('new.js', { bytes: Buffer.from('export const add = (a, b) => a + b;'), mode: FILE });
  expect((await map()).split('\n')).toEqual([
    '.plankignore',
    'cart.py',
    '  class Cart',
    '    def total(self, tax)',
    'new.js',
    '  export const add = (a, b)',
  ]);
});

test('in a project that is parsed in several processes, each file has its own symbols', async () => {
  const numbers = Array.from({ length: 450 }, (_, at) => String(at).padStart(3, '0'));
  const { map } = await mapping(Object.fromEntries(numbers.map((at) => [`f${at}.js`, `function name${at}() {}`])));
  const expected = numbers.map((at) => `f${at}.js\n  function name${at}()`).join('\n');
  expect([await map(100_000), await map(100_000)]).toEqual([expected, expected]);
});

test('a batch that comes after a map was interrupted leaves no process parsing it', async () => {
  const parsers = openParsers();
  parsers.close();
  await expect(parsers.parse([{ path: 'a.js', text: 'function a() {}' }])).rejects.toThrow('has ended');
});

test('within a budget, what other files use is kept', async () => {
  const users = Array.from({ length: 40 }, (_, at) => [`a${at}.js`, `function lonelyOne${at}() { formatPrice(); }`]);
  const { map } = await mapping({ ...Object.fromEntries(users), 'z.js': 'function formatPrice(cents) {}' });
  const drawn = await map(400);
  expect(Buffer.byteLength(drawn)).toBeLessThanOrEqual(400);
  expect(drawn).toMatch(/z\.js\n {2}function formatPrice\(cents\)\n\[The most used symbols, from \d of 41 files/);
});

test('only a changed file is parsed again, also at the same size and time, and a torn cache does no harm', async () => {
  const { project, map, cache } = await mapping({ 'a.js': 'function one() {}', 'b.js': 'function bee() {}' });
  await map();
  const { atime, mtime } = statSync(project.path('a.js'));
  project.write('a.js', 'function two() {}');
  utimesSync(project.path('a.js'), atime, mtime);
  // Only the cache knows this name, so it shows if b.js is not parsed again.
  appendFileSync(cache, `${readFileSync(cache, 'utf8').replaceAll('bee', 'cached')}\n{"path":"a.`);
  expect(await map()).toBe('a.js\n  function two()\nb.js\n  function cached()');
});
