import { codeHtml, pairLines } from '../../src/render/diff.ts';
import { fileDiff } from '../../src/render/file-diff.ts';
import { markdownHtml } from '../../src/render/markdown.ts';
import { html } from '../../src/render/markup.ts';
import { changesOf } from '../support/changes.ts';

test('holes are escaped, and markup nests', () => {
  expect(html`<p title="${'"><'}">${['&', html`<br>`, 0, false, undefined]}</p>`.markup).toBe(
    '<p title="&quot;&gt;&lt;">&amp;<br>0</p>',
  );
});

test.each([
  '<script>alert(1)</script>',
  'a <pre> b <img src=x onerror=alert(1)//',
  '[a](javascript:alert(1)) <javascript:alert(1)>',
  '![<img>](https://example.com/a.png)',
  '```<script>\n</code><script>\n```',
  '| <img> |\n|-|\n| `<img>` |',
  `${'>'.repeat(20_000)} <script>`,
])('Markdown %#: tags, pictures and scripts stay text', (text) => {
  expect(markdownHtml(text).markup).not.toMatch(/<(script|img)|href="(?!https:)/);
});

test('Markdown has web links and coloured code', () => {
  const { markup } = markdownHtml('[**a**](https://example.com/?a="b")\n```py\nreturn 1\n```');
  expect(markup).toContain('href="https://example.com/?a=&quot;b&quot;"');
  expect(markup).toContain('<span class="t-keyword">return</span>');
});

test('side by side, changed lines face each other and hidden characters show', async () => {
  const { changes, blobs } = await changesOf({ f: ['a\nb\nz\nq\nr\ny\n', 'c\nd\u202e\ne\nz\ns\ny\n'] });
  const { lines } = (await fileDiff('f', changes.get('f'), blobs)).sections[0];
  const rows = pairLines(lines).map((pair) =>
    html`${pair.map((line) => line && codeHtml(line))}`.markup.replace(/<[^>]*>/g, ''),
  );
  expect(rows).toEqual(['ac', 'bdU+202E', 'e', 'zz', 'qs', 'r', 'yy']);
});

test('names the control characters that would hide or reorder text', () => {
  expect(markdownHtml('a\u202eb `\x1b`').markup).toBe('<p>aU+202Eb <code>U+001B</code></p>\n');
  expect(markdownHtml('\u202e'.repeat(60_000)).markup).not.toContain('\u202e');
});

test.each([
  ['Write &lt; or &#60; for <, and \\* for *', '<p>Write &amp;lt; or &amp;#60; for &lt;, and * for *</p>'],
  ['- a &amp; **b**', '<li>a &amp;amp; <strong>b</strong></li>'],
  ['<ul>\n  <li>a</li>\n</ul>', '<pre><code>&lt;ul&gt;\n  &lt;li&gt;a&lt;/li&gt;\n&lt;/ul&gt;</code></pre>'],
  ['[the cart](src/cart.js#L4) [a.js](a.js)', '<p>the cart (<code>src/cart.js#L4</code>) a.js</p>'],
  ['> a\n> b &lt;', '<p>a\nb &amp;lt;</p>'],
])('Markdown %j is shown as it was written', (text, markup) => {
  expect(markdownHtml(text).markup).toContain(markup);
});
