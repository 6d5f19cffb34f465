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
    expect([...lines, ...stream.end()]).toEqual(renderMarkdown(SAMPLE, tagged));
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
