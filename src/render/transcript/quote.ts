import { Marked } from 'marked';
import { fenced } from '../text.ts';

/** Longer text is not examined: parsing some Markdown takes quadratic time. */
const MAX_CHARACTERS = 50_000;
/** Fenced code, inline code, a link to the web in angle brackets, and an escaped character. */
const LITERAL =
  /^[ >]*(`{3,}(?!.*`)|~{3,})[\s\S]*?(?:^[ >]*\1[`~]* *$|$(?![\s\S]))|(?<!`)(`+)(?!`).*?(?<!`)\2(?!`)|<https?:\/\/[^\s<>]*>|\\./;
/** What starts a tag or an image. */
const ACTIVE = /<(?=[A-Za-z/!?])|(?<=!)\[/;
/** A link to the web, or a path with perhaps a line number. */
const HARMLESS_LINK = /^(https?:|mailto:|[^:&]*(:[\d:-]+)?$)/i;
const EITHER = new RegExp(`${LITERAL.source}|(${ACTIVE.source})`, 'gm');

/**
 * A model's Markdown as a quotation, in which a fence that it left open ends with it. Its tags and images are escaped, so
 * that whatever renders the export shows them as text. If a parser still finds anything active, all of it is set as code.
 */
export function quoted(markdown: string): string {
  const text = markdown.trim().replace(/\r\n?/g, '\n');
  const quote = (lines: string): string => lines.replace(/^/gm, '> ').replace(/^> $/gm, '>');
  if (!/<|!\[|\][(:]/.test(text)) return quote(text);
  const escaped =
    text.length <= MAX_CHARACTERS &&
    quote(text.replace(EITHER, (found, _fence, _ticks, active) => (active ? `\\${found}` : found)));
  return escaped && isInert(escaped) ? escaped : quote(fenced(text, 'text'));
}

function isInert(markdown: string): boolean {
  const parser = new Marked();
  let isActive = false;
  try {
    parser.walkTokens(parser.lexer(markdown), (token) => {
      isActive ||=
        token.type === 'html' || token.type === 'image' || ('href' in token && !HARMLESS_LINK.test(token.href));
    });
    return !isActive;
  } catch {
    // Nesting that is too deep for the parser.
    return false;
  }
}
