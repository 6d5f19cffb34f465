import fc from 'fast-check';
import { parseJsonc } from '../../src/config/jsonc.ts';
import { withoutKey, withValue } from '../../src/config/jsonc-edit.ts';

const COMMENTED = `// Team settings
{
\t"engine": {
\t\t"threads": 2, // the runners have two
\t\t/* roomy */ "ctx": 8192 // last
\t},
}
`;

test('a changed value leaves every other byte', () => {
  expect(withValue(COMMENTED, ['engine', 'threads'], 4)).toBe(COMMENTED.replace('2,', '4,'));
});

test("a new key takes the file's indentation and line endings", () => {
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  expect(withValue(crlf(COMMENTED), ['engine', 'power'], 50)).toBe(
    crlf(COMMENTED.replace('8192 // last', '8192, // last\n\t\t"power": 50')),
  );
});

test('any series of changes gives the right values and keeps the comments', () => {
  const path = fc.tuple(fc.constantFrom('engine', 'ui'), fc.constantFrom('threads', 'ctx', 'other'));
  const change = fc.tuple(path, fc.option(fc.oneof(fc.nat(), fc.string()), { nil: undefined }));
  const start = fc.constantFrom(COMMENTED, '', '// only this', '{"ui": {"ctx": 1}}', '{ /* none */ }');
  fc.assert(
    fc.property(start, fc.array(change), (before, changes) => {
      const expected = parseJsonc(before).value;
      let text = before;
      for (const [[group, name], value] of changes) {
        text = value === undefined ? withoutKey(text, [group, name]) : withValue(text, [group, name], value);
        if (value !== undefined || expected[group]) expected[group] = { ...expected[group], [name]: value };
      }
      expect(parseJsonc(text)).toEqual({ value: expected });
      for (const comment of before.match(/\/\/.*|\/\*.*?\*\//g) ?? []) expect(text).toContain(comment);
    }),
    { seed: 7, numRuns: 300 },
  );
});
