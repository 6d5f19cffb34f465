import type { StoredTurn } from '../../store/format.ts';
import { Outline } from '../../store/outline.ts';
import { type Changeset, listChanges } from '../../vfs/changeset.ts';
import type { Place } from '../plans/place.ts';
import { namePaths, oneLine } from '../plans/record.ts';

const LISTED = 20;

/** A commit message from what was asked since the last apply, and from the files that changed. */
export async function commitMessage({ store, plan }: Place, tip: StoredTurn, changes: Changeset): Promise<string> {
  const log = await new Outline(store, plan).path(tip.id);
  const lastApply = log.findIndex(({ kind }) => kind === 'apply');
  const asked = log
    .slice(0, lastApply === -1 ? undefined : lastApply)
    .filter(({ kind, summary }) => (kind === 'tell' || kind === 'debug') && summary !== '')
    .map(({ summary }) => summary.charAt(0).toUpperCase() + summary.slice(1).replace(/\.$/, ''))
    .reverse();
  const files = listChanges(changes);
  const [subject = oneLine(`Update ${namePaths(files.map(({ path }) => path))}`), ...others] = new Set(asked);
  const list = (lines: string[]): string =>
    [...lines.slice(0, LISTED), ...(lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [])].join('\n');
  const paragraphs = [
    subject,
    list(others.map((line) => `- ${line}`)),
    list(files.map((file) => `${file.change}: ${file.path}`)),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
