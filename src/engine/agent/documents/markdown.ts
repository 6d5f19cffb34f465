import Turndown from 'turndown';
import { fenced } from '../../../render/text.ts';

/** As much of a DOM element as these rules use. */
interface Element {
  nodeName: string;
  textContent: string | null;
  children: ArrayLike<Element>;
  previousElementSibling: Element | null;
  parentNode: Element;
  getAttribute(name: string): string | null;
}

const FURNITURE = /^(script|style|noscript|template|svg|iframe|nav|button|select)$/i;

/** A page's content as Markdown, with links that work from anywhere. */
export function htmlToMarkdown(html: string, url: string): string {
  const turndown = new Turndown({ headingStyle: 'atx', bulletListMarker: '-' });
  // A model reads this, and would copy the backslashes in `snake\_case`.
  turndown.escape = (text) => text;
  const rule = (names: RegExp, replacement: (content: string, node: Element) => string): void => {
    turndown.addRule(names.source, { filter: (node: Element) => names.test(node.nodeName), replacement });
  };
  const link = (text: string, target: string | null): string => {
    const address = target && !target.startsWith('#') && URL.canParse(target, url) ? new URL(target, url).href : '';
    return text !== '' && /^https?:/.test(address) ? `[${text}](${address})` : text;
  };
  const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

  rule(FURNITURE, () => '');
  rule(/^TITLE$/, (content) => `# ${content}\n\n`);
  rule(/^A$/, (content, node) => link(oneLine(content), node.getAttribute('href')));
  rule(/^IMG$/, (_, node) => (node.getAttribute('alt') ? `[image: ${node.getAttribute('alt')}]` : ''));
  rule(/^PRE$/, (_, node) => `\n\n${fenced(node.textContent ?? '')}\n\n`);
  rule(/^T[HD]$/, (content) => ` ${oneLine(content).replaceAll('|', '\\|')} |`);
  rule(/^T(HEAD|BODY|FOOT)$/, (content) => content);
  rule(/^TR$/, (content, node) => {
    const opens = !node.previousElementSibling && node.parentNode.previousElementSibling?.nodeName !== 'THEAD';
    return `\n|${content}${opens ? `\n|${' --- |'.repeat(node.children.length)}` : ''}\n`;
  });
  return `${turndown.turndown(html)}\n`;
}
