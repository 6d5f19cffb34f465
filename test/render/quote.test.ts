import fc from 'fast-check';
import { marked } from 'marked';
import { quoted } from '../../src/render/transcript/quote.ts';

const rendered = (answer) => marked.parse(`${quoted(answer)}\n\n## Next prompt`);

test('tags and images in an answer stay text, and its code and emphasis stay as they were', () => {
  const answer = [
    'Use **a** <textarea> or `<input>`, not <img src=x onerror=alert(1)>.',
    '![chart](https://plank.invalid/a.png) See [the file](src/a.ts:12) and <https://plank.invalid>.',
    '1. Then:\n   ```html\n   <b>![x](y)</b>\n   ```',
  ];
  const html = rendered(answer.join('\n\n'));
  expect(html).toContain('Use <strong>a</strong> &lt;textarea&gt; or <code>&lt;input&gt;</code>, not &lt;img src=x');
  expect(html).toContain('![chart](');
  expect(html).toContain('<a href="src/a.ts:12">the file</a> and <a href="https://plank.invalid">');
  expect(html).toContain('<code class="language-html">&lt;b&gt;![x](y)&lt;/b&gt;\n</code>');
});

test('no answer renders a tag, an image or a script link, or hides what follows it', () => {
  const active = [
    '<textarea>',
    '<!--',
    '<img src=x>',
    '![a](b)',
    '![a]',
    '[a]: javascript:x',
    '[a](javascript:x)',
    '[a]',
  ];
  const marks = [
    '`',
    '``',
    '```',
    '~~~',
    '\\',
    '\n',
    '\n\n',
    '\r',
    '\t',
    '    ',
    '- ',
    '> ',
    '|',
    '\n|-|\n',
    '[',
    '](',
    ')',
    'x',
  ];
  const check = (parts) => {
    const html = rendered(parts.join(''));
    expect(html).not.toMatch(/<(textarea|img|!--)|href="javascript/);
    expect(html).toMatch(/<\/blockquote>\n<h2>Next prompt<\/h2>\n$/);
  };
  const parts = fc
    .array(fc.constantFrom(...active, ...marks), { minLength: 1, maxLength: 14, size: 'max' })
    .map((all) => ['x\n', ...all]);
  fc.assert(fc.property(parts, check), { seed: 20270102, numRuns: 1000 });
});
