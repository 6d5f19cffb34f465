import type { Blobs } from '../vfs/changeset.ts';
import { fileTitleHtml, sectionHtml } from './diff.ts';
import { fileDiff } from './file-diff.ts';
import { html, type Markup } from './markup.ts';
import { type ShownChange, shownKind } from './renames.ts';

/** A file with more changed lines than this starts folded. */
const FOLDED = 300;

/** A file's change, to read and not to act on. */
export async function fileHtml(path: string, change: ShownChange, blobs: Blobs): Promise<Markup> {
  const diff = await fileDiff(path, change, blobs);
  return html`<details class="file" ${diff.added + diff.removed <= FOLDED && 'open'}>
<summary class="file-head row">${fileTitleHtml({ ...diff, change: shownKind(change) })}</summary>${diff.notes.map((note) => html`<p class="note">${note}</p>`)}${diff.sections.map(
    (section) => html`<p class="hunk-head"><code>${section.header}</code></p>${sectionHtml(section)}`,
  )}</details>\n`;
}
