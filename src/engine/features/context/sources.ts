import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { LIMITS, tooLarge } from '../../../config/limits.ts';
import { type Hint, hint, ifExists, option, PlankError } from '../../../errors.ts';
import type { ContextItem } from '../../../store/format.ts';
import { blobId } from '../../../vfs/changeset.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { isPdf, pdfText } from '../../agent/documents/convert.ts';
import { listFiles } from '../../agent/tools/list.ts';
import { givenPath } from '../../plans/place.ts';
import type { ItemContext } from './content.ts';
import type { ItemName } from './items.ts';

const WEB_ADDRESS = /^https?:\/\//i;

export interface SourceOptions {
  recursive?: boolean;
  /** Load these views of each directory in place of its files. */
  views?: readonly ('tree' | 'map')[];
  budget?: number;
}

/** An item to load. One that a directory or a glob stands for is `optional`: it is passed over if it is no text. */
export interface Source extends ItemName {
  optional?: boolean;
}

/** The items that one word of the command line stands for. */
export async function sourcesOf(context: ItemContext, given: string, options: SourceOptions): Promise<Source[]> {
  const { workspace, place, hidden } = context;
  const { views = [], budget } = options;
  if (given === '') throw new PlankError('usage', 'A name to load is empty.');
  const isPage = WEB_ADDRESS.test(given);
  const name = isPage ? undefined : givenPath(place, given);
  if (name === undefined && views.length > 0) throw refusal(given, `is outside the project, so it has no ${views[0]}`);
  if (name === undefined) return [await (isPage ? pageItem : copyItem)(context, given)];
  const path = await workspace.resolve(name);
  if (path === undefined) throw refusal(given, 'leads out of the project, or into .git', 'Name the real file.');
  const kind = workspace.kind(path);
  if (hidden(kind === 'directory' && path ? `${path}/` : path)) throw hiddenRefusal(given);
  if (kind && views.length > 0) return views.map((view) => ({ kind: view, name: path || '.', budget }));
  if (kind === 'file') return [{ kind, name: path }];
  if (kind && !options.recursive) {
    throw refusal(
      given,
      'is a directory',
      hint`Pass -r for its files, ${option('tree')} for its layout, or ${option('map')} for its symbols.`,
    );
  }
  if (!kind && (views.length > 0 || !/[*?[{]/.test(given))) throw refusal(given, 'does not exist');
  // The tools' globs match a bare name at any depth, and a shell's do not.
  const isAnchored = (file: string): boolean => kind !== undefined || /\/|\*\*/.test(name) || !file.includes('/');
  const files = (await listFiles(context, kind ? path : name)).filter(isAnchored);
  if (files.length === 0) throw refusal(given, 'matches no file that is neither ignored nor hidden');
  return files.map((file) => ({ kind: 'file', name: file, optional: true }));
}

/** An item whose bytes the plan keeps. Without a `name`, it is named after its document. */
export async function storedItem(
  { state, workspace }: ItemContext,
  kind: ContextItem['kind'],
  given: Buffer,
  name?: string,
): Promise<ItemName> {
  const bytes = filterFor(workspace.root).redactFile(given);
  const document = `${kind}-${blobId(bytes).slice(0, 6)}`;
  state.documents[document] = await workspace.blobs.write(bytes);
  return { kind, name: name ?? document, document };
}

export async function pageItem(context: ItemContext, address: string): Promise<ItemName> {
  const { fetchNamedPage } = await import('../../agent/documents/fetch-page.ts');
  const { text } = await fetchNamedPage(address, context.place.user, context.signal);
  if (text.trim() === '') throw new PlankError('failed', `${address} has no text. It may need JavaScript.`);
  return storedItem(context, 'url', Buffer.from(text), address);
}

async function copyItem(context: ItemContext, given: string): Promise<ItemName> {
  const path = resolve(context.place.cwd, given);
  const stat = ifExists(() => statSync(path));
  if (!stat) throw refusal(given, 'does not exist');
  if (!stat.isFile())
    throw refusal(given, 'is outside the project, and is not a regular file', 'Name files, or pipe text in.');
  if (context.hidden(basename(path))) throw hiddenRefusal(given);
  if (stat.size > LIMITS.readBytes) throw tooLarge(given, LIMITS.readBytes);
  const bytes = readFileSync(path);
  return storedItem(context, 'copy', isPdf(path, bytes) ? Buffer.from(await pdfText(given, bytes)) : bytes, path);
}

export function hiddenRefusal(given: string): PlankError {
  return refusal(given, 'is hidden from the model', 'A line that starts with ! in .plankignore would show it.');
}

function refusal(given: string, problem: string, next?: Hint): PlankError {
  return new PlankError('usage', `${given} ${problem}.`, { next });
}
