import fc from 'fast-check';
import { applyHunks, diffLines, splitLines } from '../../src/vfs/lines.ts';
import { mergeVersions } from '../../src/vfs/merge.ts';
import { numbered } from '../support/changes.ts';

const SEEDED = { seed: 20261226, numRuns: 400 };
const version = (side) =>
  side === null ? undefined : { mode: '100644', ...side, bytes: Buffer.from(side.bytes ?? side) };

function merge(base, ours, theirs) {
  const versions = { base: version(base), ours: version(ours), theirs: version(theirs) };
  const merged = mergeVersions(versions, { ours: 'yours', theirs: 'plan' });
  return { ...merged.version, text: merged.version?.bytes.toString(), conflicted: merged.conflicted };
}

const file = (text) => ({ bytes: text });

test('a conflict is marked as git marks it, in the local line ending', () => {
  expect(merge(file('a\r\nb\r\nc'), file('a\r\nB\r\nc'), file('a\r\nβ\r\nc'))).toMatchObject({
    text: 'a\r\n<<<<<<< yours\r\nB\r\n=======\r\nβ\r\n>>>>>>> plan\r\nc',
    conflicted: true,
  });
});

test.each([
  ['an edit against a deletion', file('a\n'), file('b\n'), null],
  ['two different new files', null, file('a\n'), file('b\n')],
  ['binary files', file('\0a'), file('\0b'), file('\0c')],
  ['a link against an edit', file('a'), { bytes: 'b', mode: '120000' }, file('c')],
])('%s conflict', (_, ...sides) => {
  expect(merge(...sides).conflicted).toBe(true);
});

test("one side's mode joins the other's content, with the user's permissions", () => {
  expect(merge(file('a'), { bytes: 'b', permissions: 0o640 }, { bytes: 'a', mode: '100755' })).toMatchObject({
    text: 'b',
    mode: '100755',
    permissions: 0o750,
    conflicted: false,
  });
});

test('changes to lines that lie apart always merge, in any encoding', () => {
  const save = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`.replaceAll('\n', '\r\n')),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`é${text}`.replace('é', 'é\n'), 'latin1'),
  );
  const owners = fc.array(fc.constantFrom('ours', 'theirs', 'both', 'none'), { maxLength: 10 });
  const check = (saved, all) => {
    const edits = (...sides) =>
      all.flatMap((owner, n) => (sides.includes(owner) ? [[2 * n + 2, `${owner}\nthen ${n}`]] : []));
    const side = (...sides) => file(saved(numbered(22, Object.fromEntries(edits(...sides)))));
    expect(merge(side(), side('ours', 'both'), side('theirs', 'both'))).toMatchObject({
      ...side('ours', 'theirs', 'both'),
      conflicted: false,
    });
  };
  fc.assert(fc.property(save, owners, check), SEEDED);
});

const text = fc.array(fc.constantFrom('a\n', 'b\n', 'c\r\n', '\n', 'é'), { maxLength: 12 }).map((all) => all.join(''));

test('no line that a side added is ever lost, and the order of the sides does not decide a clean merge', () => {
  const check = (base, ours, theirs, at) => {
    const marked = (side, mark) => splitLines(side).toSpliced(at, 0, mark).join('');
    const sides = [file(marked(ours, 'OURS\n')), file(marked(theirs, 'THEIRS\n'))];
    const [one, other] = [merge(file(base), ...sides), merge(file(base), ...sides.toReversed())];
    expect([one.text.includes('OURS'), one.text.includes('THEIRS')]).toEqual([true, true]);
    expect(one.conflicted).toBe(other.conflicted);
    expect(one.text.includes('<<<<<<<')).toBe(one.conflicted);
    if (!one.conflicted) expect(one.text).toBe(other.text);
  };
  fc.assert(fc.property(text, text, text, fc.nat(12), check), SEEDED);
});

test('a diff leads from one text to the other, also when it runs out of time', () => {
  const check = (before, after, timeout) => {
    expect(applyHunks(splitLines(before), diffLines(splitLines(before), splitLines(after), timeout)).join('')).toBe(
      after,
    );
  };
  fc.assert(fc.property(text, text, fc.constantFrom(1000, -1), check), SEEDED);
});

test('a large file merges as its lines would, wherever the edits lie and however its lines repeat', () => {
  const COUNT = 24_000;
  const edits = fc.uniqueArray(fc.integer({ min: 0, max: COUNT / 3 - 1 }), { minLength: 2, maxLength: 8 });
  const property = fc.property(edits, fc.constantFrom(COUNT, 1000), (places, period) => {
    const lines = Array.from({ length: COUNT }, (_, at) => `${at % period} é${'.'.repeat(30)}\n`);
    const withEdits = (isTaken) => {
      const edited = [...lines];
      for (const [index, place] of places.entries())
        if (isTaken(index)) edited[place * 3] = ['', `edit ${index}\n`, `two\nlines ${index}\n`][index % 3];
      return { bytes: Buffer.from(edited.join('')), mode: '100644' };
    };
    const [base, ours, theirs, both] = [() => false, (at) => at % 2, (at) => at % 2 === 0, () => true].map(withEdits);
    const { version, conflicted } = mergeVersions({ base, ours, theirs }, { ours: 'a', theirs: 'b' });
    expect({ conflicted, isRight: version.bytes.equals(both.bytes) }).toEqual({ conflicted: false, isRight: true });
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});
