import { type Blobs, type CommitDiff, diffStats, formatPatch, sortedChanges } from '../engine/changes.ts';
import type { Changeset, FileStat } from '../engine/project.ts';
import { commitRemark } from '../render/text.ts';
import { linesOf, type Paint, painter, plural, safe, safeLine, width } from './text.ts';

const BAR_WIDTH = 30;
const PATH_WIDTH = 50;

/**
 * Prints changes, each after its `heading` of safe lines: as a patch that `git apply` takes when piped, and highlighted
 * and paged on a terminal. With `stat`, it prints only the counts of changed lines.
 */
export async function showPatches(
  patches: readonly { heading?: readonly string[]; changes: Changeset }[],
  blobs: Blobs,
  stat = false,
): Promise<void> {
  if (patches.every(({ heading, changes }) => !heading && changes.size === 0)) return;
  const { page, writeAll } = await import('./pager.ts');
  const paint = painter(process.stdout);
  async function* chunks(): AsyncIterable<string | Buffer> {
    for (const { heading = [], changes } of patches) {
      const lines = stat ? [...heading, ...renderStat(await diffStats(changes, blobs), paint)] : heading;
      if (lines.length > 0) yield `${lines.join('\n')}\n`;
      if (!stat) yield* process.stdout.isTTY ? highlightedPatch(changes, blobs, paint) : formatPatch(changes, blobs);
    }
  }
  await (stat ? writeAll(chunks(), process.stdout) : page(chunks()));
}

/** The lines above a pending commit's patch. */
export function renderCommit(diff: CommitDiff, paint: Paint): string[] {
  const { id, author, message } = diff;
  if (!id) return [paint('yellow', 'Not in any commit'), ''];
  const body = safe(message.trimEnd()).replace(/^(?=.)/gm, '    ');
  const remark = commitRemark(diff.kind, diff.changes.size);
  return linesOf([paint('yellow', `commit ${id}`), `Author: ${safeLine(author ?? '')}`, '', body, '', remark]);
}

/** A line for each file and one for the total, as `git diff --stat` prints them. */
function renderStat(stats: readonly FileStat[], paint: Paint): string[] {
  if (stats.length === 0) return [];
  const most = (measure: (stat: FileStat) => number): number => Math.max(...stats.map(measure));
  const amount = ({ added, removed, binary }: FileStat): string => (binary ? 'Bin' : String(added + removed));
  const pathWidth = most(({ path }) => Math.min(PATH_WIDTH, width(safeLine(path))));
  const amountWidth = most((stat) => amount(stat).length);
  const scale = Math.min(1, BAR_WIDTH / most(({ added, removed }) => added + removed));
  const bar = (style: 'green' | 'red', sign: string, count: number): string =>
    count > 0 ? paint(style, sign.repeat(Math.max(1, Math.round(count * scale)))) : '';
  const rows = stats.map((stat) => {
    const bars = bar('green', '+', stat.added) + bar('red', '-', stat.removed);
    const path = safeLine(stat.path);
    return ` ${path}${' '.repeat(Math.max(0, pathWidth - width(path)))} | ${amount(stat).padStart(amountWidth)} ${bars}`.trimEnd();
  });

  const total = (key: 'added' | 'removed'): number => stats.reduce((sum, stat) => sum + stat[key], 0);
  const summary = [`${plural(stats.length, 'file')} changed`];
  if (total('added') > 0) summary.push(`${plural(total('added'), 'insertion')}(+)`);
  if (total('removed') > 0) summary.push(`${plural(total('removed'), 'deletion')}(-)`);
  return [...rows, ` ${summary.join(', ')}`];
}

async function* highlightedPatch(changes: Changeset, blobs: Blobs, paint: Paint): AsyncIterable<string> {
  const { fileDiff } = await import('../render/file-diff.ts');
  const { renderFileHeader, renderSection } = await import('./highlight.ts');
  for (const [path, change] of sortedChanges(changes)) {
    const diff = await fileDiff(path, change, blobs);
    const sections = diff.sections.flatMap((section) => renderSection(section, paint));
    yield `${renderFileHeader(diff, change, paint).concat(sections).join('\n')}\n`;
  }
}
