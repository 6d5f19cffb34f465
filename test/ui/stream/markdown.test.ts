import { visibleWidth } from '@earendil-works/pi-tui';
import fc from 'fast-check';
import { wrap } from '../../../src/ui/stream/lines.ts';
import { markdownStream, renderMarkdown } from '../../../src/ui/stream/markdown.ts';

const tagged = (style, text) => `<${style}>${text}</>`;
const plain = (_, text) => text;
const texts = (lines) => lines.map(({ text }) => text);
const SAMPLE = [
  '## Title',
  'Some **bold**, `code`, __init__ and <b>markup</b> in 日本語 😀.',
  '- an item',
  '```js',
  'const a = "**not bold**";',
  '```',
  '| name | n |',
  '|---|---|',
  '| 漢字 | 10 |',
  'The end \x1b[2J.',
].join('\r\n');

test('renders blocks and marks, and spells out control characters', () => {
  expect(texts(renderMarkdown(SAMPLE, plain))).toEqual([
    'Title',
    'Some bold, `code`, __init__ and <b>markup</b> in 日本語 😀.',
    '• an item',
    '╭─ js',
    'const a = "**not bold**";',
    '╰─',
    'name │ n',
    '─────┼───',
    '漢字 │ 10',
    'The end \\x1b[2J.',
  ]);
  expect(texts(renderMarkdown(SAMPLE, tagged))).toContain('<magenta>const</> a = <yellow>"**not bold**"</>;');
});

test('gives the same lines however the text is cut into pieces', () => {
  const property = fc.property(fc.array(fc.nat(SAMPLE.length)), (cuts) => {
    const at = [0, ...cuts.sort((a, b) => a - b), SAMPLE.length];
    const stream = markdownStream(tagged);
    const lines = at.slice(1).flatMap((end, index) => stream.push(SAMPLE.slice(at[index], end)));
    expect(texts([...lines, ...stream.end()])).toEqual(texts(renderMarkdown(SAMPLE, tagged)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('holds back only the end of a long block of code', () => {
  const stream = markdownStream(plain);
  const settled = stream.push(`\`\`\`py\n${'x = 1\n'.repeat(1000)}`);
  expect(stream.unsettled().length).toBeLessThan(120);
  expect(settled.length + stream.unsettled().length).toBe(1001);
});

test('wraps within the width and loses no character, wide ones included', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\t', '漢', '😀', 'é'), maxLength: 150, size: 'max' });
  const property = fc.property(text, fc.integer({ min: 8, max: 50 }), (text, width) => {
    const rows = wrap({ text, indent: '  ' }, width);
    expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
    expect(rows.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
  });
  fc.assert(property, { seed: 1 });
});

test('fills the first row beside a bullet, and keeps a style on every row', () => {
  expect(wrap({ text: '• one two three four', indent: '  ' }, 9)).toEqual(['• one two', '  three', '  four']);
  const rows = wrap({ text: '\x1b[3m• one two three\x1b[23m', indent: '  ' }, 9);
  expect(wrap({ text: '\x1b[1mfull\x1b[22m on' }, 4)[1]).toMatch(/mon$/);
  expect(rows[1]).toBe('  \x1b[3mthree\x1b[23m');
});

test('wraps a very long line as it does a short one', () => {
  expect(wrap({ text: '😀'.repeat(50_000) }, 40)).toEqual(Array(2500).fill('😀'.repeat(20)));
  expect(wrap({ text: 'é word '.repeat(3000).trim() }, 14)).toEqual(Array(1500).fill('é word é word'));
});

test('wraps a wide table inside its columns', () => {
  const table = '| n | what it does |\n|---|---|\n| 漢字 | one two three four |';
  expect(renderMarkdown(table, plain).flatMap((line) => wrap(line, 17))).toEqual([
    'n    │ what it',
    '     │ does',
    '─────┼───────────',
    '漢字 │ one two',
    '     │ three four',
  ]);
});
