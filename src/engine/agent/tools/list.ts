import { counted } from '../../../render/text.ts';
import { linesThatFit, NOTE_BYTES } from '../../base/fit.ts';
import type { FileContext } from './access.ts';
import { findFiles } from './ripgrep.ts';
import { scopeOf } from './scope.ts';
import { type Tool, toolSpec } from './tool.ts';

export const list: Tool = {
  spec: toolSpec('list', 'List files: all, or those matching a glob such as src/**/*.ts.', {}, { glob: 'string' }),
  effect: 'reads',
  parallel: 'reads',
  async run(input, context) {
    const { glob } = input as { glob?: string };
    const files = await listFiles(context, glob);
    if (files.length === 0) return glob ? `No file matches ${glob}.` : 'The project has no files.';
    return describeFiles(files, context.resultBytes);
  },
};

/** The workspace's files, sorted: those pending, and those on disk that are neither ignored nor hidden. It scans. */
export async function listFiles(context: FileContext, glob?: string): Promise<string[]> {
  const { changes } = context.workspace;
  const { directory, file, includes } = await scopeOf(context, glob);
  if (file) return [file];
  const onDisk = await findFiles(context, ['--files'], directory);
  const pending = [...changes].filter(([, change]) => change.file).map(([path]) => path);
  return [...onDisk.filter((path) => !changes.has(path)), ...pending].filter(includes).sort();
}

/** Sorted paths within `bytes`, one a line. Where they do not fit, the deepest directories are only counted. */
export function describeFiles(files: readonly string[], bytes: number): string {
  if (linesThatFit(files, bytes).length === files.length) return files.join('\n');
  const room = bytes - NOTE_BYTES;
  let lines = folded(files, 1);
  // Folding ends by itself: at full depth the lines are the files, which do not fit.
  for (let depth = 2; ; depth++) {
    const deeper = folded(files, depth);
    if (linesThatFit(deeper, room).length < deeper.length) {
      if (lines.length === 1) lines = deeper;
      break;
    }
    lines = deeper;
  }
  const shown = linesThatFit(lines, room);
  const rest = shown.length < lines.length ? `, and ${lines.length - shown.length} more entries` : '';
  return `${shown.join('\n')}\n[${counted(files.length, 'file')} in all${rest}. Give list a directory or a narrower glob.]`;
}

function folded(files: readonly string[], depth: number): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const parts = file.split('/');
    const name = parts.length > depth ? `${parts.slice(0, depth).join('/')}/` : file;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].map(([name, count]) => (name.endsWith('/') ? `${name} (${counted(count, 'file')})` : name));
}
