import { splitLines } from '../../../../vfs/lines.ts';
import type { Definition } from '../../../agent/syntax/definitions.ts';
import { wordsOf } from '../../relevance/words.ts';

const MAX_OUTLINE = 20;

export function outlineOf(definitions: readonly Definition[]): string {
  const lines = definitions.map(({ parent, signature }) => (parent ? `    ${signature}` : signature));
  return lines.slice(0, MAX_OUTLINE).join('\n');
}

export function textOf({ line, endLine }: Definition, lines: readonly string[]): string {
  return `${lines
    .slice(line - 1, endLine)
    .join('')
    .trimEnd()}\n`;
}

/** Definitions of one class or of none, inside that class, after the values that they use. */
export function excerptOf(definitions: readonly Definition[], all: readonly Definition[], text: string): string {
  const lines = splitLines(text);
  const own = definitions.map((definition) => textOf(definition, lines)).join('\n');
  const used = new Set(wordsOf(own));
  const values = all.filter(
    (other) =>
      !definitions.includes(other) &&
      other.kind === 'value' &&
      !other.parent &&
      used.has(other.name) &&
      other.endLine - other.line < 8,
  );
  const owner = all.findLast(({ name, line }) => definitions.some((one) => name === one.parent && line <= one.line));
  const { opening = '', closing = '' } = owner ? frameOf(owner, lines) : {};
  return [...values.map((value) => textOf(value, lines)), opening + own + closing].join('\n');
}

/** The lines that open and close a class. */
export function frameOf(owner: Definition, lines: readonly string[]): { opening: string; closing: string } {
  const last = lines[owner.endLine - 1] ?? '';
  const closing = /^\s*(\};?|end)\s*$/.test(last) ? last : '';
  return { opening: `${owner.signature}${closing.includes('}') ? ' {' : ''}\n`, closing };
}
