import fc from 'fast-check';
import { divideChanges } from '../../../../src/engine/actions/review/selection.ts';
import { fileDiff, splitSection } from '../../../../src/render/file-diff.ts';
import { EXECUTABLE, FILE } from '../../../../src/vfs/changeset.ts';
import { changesOf, numbered } from '../../../support/changes.ts';

/** Both parts of a file's change when the edits that `pick` accepts are chosen. */
async function divide(before, after, pick) {
  const { changes, blobs } = await changesOf({ f: [before, after] });
  const { sections } = await fileDiff('f', changes.get('f'), blobs);
  const edits = sections.flatMap(splitSection).flatMap((section) => section.edits);
  const parts = await divideChanges(changes, new Map([['f', edits.filter(pick)]]), blobs);
  const entry = (part) => (part.get('f') ?? { file: changes.get('f').base }).file;
  const [chosen, others] = await Promise.all([parts.chosen, parts.others].map((part) => blobs.read(entry(part).oid)));
  return { chosen, others, modes: [entry(parts.chosen).mode, entry(parts.others).mode] };
}

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['a byte-order mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['Latin-1', (text) => Buffer.from(text, 'latin1')],
  ['no last newline', (text) => Buffer.from(text.trimEnd())],
])('one hunk of a file with %s leaves every other byte', async (_, save) => {
  const version = (lines) => save(numbered(20, { 10: 'café', ...lines }));
  const { chosen, others } = await divide(version({}), version({ 1: 'one', 20: 'twenty' }), (_, index) => index === 0);
  expect(chosen).toEqual(version({ 1: 'one' }));
  expect(others).toEqual(version({ 20: 'twenty' }));
});

test('what is left by rejecting some edits is what applying the others gives', async () => {
  const text = fc.array(fc.constantFrom('a\n', 'b\n', 'c\r\n', '\n', 'é\n'), { maxLength: 25 }).map((l) => l.join(''));
  const property = fc.asyncProperty(text, text, fc.nat(), async (before, after, bits) => {
    const some = await divide(before, after, (_, index) => (bits >> index) & 1);
    const rest = await divide(before, after, (_, index) => !((bits >> index) & 1));
    expect(some.others).toEqual(rest.chosen);
    expect((await divide(before, after, () => true)).chosen.toString()).toBe(after);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a change of mode stays pending when only a hunk is chosen', async () => {
  const after = { bytes: numbered(20, { 1: 'one', 20: 'twenty' }), mode: EXECUTABLE };
  expect((await divide(numbered(20), after, (_, index) => index === 0)).modes).toEqual([FILE, EXECUTABLE]);
});

test('edits that are not in the change, and parts of a new file, are refused', async () => {
  const { changes, blobs } = await changesOf({ old: ['a\n', 'b\n'], new: [null, 'a\n'] });
  const edits = [{ start: 0, end: 5, newStart: 0, newEnd: 1 }];
  await expect(divideChanges(changes, new Map([['old', edits]]), blobs)).rejects.toThrow('not part of the change');
  await expect(divideChanges(changes, new Map([['new', edits]]), blobs)).rejects.toThrow('only be taken whole');
});
