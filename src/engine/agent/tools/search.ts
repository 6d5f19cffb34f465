import { LIMITS } from '../../../config/limits.ts';
import { pathRules } from '../../../config/permissions/paths.ts';
import { PlankError } from '../../../errors.ts';
import { LINK } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { linesThatFit, NOTE_BYTES } from '../../base/fit.ts';
import { pdfText } from '../documents/convert.ts';
import { asShown } from '../documents/notebook.ts';
import { documentText, foldLongLines } from '../documents/stored.ts';
import { isOutputDocument } from '../shell/report.ts';
import { reach } from './access.ts';
import { findFiles, ripgrep } from './ripgrep.ts';
import { scopeOf } from './scope.ts';
import { type Tool, type ToolContext, toolSpec } from './tool.ts';

const SHOWN_COLUMNS = 240;
const MOST_CONTEXT = 50;
const BATCH_CHARACTERS = 1 << 20;

interface Match {
  name: string;
  lines: string[];
  /** Counting from 1, as `read` does. */
  line: number;
  column: number;
}

interface Source {
  name: string;
  text: string;
}

export const search: Tool = {
  spec: toolSpec(
    'search',
    'Find lines containing query, as path:line:text. Literal unless regex is set. context adds lines around each.',
    { query: 'string' },
    { glob: 'string', regex: 'boolean', context: 'integer' },
  ),
  effect: 'reads',
  parallel: 'reads',
  async run(input, context) {
    const { query, glob, regex } = input as { query: string; glob?: string; regex?: boolean };
    if (query === '' || /[\n\0]/.test(query)) throw new PlankError('failed', 'query must be one line, and not empty.');
    const options = [regex ? '--engine=auto' : '--fixed-strings', '--smart-case', '--crlf'];
    // Texts are matched as the model sees them, but files are first picked by what they really hold.
    const pattern = [...options, `--regexp=${query}`];
    const onDisk = [...options, `--regexp=${regex ? query : filterFor(context.workspace.root).restore(query)}`];
    const most = Math.ceil(context.resultBytes / 6);
    const around = Math.min(MOST_CONTEXT, Math.max(0, Math.trunc(Number(input.context ?? 0))));
    // A notebook's JSON has escapes and breaks where its cells have none.
    const allNotebooks = regex === true || /[^ -~]|["\\<]/.test(query);
    let found: string[] = [];
    for await (const batch of batches(sources(context, onDisk, glob, allNotebooks))) {
      const lines = shownLines(await matchesIn(context, pattern, batch, most), around);
      found = found.concat(around > 0 && found.length > 0 && lines.length > 0 ? ['--'] : [], lines);
      if (linesThatFit(found, context.resultBytes).length < found.length) {
        const shown = linesThatFit(found, context.resultBytes - NOTE_BYTES);
        return `${shown.join('\n')}\n[Only the first ${shown.length} ${around > 0 ? 'lines' : 'matches'} are shown. Narrow the query, or give a glob.]`;
      }
    }
    if (found.length > 0) return found.join('\n');
    return !regex && /\||\.[*+]|\\[a-z(.]/.test(query)
      ? 'No matches. For a pattern, set regex to true.'
      : 'No matches.';
  },
};

/** The texts that may match, in order: documents, then pending files among the files on disk that do match. */
async function* sources(
  context: ToolContext,
  pattern: string[],
  glob: string | undefined,
  allNotebooks: boolean,
): AsyncIterable<Source> {
  const { workspace, state } = context;
  const named = glob !== undefined && glob in state.documents;
  const scope = named ? undefined : await scopeOf(context, glob);
  for (const name of Object.keys(state.documents)) {
    if (name === glob || (scope?.includes(name) && !isOutputDocument(name)))
      yield { name, text: (await documentText(context, name)) ?? '' };
  }
  if (!scope) return;
  const pdf = glob && /\.pdf$/i.test(glob) ? await workspace.read(await reach(context, glob, 'read')) : undefined;
  if (glob && pdf) return yield { name: glob, text: foldLongLines(await pdfText(glob, pdf.bytes, context.signal)) };

  const args = [...pattern, '--files-with-matches', `--max-filesize=${LIMITS.readBytes}`];
  const searches = [args, ...(allNotebooks ? [['--files', '--type-add=notebook:*.ipynb', '--type=notebook']] : [])];
  const onDisk = scope.file ? [] : await Promise.all(searches.map((one) => findFiles(context, one, scope.directory)));
  const paths = scope.file ? [scope.file] : [...new Set([...onDisk.flat(), ...workspace.changes.keys()])];
  // A file that may be read only after a question is left to `read`, which asks it.
  const ruleFor = pathRules(workspace.root, 'Read');
  for (const name of paths.filter((path) => scope.includes(path) && !ruleFor(path)).sort()) {
    const version = await workspace.read(name, LIMITS.changedFileBytes);
    const text = version && version.mode !== LINK ? decodeFile(version.bytes)?.text : undefined;
    if (text) yield { name, text: filterFor(workspace.root).redact(asShown(name, text)) };
  }
}

async function* batches(all: AsyncIterable<Source>): AsyncIterable<Source[]> {
  let batch: Source[] = [];
  let size = 0;
  for await (const source of all) {
    batch.push(source);
    size += source.text.length;
    if (size < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Ripgrep reads these texts too, so that a pattern means the same in every file and cannot hang the turn. */
async function matchesIn(context: ToolContext, pattern: string[], batch: Source[], most: number): Promise<Match[]> {
  const texts = batch.map(({ name, text }) => ({ name, lines: text.replace(/\r?\n$/, '').split(/\r?\n/) }));
  const input = texts.map(({ lines }) => `${lines.join('\n')}\n`).join('');
  const args = [...pattern, '--text', '--line-number', '--column', '--max-columns=1', `--max-count=${most}`, '-'];
  const found: Match[] = [];
  let [index, before] = [0, 0];
  for (const [, row, column] of (await ripgrep(context, args, input)).matchAll(/^(\d+):(\d*)/gm)) {
    while (Number(row) > before + (texts[index]?.lines.length ?? Infinity)) before += texts[index++]?.lines.length ?? 0;
    const text = texts[index];
    if (text) found.push({ ...text, line: Number(row) - before, column: Number(column) });
  }
  return found;
}

/** As grep prints them: `path:line:text` for a match, `path-line-text` for a line `around` one, and `--` for a gap. */
function shownLines(matches: readonly Match[], around: number): string[] {
  return matches.flatMap(({ name, lines, line, column }, at) => {
    const [before, after] = [matches[at - 1], matches[at + 1]].map((other) =>
      other?.lines === lines ? other.line : undefined,
    );
    const first = Math.max(line - around, before === undefined ? 1 : Math.min(line, before + around + 1));
    const last = Math.min(line + around, after === undefined ? lines.length : after - 1);
    const hasGap = around > 0 && at > 0 && (before === undefined || first > before + around + 1);
    const shown = lines
      .slice(first - 1, last)
      .map((text, offset) =>
        first + offset === line
          ? `${name}:${line}:${excerpt(text, column)}`
          : `${name}-${first + offset}-${excerpt(text, 0)}`,
      );
    return hasGap ? ['--', ...shown] : shown;
  });
}

/** A long line's part around the byte `column`. */
function excerpt(line: string, column: number): string {
  if (line.length <= SHOWN_COLUMNS) return line;
  const start = Math.max(0, Buffer.from(line).toString('utf8', 0, column).length - SHOWN_COLUMNS / 3);
  const end = start + SHOWN_COLUMNS;
  return `${start > 0 ? '…' : ''}${Buffer.from(line.slice(start, end))}${end < line.length ? '…' : ''}`;
}
