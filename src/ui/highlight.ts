import { DEFAULT_THEME, highlight } from 'cli-highlight';
import type { Change } from '../engine/changes.ts';
import { textOf } from '../render/changed-words.ts';
import type { DiffLine, FileDiff, Section } from '../render/file-diff.ts';
import { grammarFor, type Span, TOKEN_KINDS, type TokenKind } from '../render/highlight/syntax.ts';
import { type Paint, type Style, safe, safeLine } from './text.ts';

// Red and green are left to the diff itself.
const STYLES: Record<TokenKind, Style> = {
  keyword: 'magenta',
  string: 'yellow',
  number: 'cyan',
  comment: 'dim',
  title: 'blue',
  type: 'cyan',
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: a token within a token has its colour already
const UNPAINTED = /\x1b\[\d+m.*?\x1b\[\d+m|([^\n\x1b]+)/g;

/** Code as safe, coloured lines. `language` is a name or a path; an unknown one gives plain lines. */
export function highlightLines(code: string, language: string, paint: Paint): string[] {
  const lines = safe(code).split('\n');
  const grammar = grammarFor(lines, language);
  if (!grammar) return lines;
  const colour = (token: string) => (text: string) => {
    const kind = TOKEN_KINDS.get(token);
    return kind ? text.replace(UNPAINTED, (whole, plain) => (plain ? paint(STYLES[kind], plain) : whole)) : text;
  };
  const theme = Object.fromEntries(Object.keys(DEFAULT_THEME).map((token) => [token, colour(token)]));
  return highlight(lines.join('\n'), { language: grammar, ignoreIllegals: true, theme }).split('\n');
}

/** The lines that open a file's part of a patch, as git words them. */
export function renderFileHeader({ path, notes, sections }: FileDiff, { base, file }: Change, paint: Paint): string[] {
  const [a, b] = [`a/${safeLine(path)}`, `b/${safeLine(path)}`];
  const lines = [`diff --git ${a} ${b}`];
  if (!base) lines.push(`new file mode ${file?.mode}`);
  else if (!file) lines.push(`deleted file mode ${base.mode}`);
  else if (base.mode !== file.mode) lines.push(`old mode ${base.mode}`, `new mode ${file.mode}`);
  if (sections.length > 0) lines.push(`--- ${base ? a : '/dev/null'}`, `+++ ${file ? b : '/dev/null'}`);
  return [...lines.map((line) => paint('bold', line)), ...notes.map((note) => paint('dim', note))];
}

export function renderSection({ header, lines }: Section, paint: Paint): string[] {
  return [paint('cyan', header), ...lines.flatMap((line) => renderLine(line, paint))];
}

function renderLine({ sign, spans, ending }: DiffLine, paint: Paint): string[] {
  const line =
    sign === '-'
      ? paint('red', `-${safe(textOf(spans))}`)
      : paintSpans([{ text: sign }, ...spans], paint, sign === '+' ? 'green' : undefined);
  if (ending === 'none') return [line, paint('dim', '\\ No newline at end of file')];
  return [ending === 'crlf' ? line + paint('dim', '^M') : line];
}

function paintSpans(spans: readonly Span[], paint: Paint, plain?: Style): string {
  const painted = ({ text, kind }: Span): string => {
    const style = kind ? STYLES[kind] : plain;
    return style ? paint(style, safe(text)) : safe(text);
  };
  return spans.map(painted).join('');
}
