import hljs, { type Token } from 'highlight.js/lib/core.js';
import { grammarFor } from './grammars.ts';

const CLASSES = {
  keyword: 'keyword meta-keyword selector-tag name doctag',
  string: 'string meta-string regexp code link',
  number: 'number literal symbol bullet',
  comment: 'comment quote',
  title: 'title section selector-class selector-id',
  type: 'type built_in attr attribute variable template-variable meta',
};
export const TOKEN_KINDS = new Map(
  Object.entries(CLASSES).flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind as TokenKind])),
);

export type TokenKind = keyof typeof CLASSES;

/** A run of plain text, never markup. `changed` marks the part of a line that differs from the line it replaces. */
export interface Span {
  text: string;
  kind?: TokenKind;
  changed?: boolean;
}

/** The spans of each line. `language` is a name such as `python`, or a path; an unknown one gives plain spans. */
export function tokenize(lines: readonly string[], language: string): Span[][] {
  const grammar = grammarFor(lines, language);
  if (!grammar) return lines.map((text) => [{ text }]);
  const spans: Span[][] = [[]];
  const add = (token: Token, outer?: TokenKind): void => {
    if (typeof token === 'string') {
      for (const [index, text] of token.split('\n').entries()) {
        if (index > 0) spans.push([]);
        if (text) spans.at(-1)?.push({ text, kind: outer });
      }
      return;
    }
    // What is substituted into a string is code again.
    const kind = token.kind === 'subst' ? undefined : (TOKEN_KINDS.get(token.kind ?? '') ?? outer);
    for (const child of token.children) add(child, kind);
  };
  add(hljs.highlight(lines.join('\n'), { language: grammar, ignoreIllegals: true }).emitter.rootNode);
  return spans;
}
