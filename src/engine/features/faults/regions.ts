import type { Node } from 'web-tree-sitter';
import { type Definition, definitionsIn } from '../../agent/syntax/definitions.ts';
import { withTree } from '../../agent/syntax/tree.ts';

/** A longer function is split into its inner functions, and runs of its other lines. */
const LONGEST = { function: 45, run: 25 };
const LINES_BEFORE_RUN = 6;
export const FUNCTION =
  /^(function_(definition|declaration|expression|item)|generator_function(_declaration)?|arrow_function|method(_definition|_declaration)?|singleton_method|constructor_declaration|func_literal)$/;

/** A part of a file that a model reads in one go: a function's body, or a run of other lines. */
export interface Region {
  path: string;
  /** Of the function that it is, or is in. */
  name?: string;
  /** The first line of `body`, from 1, and the first of the signature before that, if it has one. */
  line: number;
  first: number;
  /** For code outside any function: the names that it gives values to. */
  values?: Definition[];
  /** Its lines, after the line break before them. */
  body: string;
  /** The class line and the signature, or the lines before a run. */
  head: string;
  /** The docstring, the comment above, or the lines before a function with no name. */
  doc: { text: string; isAbove: boolean };
  /** For a function: the indentation of its first line, and the line that closes it, if any does. */
  whole?: { indent: number; closing: string };
  /** The comments and long strings in `body`, as offsets. No test depends on their words. */
  prose: [start: number, end: number][];
}

/** All the code of a file, but for signatures and docstrings. Empty if it cannot be parsed. */
export async function regionsOf(path: string, text: string): Promise<Region[]> {
  return (await withTree(path, text, (root) => split(path, text, root))) ?? [];
}

export const lastLineOf = ({ line, body }: Region): number => line + body.split('\n').length - 3;

function split(path: string, text: string, root: Node): Region[] {
  const lines = text.split('\n');
  const starts = [0];
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length + 1);
  const between = (from: number, to: number): string => lines.slice(Math.max(0, from), to).join('\n');
  const prose: { startIndex: number; endIndex: number }[] = [];
  /** For the last row of each comment that has its lines to itself, its first row. */
  const comments = new Map<number, number>();
  /** For each row, the long function that it is directly in, or `null` once a region has it. */
  const owners = new Map<number, Node | null>();
  const regions: Region[] = [];

  function add(
    from: number,
    to: number,
    rest: Pick<Region, 'name' | 'first' | 'values' | 'head' | 'doc' | 'whole'>,
  ): void {
    const [start, body] = [(starts[from] ?? 0) - 1, `\n${between(from, to)}\n`];
    const own = prose.filter((node) => node.endIndex > start && node.startIndex < start + body.length);
    const spans = own.map((node): [number, number] => [node.startIndex - start, node.endIndex - start]);
    regions.push({ path, line: from + 1, body, prose: spans, ...rest });
  }

  const functions: Node[] = [];
  for (const stack = [root]; stack.length > 0; ) {
    const node = stack.pop() as Node;
    if (FUNCTION.test(node.type)) functions.push(node);
    if (node.type.includes('comment') && lines[node.startPosition.row]?.search(/\S/) === node.startPosition.column)
      comments.set(node.endPosition.row, node.startPosition.row);
    if (isProse(node)) prose.push({ startIndex: node.startIndex, endIndex: node.endIndex });
    else for (const child of node.namedChildren.toReversed()) stack.push(child);
  }
  for (const node of functions) {
    const [first, end] = [node.startPosition.row, node.endPosition.row + 1];
    const { signatureEnd, bodyStart } = rowsOf(node);
    if (owners.get(first) === null || bodyStart >= end) continue;
    const isShort = end - bodyStart <= LONGEST.function;
    for (let row = first; row < end; row++) owners.set(row, isShort || row < bodyStart ? null : node);
    if (!isShort) continue;
    const last = lines[end - 1] ?? '';
    const indent = (lines[first] ?? '').search(/\S/);
    const owner = node.parent?.parent?.type.includes('class') ? `${lines[node.parent.parent.startPosition.row]}\n` : '';
    let above = first;
    while (comments.has(above - 1)) above = comments.get(above - 1) ?? 0;
    // A callback makes sense only after what leads to it.
    if (above === first && !nameOf(node)) above = first - LINES_BEFORE_RUN;
    const isAbove = bodyStart === signatureEnd;
    add(bodyStart, end, {
      name: nameOf(node),
      first: first + 1,
      head: owner + between(first, signatureEnd),
      doc: { text: isAbove ? between(above, first) : between(signatureEnd, bodyStart), isAbove },
      whole: { indent, closing: last.search(/\S/) <= indent ? `${last}\n` : '' },
    });
  }

  const allValues = definitionsIn(root).filter(({ kind }) => kind === 'value');
  const isCode = (row: number): boolean => {
    const at = (starts[row] ?? 0) + (lines[row] ?? '').search(/\S|$/);
    return /\w/.test(lines[row] ?? '') && !prose.some((one) => one.startIndex <= at && at < one.endIndex);
  };
  for (let from = 0; from < lines.length; from++) {
    const owner = owners.get(from);
    if (owner === null || !isCode(from)) continue;
    let to = from + 1;
    while (to < lines.length && to - from < LONGEST.run && owners.get(to) === owner) to++;
    while (lines[to - 1]?.trim() === '') to--;
    const { signatureEnd = 0, bodyStart = 0 } = owner ? rowsOf(owner) : {};
    const signature = owner && between(owner.startPosition.row, signatureEnd);
    const head = [signature, between(Math.max(bodyStart, from - LINES_BEFORE_RUN), from)].filter(Boolean).join('\n');
    const values = owner ? undefined : allValues.filter(({ line, endLine }) => line <= to && endLine > from);
    const first = owner && from <= bodyStart + 1 ? owner.startPosition.row + 1 : from + 1;
    add(from, to, { name: owner && nameOf(owner), first, values, head, doc: { text: '', isAbove: true } });
    from = to - 1;
  }
  return regions;
}

function isProse(node: Node): boolean {
  if (!/^(template_)?string(_literal)?$/.test(node.type)) return node.type.includes('comment');
  return node.parent?.type === 'expression_statement' || /\w \w+ \w+ /.test(node.text);
}

/** The row after a function's signature, and the row after its docstring. */
function rowsOf(node: Node): { signatureEnd: number; bodyStart: number } {
  const body = node.childForFieldName('body');
  const opening = body?.text.startsWith('{')
    ? body.startPosition
    : node.children.findLast((child) => child.type === ':')?.endPosition;
  const signatureEnd = (opening ?? node.startPosition).row + 1;
  const first = body?.firstNamedChild;
  const hasDocstring = node.type === 'function_definition' && first?.firstChild?.type === 'string';
  return { signatureEnd, bodyStart: hasDocstring ? first.endPosition.row + 1 : signatureEnd };
}

/** Its own name, or the one that it is assigned to. */
function nameOf(node: Node): string | undefined {
  const holder = ['name', 'left', 'key'].map((field) => node.parent?.childForFieldName(field)).find(Boolean);
  const named = node.childForFieldName('name') ?? node.childForFieldName('declarator')?.firstNamedChild ?? holder;
  return /[\p{L}\p{N}_$]+$/u.exec(named?.text ?? '')?.[0];
}
