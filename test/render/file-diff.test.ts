import fc from 'fast-check';
import { textOf } from '../../src/render/changed-words.ts';
import { fileDiff } from '../../src/render/file-diff.ts';
import { tokenize } from '../../src/render/highlight/syntax.ts';
import { EXECUTABLE } from '../../src/vfs/changeset.ts';
import { formatPatch } from '../../src/vfs/patch.ts';
import { changesOf, numbered } from '../support/changes.ts';

async function diffOf(before, after, path = 'a.ts') {
  const { changes, blobs } = await changesOf({ [path]: [before, after] });
  return fileDiff(path, changes.get(path), blobs);
}

test('its sections say the same as the piped patch', async () => {
  const line = fc.constantFrom('a\n', 'b\n', '\n', 'let s = "<&>";\n', '/* open\n', 'shut */\n');
  const text = fc.array(line, { maxLength: 40, size: 'max' }).map((lines) => lines.join(''));
  const property = fc.asyncProperty(text, text, async (before, after) => {
    fc.pre(before !== after);
    const { changes, blobs } = await changesOf({ 'a.ts': [before, after] });
    const { sections } = await fileDiff('a.ts', changes.get('a.ts'), blobs);
    const shown = sections.flatMap(({ header, lines }) => [header, ...lines.map((l) => l.sign + textOf(l.spans))]);
    for await (const patch of formatPatch(changes, blobs)) expect(shown).toEqual(`${patch}`.split('\n').slice(4, -1));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a hunk inside a long comment is coloured as a comment', async () => {
  const { sections } = await diffOf(`/*\n${numbered(20)}*/\n`, `/*\n${numbered(20, { 10: 'return 1' })}*/\n`);
  expect(new Set(sections[0].lines.flatMap(({ spans }) => spans.map(({ kind }) => kind)))).toEqual(
    new Set(['comment']),
  );
});

test('the words that differ in an edited line are marked', async () => {
  const { sections } = await diffOf('const total = price * rate + 2;\n', 'const total = cost * rate + 3;\n');
  expect(sections[0].lines.map(({ spans }) => textOf(spans.filter((span) => span.changed)))).toEqual([
    'price2',
    'cost3',
  ]);
});

test('differences that cannot be seen are named', async () => {
  const endings = async (...sides) => (await diffOf(...sides)).sections[0].lines.map(({ ending }) => ending);
  expect(await endings('a\n', 'a\r\n')).toEqual([undefined, 'crlf']);
  expect(await endings('a\n', 'a')).toEqual([undefined, 'none']);
  expect((await diffOf('a\n', { bytes: 'a\n', mode: EXECUTABLE })).notes).toEqual(['Now executable']);
  expect((await diffOf('a\n', '\ufeffa\n')).notes).toEqual(['The encoding changes from utf8 to utf8-bom']);
  expect(await diffOf('\0a', '\0b')).toMatchObject({ binary: true, notes: ['Binary content'], sections: [] });
});

test.each(['unknown', 'constructor', '__proto__', ''])('the language "%s" gives plain text', (language) => {
  expect(tokenize(['if (a) <b>'], language)).toEqual([[{ text: 'if (a) <b>' }]]);
});
