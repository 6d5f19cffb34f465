import * as fs from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { readFromDisk } from '../../src/vfs/disk.ts';
import { diffStats, formatPatch } from '../../src/vfs/patch.ts';
import { changesOf, numbered } from '../support/changes.ts';
import { createProject } from '../support/project.ts';

test('a patch and its counts are those that git gives', async () => {
  const [before, after] = [numbered(30), numbered(30, { 2: 'two', 8: 'eight\nmore', 30: 'end' }).trimEnd()];
  const project = createProject({ 'a b.txt': before });
  project.write('a b.txt', after);
  const { changes, blobs } = await changesOf({ 'a b.txt': [before, after] });
  expect(String(await buffer(formatPatch(changes, blobs)))).toBe(project.git('diff').replace(/(@@ .* @@).*/g, '$1'));
  expect(await diffStats(changes, blobs)).toEqual([{ path: 'a b.txt', added: 4, removed: 3, binary: false }]);
});

test('git applies any patch, forwards and backwards', async () => {
  const line = fc.constantFrom('a\n', 'b\n', 'c\r\n', '\n', '-- x\n', '++ y\n', '\\ z\n', 'caf\xe9\n', '\r', ' ');
  const bytes = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.array(line, { maxLength: 40, size: 'max' }).map((all) => Buffer.from(all.join(''), 'latin1')),
    },
    fc.uint8Array({ maxLength: 200, size: 'max' }).map((some) => Buffer.from([0, ...some])),
  );
  const side = fc.oneof(
    { weight: 6, arbitrary: fc.record({ bytes, mode: fc.constantFrom('100644', '100644', '100755') }) },
    fc.constantFrom(null, { bytes: Buffer.alloc(0), mode: '100644' }),
    fc.constantFrom('here', 'there').map((target) => ({ bytes: Buffer.from(target), mode: '120000' })),
  );
  const name = fc.constantFrom('a', 'a b', 'é"\\', 'tab\t', 'd/e', '-x ');
  const samples = fc.sample(fc.tuple(name, side, side), { seed: 20261226, numRuns: 400 });
  const same = (a, b) => a?.mode === b?.mode && (!a || a.bytes.equals(b.bytes));
  const pairs = samples.filter(([, a, b]) => !same(a, b)).map(([path, ...sides], n) => [`${n}${path}`, sides]);

  const project = createProject();
  for (const [path, [before]] of pairs) {
    if (before) project.write(path, before.bytes, before.mode === '100755' ? 0o755 : 0o644);
    if (before?.mode !== '120000') continue;
    fs.rmSync(project.path(path));
    fs.symlinkSync(before.bytes, project.path(path));
  }
  const { changes, blobs } = await changesOf(Object.fromEntries(pairs));
  const patch = join(project.home, 'patch');
  fs.writeFileSync(patch, await buffer(formatPatch(changes, blobs)));
  const differing = (index) => pairs.filter(([path, sides]) => !same(readFromDisk(project.root, path), sides[index]));

  project.git('apply', patch);
  expect(differing(1)).toEqual([]);
  project.git('apply', '--reverse', patch);
  expect(differing(0)).toEqual([]);
});
