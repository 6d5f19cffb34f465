// jsonc-parser's own `modify` drops the comments around a key that it removes, and moves those before one that it adds.
import { createScanner, findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';

/** Sound JSON-with-comments text with the value at `path` set, and all else as it was. */
export function withValue(text: string, path: readonly string[], value: unknown): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const tree = treeOf(text);
  if (!tree) return withValue(`${text.trim() && text.trimEnd() + eol}{}${eol}`, path, value);
  const existing = findNodeAtLocation(tree, [...path]);
  if (existing) return splice(text, existing.offset, end(existing), JSON.stringify(value));

  const parentPath = path.slice(0, -1);
  const parent = findNodeAtLocation(tree, parentPath);
  if (parent?.type !== 'object') return withValue(withValue(text, parentPath, {}), path, value);

  const unit = text.match(/^[ \t]+(?=")/m)?.[0] ?? '  ';
  const last = parent.children?.at(-1);
  const at = text.slice(0, end(parent) - 1).trimEnd().length;
  const isOneLine = !text.slice(parent.offset, end(parent)).includes('\n');
  const lead = isOneLine && last ? ' ' : eol + unit.repeat(path.length);
  const tail = isOneLine && !last ? eol + unit.repeat(parentPath.length) : '';
  const added = splice(text, at, at, `${lead}${JSON.stringify(path.at(-1))}: ${JSON.stringify(value)}${tail}`);
  return last && commaAfter(text, last) === undefined ? splice(added, end(last), end(last), ',') : added;
}

/** Sound JSON-with-comments text without the key at `path`. Its comments stay. */
export function withoutKey(text: string, path: readonly string[]): string {
  const tree = treeOf(text);
  const property = tree && findNodeAtLocation(tree, [...path])?.parent;
  if (!property) return text;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const endsLine = /^,?[ \t]*\r?\n/.test(text.slice(end(property)));
  const lineBreak = endsLine ? text.slice(0, property.offset).match(/\r?\n[ \t]*$/)?.index : undefined;
  const cuts = [{ from: lineBreak ?? property.offset, to: end(property) }];
  if (comma !== undefined) cuts.push({ from: comma, to: comma + 1 });
  const rest = cuts.sort((a, b) => b.from - a.from).reduce((left, { from, to }) => splice(left, from, to, ''), text);
  return withoutKey(rest, path);
}

export function hasKey(text: string, path: readonly string[]): boolean {
  const tree = treeOf(text);
  return tree !== undefined && findNodeAtLocation(tree, [...path]) !== undefined;
}

function treeOf(text: string): Node | undefined {
  return parseTree(text, [], { allowTrailingComma: true, allowEmptyContent: true });
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(end(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function end(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, from: number, to: number, inserted: string): string {
  return text.slice(0, from) + inserted + text.slice(to);
}
