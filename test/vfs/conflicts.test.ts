import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { FILE } from '../../src/vfs/changeset.ts';
import { layOver, openWorkspace } from '../../src/vfs/lay-over.ts';
import { splitLines } from '../../src/vfs/lines.ts';
import { findHunks } from '../../src/vfs/markers.ts';
import { changesOf, numbered } from '../support/changes.ts';
import { temporaryDir } from '../support/project.ts';

const root = temporaryDir();
const shown = async (workspace) => String((await workspace.read('a')).bytes);
const reopen = (workspace) => openWorkspace(root, workspace.blobs, workspace.pending());
const write = (workspace, text) => workspace.write('a', { bytes: Buffer.from(text), mode: FILE });

/** A workspace in which `theirs` conflicts with `ours`, which is the user's edit or else another pending change. */
async function conflict(base, ours, theirs, isPending = false) {
  writeFileSync(join(root, 'a'), isPending ? base : ours);
  const { changes, blobs } = await changesOf({ a: [base, theirs] });
  const workspace = await openWorkspace(root, blobs, { changes: new Map(), conflicts: [] });
  if (isPending) await write(workspace, ours);
  await layOver(workspace, { changes }, isPending ? { ours: 'main', theirs: 'other' } : undefined);
  return workspace;
}

test('among lines that repeat, settling one hunk leaves every other line and hunk as it was shown', async () => {
  const line = fc.constantFrom('}\n', '\n', '=======\n', 'a\n', 'b\n', 'c\n', 'd\n', 'e\n');
  const edit = fc.option(fc.array(line, { maxLength: 2 }), { freq: 2, nil: undefined });
  const rows = fc.array(fc.tuple(line, fc.boolean(), edit, edit), { minLength: 10, maxLength: 30 });
  const check = async (all, isPending, choices) => {
    const version = (side) => all.flatMap((row) => (side && row[1] && row[side + 1]) || row[0]).join('');
    let workspace = await reopen(await conflict(version(0), version(1), version(2), isPending));
    for (const [which, side] of choices) {
      const lines = splitLines(await shown(workspace));
      const hunks = findHunks(lines);
      expect(workspace.isConflicted('a')).toBe(hunks.length > 0);
      if (hunks.length === 0) return;
      const { start, end, sides } = hunks[which % hunks.length];
      const text = lines.toSpliced(start, end - start, ...sides[side].lines).join('');
      await write(workspace, text);
      workspace = await reopen(workspace);
      const usual = (marked) => marked.replace(/^([<=>])\1{10}/gm, (run) => run.slice(0, 7));
      expect(usual(await shown(workspace))).toBe(usual(text));
    }
  };
  const choices = fc.array(fc.tuple(fc.nat(9), fc.nat(1)), { minLength: 4, maxLength: 4 });
  await fc.assert(fc.asyncProperty(rows, fc.boolean(), choices, check), { seed: 20270102, numRuns: 300 });
});

const TWO = (word) => numbered(9, { 2: `${word} 2`, 8: `${word} 8` });
const labelled = async (workspace) =>
  findHunks(splitLines(await shown(workspace))).map(({ sides }) =>
    sides.map(({ label, lines }) => `${label}: ${lines.join('')}`),
  );

test('a hunk that is left follows the user’s edits, and is gone once the user takes their edit back', async () => {
  const workspace = await conflict(numbered(9), TWO('mine'), TWO('plan'));
  await write(workspace, (await shown(workspace)).replace(/<{7}.*?>{7} plan\n/s, 'settled\n'));
  expect(workspace.pending().conflicts).toEqual([{ path: 'a', marked: false }]);
  writeFileSync(join(root, 'a'), numbered(9, { 2: 'mine 2', 8: 'again' }));
  expect(await labelled(await reopen(workspace))).toEqual([['project: again\n', 'plan: plan 8\n']]);
  writeFileSync(join(root, 'a'), numbered(9, { 2: 'mine 2' }));
  expect(await shown(await reopen(workspace))).toBe(numbered(9, { 2: 'settled', 8: 'plan 8' }));
});

test('an edit between the markers becomes that side', async () => {
  const workspace = await conflict(numbered(9), TWO('mine'), TWO('plan'));
  await write(workspace, (await shown(workspace)).replace('plan 2\n', ''));
  writeFileSync(join(root, 'a'), TWO('again'));
  expect(await labelled(await reopen(workspace))).toEqual([
    ['project: again 2\n', 'plan: '],
    ['project: again 8\n', 'plan: plan 8\n'],
  ]);
});

test('a third version of the same lines is a third side, not markers within markers', async () => {
  const workspace = await conflict('base\n', 'main\n', 'other\n', true);
  writeFileSync(join(root, 'a'), 'mine\n');
  expect(await shown(await reopen(workspace))).toBe(
    '<<<<<<< project\nmine\n======= main\nmain\n=======\nother\n>>>>>>> other\n',
  );
});

test('a file stays in conflict while a stray marker is left in it', async () => {
  let workspace = await conflict('base\n', 'mine\n', 'plan\n');
  await write(workspace, 'plan\n>>>>>>> plan\n');
  workspace = await reopen(workspace);
  expect([workspace.conflicts, await shown(workspace)]).toEqual([['a'], 'plan\n>>>>>>> plan\n']);
  await write(workspace, 'plan\n');
  expect(workspace.conflicts).toEqual([]);
});
