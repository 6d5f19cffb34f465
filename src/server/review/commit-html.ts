import { readCommitByCommit, sortedChanges } from '../../engine/changes.ts';
import type { Place } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { fileHtml } from '../../render/file-html.ts';
import { html, type Markup, spelledOut } from '../../render/markup.ts';
import { commitRemark } from '../../render/text.ts';

/** A pending commit for the review page, or with `null` the changes that no commit holds. */
export async function commitHtml(place: Place, id: string | null): Promise<Markup> {
  const diff = (await readCommitByCommit(place)).find((one) => one.id === id);
  if (!diff && id) throw new PlankError('conflict', 'That commit is no longer pending.');
  if (!diff) return html`<p>The commits hold all the changes.</p>`;
  const { author, message, kind, changes } = diff;
  const files = await Promise.all(
    sortedChanges(changes).map(([path, change]) => fileHtml(path, change, place.store.blobs)),
  );
  const remark = commitRemark(kind, changes.size);
  return html`${id !== null && html`<pre>${spelledOut(`${author}\n\n${message}`)}</pre>`}${remark && html`<p>${remark}</p>`}${files}`;
}
