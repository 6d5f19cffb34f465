import { Marked, Renderer } from 'marked';
import { spansHtml } from './diff.ts';
import { tokenize } from './highlight/syntax.ts';
import { html, type Markup, spelledOut } from './markup.ts';

/** Longer text is shown as it was written: parsing some Markdown takes quadratic time. */
const MAX_CHARACTERS = 50_000;

const parser = new Marked({
  // Without this, a tag inside a line is ordinary text.
  tokenizer: { tag: () => undefined },
  renderer: {
    html: ({ text }) => html`<pre><code>${text.trimEnd()}</code></pre>`.markup,
    // The parser's own would let a browser decode an entity.
    text(token) {
      if ('tokens' in token && token.tokens) return this.parser.parseInline(token.tokens);
      return html`${token.type === 'text' ? token.raw : token.text}`.markup;
    },
    table(token) {
      return `<div class="table" tabindex="0">${Renderer.prototype.table.call(this, token)}</div>`;
    },
    def: ({ raw }) => html`<p>${raw}</p>`.markup,
    checkbox: ({ checked }) => (checked ? '☑ ' : '☐ '),
    code({ text, lang }) {
      const lines = tokenize(text.split('\n'), lang?.split(/\s/)[0] ?? '');
      return html`<pre><code>${lines.map((spans) => html`${spansHtml(spans)}\n`)}</code></pre>`.markup;
    },
    link({ href, tokens }) {
      return link(href, { markup: this.parser.parseInline(tokens) });
    },
    image: ({ href, text }) => link(href, html`Image: ${text || href}`),
  },
});

/** A model's Markdown, with highlighted code. HTML stays as it was written. It loads nothing, and links only to the web. */
export function markdownHtml(text: string): Markup {
  try {
    if (text.length <= MAX_CHARACTERS) return { markup: spelledOut(parser.parse(text, { async: false })) };
  } catch {
    // Nesting too deep for the parser is shown as it was written too.
  }
  return html`<pre>${text}</pre>`;
}

function link(href: string, label: Markup): string {
  if (!/^https?:\/\//i.test(href)) {
    const isNamed =
      label.markup.includes(html`${href}`.markup) || (href.startsWith('mailto:') && label.markup === href.slice(7));
    return isNamed ? label.markup : html`${label} (<code>${href}</code>)`.markup;
  }
  return html`<a href="${href}" target="_blank" rel="noreferrer">${label}</a>`.markup;
}
