// A file as a tree of parts that can be rearranged and printed again. Indentation is relative, so a part may move deeper.
import { hash } from 'node:crypto';
import type { Node } from 'web-tree-sitter';
import { splitLines } from '../../../vfs/lines.ts';

export interface Part {
  type: string;
  /** Whether it is more than punctuation or a keyword. */
  isNamed: boolean;
  /** What it declares, or its key. */
  name?: string;
  /** Equal for parts that differ only in spacing. */
  key: string;
  /** The space before it. A first child has none, since that space is its parent's. */
  lead?: string;
  /** The comma after it, or ''. */
  comma: string;
  /** A part has either text or children. */
  text: string;
  children: Part[];
}

/** Stands in a `lead` for the indentation of the line on which the parent starts. No text file holds this character. */
export const INDENT = '\0';
/** The space inside these is content. */
const VERBATIM = /comment|string_(content|fragment)|heredoc|raw_string/;
const DECLARES =
  /definition|declara(tion|tor)|_(item|spec)$|import|pair|keyword_argument|parameter|variant|^(method|class)$/;

export const isComment = ({ type }: Part): boolean => type.includes('comment');

export function withChildren(part: Omit<Part, 'key' | 'text' | 'children'>, children: Part[]): Part {
  const inside = children.map(({ key }) => key).join();
  return { ...part, text: '', children, key: hash('sha1', `${part.type}(${inside})`, 'base64') };
}

function leaf(type: string, text: string, isNamed = true): Part {
  return { type, isNamed, key: text, comma: '', text, children: [] };
}

/** Text with no grammar, as lines of words. */
export function partOfLines(type: string, text: string): Part {
  const holding = (own: string, parts: Part[]): Part =>
    withChildren(
      { type: own, isNamed: true, comma: '' },
      parts.map((part) => ({ ...part, lead: '' })),
    );
  const wordsOf = (line: string): Part[] => (line.match(/\s*\S+|\s+/g) ?? []).map((word) => leaf('word', word));
  const keyOf = (line: string): string | undefined => (type === 'text' ? /^([\w.-]+)\s*=/.exec(line)?.[1] : undefined);
  return holding(
    type,
    splitLines(text).map((line) => ({ ...holding('line', wordsOf(line)), name: keyOf(line) })),
  );
}

export function partOfTree(root: Node, source: string): Part {
  let [done, indent] = [0, ''];
  const leadUpTo = (end: number, outer: string): string => {
    const space = source.slice(done, end);
    done = end;
    const lineStart = space.lastIndexOf('\n') + 1;
    if (lineStart === 0) return space;
    indent = space.slice(lineStart);
    return indent.startsWith(outer) ? space.slice(0, lineStart) + INDENT + indent.slice(outer.length) : space;
  };
  const readAll = (nodes: readonly Node[], parts: Part[]): Part[] => {
    const outer = indent;
    for (const node of nodes) {
      const previous = parts.at(-1);
      const lead = previous && leadUpTo(node.startIndex, outer);
      const part = read(node);
      if (part.text === ',' && previous?.isNamed && !previous.comma && lead === '') previous.comma = ',';
      else parts.push({ ...part, lead });
    }
    return parts;
  };
  const read = (node: Node): Part => {
    const { type, isNamed } = node;
    const nodes = VERBATIM.test(type) ? [] : childrenOf(node);
    const edges = [done, ...nodes.flatMap((child) => [child.startIndex, child.endIndex]), node.endIndex];
    const hasOwnText = edges.some((edge, at) => at % 2 === 0 && /[^\s\\]/.test(source.slice(edge, edges[at + 1])));
    if (nodes[0]?.startIndex === done && !hasOwnText)
      return withChildren({ type, isNamed, name: nameOf(node), comma: '' }, readAll(nodes, []));
    const whole = source.slice(done, node.endIndex);
    const text = type.includes('comment') ? whole.trimEnd() : whole;
    done += text.length;
    return /\s/.test(text) ? partOfLines(type, text) : leaf(type, text, isNamed);
  };
  const parts = readAll(childrenOf(root), [leaf('start', '', false)]);
  const end = { ...leaf('end', '', false), lead: leadUpTo(source.length, '') };
  return withChildren({ type: root.type, isNamed: true, comma: '' }, [...parts, end]);
}

/** Some grammars have a token for the end of a line, which is only space here. */
function childrenOf(node: Node): Node[] {
  return node.children.filter((child) => child.isNamed || child.type.trim().replace('\0', '') !== '');
}

function nameOf(node: Node): string | undefined {
  const named = node.childForFieldName('definition') ?? node.childForFieldName('declaration') ?? node;
  if (/import_(statement|declaration)|use_declaration/.test(node.type)) return node.text;
  const name = DECLARES.test(named.type)
    ? (named.childForFieldName('name') ?? named.childForFieldName('key'))
    : undefined;
  return name ? (named.childForFieldName('receiver')?.text ?? '') + name.text : undefined;
}

export function print(root: Part): string {
  const pieces: string[] = [];
  let indent = '';
  const add = ({ text, children, comma }: Part): void => {
    const outer = indent;
    for (const [at, child] of children.entries()) {
      const lead = at === 0 ? '' : (child.lead ?? '').replace(INDENT, outer);
      if (lead.includes('\n')) indent = lead.slice(lead.lastIndexOf('\n') + 1);
      pieces.push(lead);
      add(child);
    }
    pieces.push(text, comma);
  };
  add(root);
  return pieces.join('');
}

/** The structure without comments, whose place in a tree depends on their neighbours. */
export function shapeOf(part: Part): string {
  const { type, text, children } = part;
  if (isComment(part)) return '';
  if (children[0]?.type === 'line') return print({ ...part, comma: '' });
  return children.length === 0 ? text : `${type}(${children.map(shapeOf).filter(Boolean).join(' ')})`;
}

export function descendants(parts: readonly Part[]): Part[] {
  return parts.flatMap((part) => [part, ...descendants(part.children)]);
}
