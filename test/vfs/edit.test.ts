import fc from 'fast-check';
import { describeError } from '../../src/errors.ts';
import { replaceText } from '../../src/vfs/edit/replace.ts';
import { rewriteFile } from '../../src/vfs/edit/rewrite.ts';
import { decodeFile, encodeFile } from '../../src/vfs/file-text.ts';
import { numbered } from '../support/changes.ts';

const SEEDED = { seed: 20261226, numRuns: 500 };
const rewrite = (before, content) => rewriteFile(Buffer.from(before, 'latin1'), content).toString('latin1');

function refusal(action) {
  try {
    return `not refused: ${JSON.stringify(action())}`;
  } catch (error) {
    return describeError(error);
  }
}

describe('an edit', () => {
  test.each([
    ['gives new lines CRLF', 'x\r\ny\r\n', 'x', 'x\nz', 'x\r\nz\r\ny\r\n'],
    ['takes the local ending among mixed ones', 'a\nx\r\ny\n', 'x', 'x\nz', 'a\nx\r\nz\r\ny\n'],
    ['keeps each ending within its span', 'a\nb\r\nc\nd\r\n', 'a\nb\nc\nd', 'a\nB\nc\nD', 'a\nB\r\nc\nD\r\n'],
    ['never splits a CRLF', 'a\r\nb\r\nc\r\n', '\nb', '', 'a\r\nc\r\n'],
    ['drops CRLF that the file does not use', 'a\nb\n', 'a\r\nb', 'a\r\nc\r\nb', 'a\nc\nb\n'],
    ['changes endings when that is all it asks', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
    ['prefers the exact match', 'a\r\nb\r\na\nb\n', 'a\nb', 'c', 'a\r\nb\r\nc\n'],
    ['writes dollars as given', 'run\n', 'run', "kill $$; echo $& $1 $'", "kill $$; echo $& $1 $'\n"],
    ['keeps an open end', 'p\nq', 'p', 'P', 'P\nq'],
    ['keeps a blank last line', 'p\nq\n\n', 'p\n', 'P\n', 'P\nq\n\n'],
    ['finds a last line quoted with a break', 'p\r\nq', 'q\n', 'q\nr\n', 'p\r\nq\r\nr'],
    ['deletes a line', 'a\nb\nc\n', 'b\n', '', 'a\nc\n'],
    ['keeps trailing space on lines it only quotes', 'a  \nb\t\nc\n', 'a\nb\nc', 'a\nb\nC', 'a  \nb\t\nC\n'],
    ['overlooks trailing space in the search', 'ab\na\n', 'a ', 'c', 'ab\nc\n'],
    [
      'indents with tabs',
      'f {\n\tif a {\n\t\tb\n\t}\n}\n',
      '    if a {\n        b\n',
      '    if a {\n        c {\n            b\n        }\n',
      'f {\n\tif a {\n\t\tc {\n\t\t\tb\n\t\t}\n\t}\n}\n',
    ],
    ['reads two spaces as a tab', 'f\n\t\tb\n', '    b', '    if a:\n      b', 'f\n\t\tif a:\n\t\t\tb\n'],
    ['indents a sibling line with tabs', 'f\n\tb\n', '    b', '    b\n    c', 'f\n\tb\n\tc\n'],
    ['indents with spaces', 'f\n  a\n    b\n', '\ta\n\t\tb', '\ta\n\t\tb\n\t\t\tc', 'f\n  a\n    b\n      c\n'],
    [
      'shifts a block quoted at the margin',
      'c:\n    if a:\n        b\n',
      'if a:\n    b',
      'if z:\n    b\n\nc',
      'c:\n    if z:\n        b\n\n    c\n',
    ],
    [
      'takes a block quoted from its first word',
      '\tif a:\n\t\tb\n\tc\n',
      'if a:\n        b\n    c',
      'if z:\n        b\n    d',
      '\tif z:\n\t\tb\n\td\n',
    ],
    [
      'overlooks typography, and keeps it',
      'say “hi” – ok\nx\n',
      'say "hi" - ok\nx',
      'say "hi" - ok\ny',
      'say “hi” – ok\ny\n',
    ],
    ['fills an empty file', '', '', 'a\n', 'a\n'],
  ])('%s', (_, text, old, replacement, expected) => {
    expect(replaceText(text, old, replacement).text).toBe(expected);
  });

  test('replaces all, whatever the endings', () => {
    expect(replaceText('a a\r\naaa\n', 'a', 'b\n', true).text).toBe('b\r\n b\r\n\r\nb\nb\nb\n\n');
    expect(replaceText('aaa', 'aa', 'b', true).text).toBe('ba');
  });

  test.each([
    ['two matches', 'x\ny\nx\n', 'x', 'at lines 1 and 3.'],
    ['overlapping matches', 'aaa\n', 'aa', 'more than once: at line 1.'],
    ['two loose matches', '\tx\ny\n\t\tx\n', '  x', 'at lines 1 and 3.'],
    ['indentation that is not uniform', 'if a:\n    b\nc\n', 'if a:\n    b\n    c', 'not found'],
    ['an empty search', 'a\n', '', 'old is empty'],
    ['blank lines that are not there', 'a\nb\n', ' \n', 'not found'],
    [
      'a near miss',
      `${numbered(50)}const total = price * count;\n`,
      'let total = price*count',
      'from line 50, are:\nline 50\nconst total = price * count;',
    ],
    ['a miss inside a block', numbered(50), 'line 20\nwrong\nline 22', 'line 20\nline 21\nline 22'],
  ])('refuses %s', (_, text, old, message) => {
    expect(refusal(() => replaceText(text, old, 'new'))).toContain(message);
  });
});

describe('a rewrite', () => {
  test.each([
    ['keeps a byte-order mark', '\xef\xbb\xbfa\r\nb\r\n', 'A\nb\n', '\xef\xbb\xbfA\r\nb\r\n'],
    ['does not double the mark', '\xef\xbb\xbfa\n', '\ufeffb\n', '\xef\xbb\xbfb\n'],
    ['keeps bytes that are not UTF-8', 'n=1\ncaf\xe9\n', 'n=2\ncafé\n', 'n=2\ncaf\xe9\n'],
    ['keeps UTF-16', '\xff\xfea\0\r\0\n\0', 'b\n', '\xff\xfeb\0\r\0\n\0'],
    ['keeps mixed endings', 'a\nb\r\nc\n', 'z\na\nb\nB\nc\n', 'z\na\nb\r\nB\r\nc\n'],
    ['keeps an open end', 'p\nq', 'P\nq\n', 'P\nq'],
    ['keeps a blank last line', 'p\nq\n\n', 'P\nq\n', 'P\nq\n\n'],
    ['changes the end when that is all it asks', 'p\r\nq', 'p\nq\n', 'p\r\nq\r\n'],
    ['can empty a file', 'p\nq\n', '', ''],
  ])('%s', (_, before, content, expected) => {
    expect(rewrite(before, content)).toBe(expected);
  });

  test('is refused if the encoding cannot hold it', () => {
    expect(refusal(() => rewrite('n=1\ncaf\xe9\n', 'n=2\ncaf\ufffd\n'))).toContain('not UTF-8');
  });

  test.each([
    '// other handlers as before',
    '# ... rest of the code ...',
    '/* existing code */',
    '<!-- remaining items unchanged -->',
    '// ...',
    '... (rest of file)',
    '-- omitted for brevity',
  ])('is refused for the elision %s', (remark) => {
    const short = `function a() {}\n  ${remark}\n`;
    expect(refusal(() => rewrite(numbered(200), short))).toContain('Refused as an elision');
    expect(refusal(() => replaceText(numbered(200), numbered(20), short))).toContain('Refused as an elision');
  });

  test.each(['// Keep the existing order', '...rest,', '    ...', '# other users are told later', '// Loading...'])(
    'may hold %s',
    (line) => expect(rewrite(numbered(200), `${line}\n`)).toBe(`${line}\n`),
  );

  test('may hold such a remark if nothing is lost, or if it was there', () => {
    expect(rewrite('a\n', 'a\n// ...\n')).toBe('a\n// ...\n');
    expect(rewrite(`${numbered(9)}// ...\n`, '// ...\n')).toBe('// ...\n');
  });
});

describe('for any file', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab $&\té“😀'), maxLength: 6 });
  const lines = fc
    .array(fc.tuple(word, fc.constantFrom('\n', '\r\n')), { minLength: 1, maxLength: 12 })
    .map((all) => all.map(([text, ending], index) => `${text}<${index}>${ending}`));
  const plain = (text) => text.replaceAll('\r\n', '\n');

  test('decoding and encoding give back the bytes', () => {
    const mark = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
    const check = (start, rest) => {
      const bytes = Buffer.from([...start, ...rest]);
      fc.pre(decodeFile(bytes) !== undefined);
      expect(encodeFile(decodeFile(bytes))).toEqual(bytes);
    };
    fc.assert(fc.property(mark, fc.uint8Array(), check), SEEDED);
  });

  test('an edit and a rewrite give the text asked for, and leave the other lines their bytes', () => {
    const check = (all, at, length, fresh) => {
      const start = at % all.length;
      const [head, old, tail] = [all.slice(0, start), all.slice(start, start + length), all.slice(start + length)].map(
        (some) => some.join(''),
      );
      const replacement = fresh.map((text) => `${text}!\n`).join('');
      const expected = plain(head + replacement + tail);
      const edited = replaceText(all.join(''), plain(old), replacement).text;
      for (const text of [edited, rewriteFile(Buffer.from(all.join('')), expected).toString()]) {
        expect(plain(text)).toBe(expected);
        expect([text.startsWith(head), text.endsWith(tail)]).toEqual([true, true]);
      }
    };
    fc.assert(fc.property(lines, fc.nat(), fc.integer({ min: 1, max: 4 }), fc.array(word), check), SEEDED);
  });

  test('an edit of any span is a plain replacement, or is refused as not unique', () => {
    const soup = fc.string({ unit: fc.constantFrom(...'ab \t\n$'), maxLength: 16 });
    const check = (head, old, tail, replacement, ending) => {
      fc.pre(old !== '' && old !== replacement);
      const text = head + old + tail;
      const saved = (lf) => (text.includes('\n') ? lf.replaceAll('\n', ending) : lf);
      const edit = (all) => replaceText(saved(text), old, replacement, all).text;
      expect(edit(true)).toBe(saved(text.split(old).join(replacement)));
      if (text.indexOf(old) === text.lastIndexOf(old)) expect(edit(false)).toBe(saved(head + replacement + tail));
      else expect(refusal(() => edit(false))).toContain('more than once');
    };
    fc.assert(fc.property(soup, soup, soup, soup, fc.constantFrom('\n', '\r\n'), check), SEEDED);
  });
});
