import { type Blobs, type CommitDiff, formatPatch, sortedChanges } from '../engine/changes.ts';
import type { Changeset, FileStat } from '../engine/project.ts';
import { commitRemark } from '../render/text.ts';
import { type Paint, painter, plural, safeLine, width } from './text.ts';

const BAR_WIDTH = 30;
const PATH_WIDTH = 50;

/**
 * Prints the changes: as a patch that `git apply` takes when piped, and highlighted and paged on a terminal. `heading`
 * is safe lines to put first.
 */
export async function showPatch(changes: Changeset, blobs: Blobs, heading: readonly string[] = []): Promise<void> {
  if (changes.size + heading.length === 0) return;
  await showPatches([{ heading, changes }], blobs);
}

/** Several patches, in one pager. */
export async function showPatches(
  patches: readonly { heading: readonly string[]; changes: Changeset }[],
  blobs: Blobs,
): Promise<void> {
  const { page } = await import('./pager.ts');
  async function* chunks(): AsyncIterable<string | Buffer> {
    for (const { heading, changes } of patches) {
      if (heading.length > 0) yield `${heading.join('\n')}\n`;
      if (process.stdout.isTTY) yield* highlightedPatch(changes, blobs, painter(process.stdout));
      else yield* formatPatch(changes, blobs);
    }
  }
  await page(chunks());
}

/** The lines above a pending commit's patch. */
export function renderCommit(diff: CommitDiff, paint: Paint): string[] {
  const { id, author, message } = diff;
  if (!id) return [paint('yellow', 'Not in any commit'), ''];
  const body = message
    .trimEnd()
    .split('\n')
    .map((line) => `    ${safeLine(line)}`.trimEnd());
  const remark = commitRemark(diff.kind, diff.changes.size);
  return [
    paint('yellow', `commit ${id}`),
    `Author: ${safeLine(author ?? '')}`,
    '',
    ...body,
    '',
    ...(remark ? [remark] : []),
  ];
}

/** A line for each file and one for the total, as `git diff --stat` prints them. */
export function renderStat(stats: readonly FileStat[], paint: Paint): string[] {
  if (stats.length === 0) return [];
  const most = (measure: (stat: FileStat) => number): number => Math.max(...stats.map(measure));
  const amount = ({ added, removed, binary }: FileStat): string => (binary ? 'Bin' : String(added + removed));
  const pathWidth = Math.min(
    PATH_WIDTH,
    most(({ path }) => width(safeLine(path))),
  );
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
