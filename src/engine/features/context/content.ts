import { errorCode, PlankError } from '../../../errors.ts';
import { BYTES_PER_TOKEN, estimateMessage } from '../../../models/tokens.ts';
import type { Image, UserMessage } from '../../../models/types.ts';
import { fenced } from '../../../render/text.ts';
import type { ContextItem, State } from '../../../store/format.ts';
import { blobId } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { isPdf, pdfText } from '../../agent/documents/convert.ts';
import { readImage } from '../../agent/documents/image.ts';
import { asShown } from '../../agent/documents/notebook.ts';
import { reach } from '../../agent/tools/access.ts';
import { describeFiles, listFiles } from '../../agent/tools/list.ts';
import type { ToolContext } from '../../agent/tools/tool.ts';
import { directoryName, type ItemName, keyOf } from './items.ts';

export const USUAL_BUDGET = 2000;

const HEADINGS: Record<ContextItem['kind'], (name: string) => string> = {
  file: (name) => name,
  copy: (name) => `${name}, from outside the project`,
  tree: (name) => `The files in ${directoryName(name)}`,
  map: (name) => `A map of the symbols in ${directoryName(name)}`,
  url: (name) => `${name}, from outside the project`,
  note: () => 'A note from the user',
  piped: () => 'Text from the user',
};

/** What reading an item takes. A turn is one. */
export type ItemContext = Pick<ToolContext, 'place' | 'workspace' | 'state' | 'hidden'> & Partial<ToolContext>;

/** An item as it is now. */
export interface Content {
  item: ContextItem;
  message: UserMessage;
  /** For a text file of the project: where it really lies, and its bytes. */
  file?: { path: string; bytes: Buffer };
}

/** Reads the workspace and the plan's documents, and nothing else. Throws if the item cannot be shown. */
export async function contentOf(context: ItemContext, named: ItemName): Promise<Content> {
  const { kind, name } = named;
  const path = ['file', 'tree', 'map'].includes(kind) ? await reach(context, name, 'read') : undefined;
  const bytes = await bytesOf(context, named, path);
  const { text, ...picture } = await decoded(context, named, bytes);
  const isText = kind === 'file' && text !== undefined && !isPdf(name, bytes);
  const message: UserMessage = {
    role: 'user',
    kind: 'file',
    ...(isText ? { path: name } : { item: keyOf(named) }),
    content: `${HEADINGS[kind](name)}\n${fenced(filterFor(context.workspace.root).redact(text ?? ''))}`,
    ...picture,
  };
  const item = { ...named, hash: blobId(bytes), tokens: estimateMessage(message) };
  return { item, message, file: isText && path !== undefined ? { path, bytes } : undefined };
}

async function bytesOf(context: ItemContext, item: ItemName, path: string | undefined): Promise<Buffer> {
  const { workspace, state } = context;
  const { kind, name, document = '', budget = USUAL_BUDGET } = item;
  const gone = (): never => {
    throw new PlankError('failed', `${name} does not exist.`);
  };
  if (path === undefined) return workspace.blobs.read(state.documents[document] ?? gone());
  if (kind === 'file') return (await workspace.read(path))?.bytes ?? gone();
  if (workspace.kind(path) === undefined) gone();
  const room = budget * BYTES_PER_TOKEN;
  if (kind === 'tree') return Buffer.from(describeFiles(await listFiles(context, path), room));
  return Buffer.from(await (await import('../../agent/map/map.ts')).mapOf(context, path, room));
}

async function decoded(
  { seesImages = true, signal }: ItemContext,
  { kind, name }: ItemName,
  bytes: Buffer,
): Promise<{ text: string } | { text?: undefined; content: string; images?: Image[] }> {
  if (kind !== 'file' && kind !== 'copy') return { text: bytes.toString() };
  if (isPdf(kind === 'file' ? name : '', bytes)) return { text: await pdfText(name, bytes, signal) };
  const image = readImage({ seesImages, emit: () => {} }, name, bytes);
  if (image) return { content: image.content, images: image.images };
  const text = decodeFile(bytes)?.text.replaceAll('\r\n', '\n');
  if (text === undefined) throw new PlankError('failed', `${name} is binary.`);
  return { text: asShown(name, text) };
}

/** A loaded item against the workspace. It is `gone` if it can no longer be shown, and then has no content. */
export interface Surveyed {
  item: ContextItem;
  status: 'current' | 'changed' | 'gone';
  content?: Content;
}

/** Reads every loaded item again. What the model itself did to a file is no change. */
export async function survey(context: ItemContext): Promise<Surveyed[]> {
  const surveyed: Surveyed[] = [];
  for (const item of context.state.context) {
    const content = await contentOf(context, item).catch((error: unknown) => {
      if (error instanceof PlankError || errorCode(error) === 'EACCES') return undefined;
      throw error;
    });
    const isCurrent = content && (content.item.hash === item.hash || isKnown(context.state, content));
    surveyed.push({ item, content, status: isCurrent ? 'current' : content ? 'changed' : 'gone' });
  }
  return surveyed;
}

/** Whether the model last saw or wrote just this version of a file. */
export function isKnown({ seen }: State, { item, file }: Content): boolean {
  return file !== undefined && seen[file.path] === item.hash;
}

/** Makes these the loaded items, and drops the documents that only the others needed. */
export function setItems(state: State, items: ContextItem[]): void {
  const needed = new Set(items.map(({ document }) => document));
  for (const { document } of state.context) if (document && !needed.has(document)) delete state.documents[document];
  state.context = items;
}
