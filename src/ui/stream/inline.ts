import { Lexer, type MarkedToken, type Token } from 'marked';
import type { Paint } from '../text.ts';

/** A longer line stays plain: unmatched marks take the lexer quadratic time. */
const MAX_LINE = 4000;
const HAS_MARKS = /[*_`[\\]/;

/** The emphasis, code and links of one safe line of Markdown. Anything else, HTML included, stays as written. */
export function renderInline(text: string, paint: Paint): string {
  const render = (tokens: Token[]): string => (tokens as MarkedToken[]).map(renderToken).join('');
  function renderToken(token: MarkedToken): string {
    switch (token.type) {
      case 'strong':
        // Python's `__init__` is far more common than this way of writing bold.
        return token.raw.startsWith('__') ? token.raw : paint('bold', render(token.tokens));
      case 'em':
        return paint('italic', render(token.tokens));
      case 'codespan':
        return paint('cyan', token.text) === token.text ? token.raw : paint('cyan', token.text);
      case 'link':
        return token.raw.startsWith('[') ? `${render(token.tokens)} ${paint('dim', `(${token.href})`)}` : token.raw;
      case 'escape':
        return token.text;
      default:
        return token.raw;
    }
  }
  return text.length <= MAX_LINE && HAS_MARKS.test(text) ? render(Lexer.lexInline(text)) : text;
}
