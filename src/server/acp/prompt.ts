// What an editor sends as a prompt: text, mentions of files, selections and images.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { LIMITS, tooLarge } from '../../config/limits.ts';
import { isDirectory, sha256 } from '../../config/paths.ts';
import { decodeFile } from '../../engine/changes.ts';
import { loadContext, requireVisible } from '../../engine/context.ts';
import type { Project, Prompt } from '../../engine/project.ts';
import { ifExists, PlankError } from '../../errors.ts';

export interface EditorPrompt {
  prompt: Prompt;
  /** Its text blocks alone. */
  typed: string;
  /** The absolute paths of all files and directories that it mentions, and of those that are to be loaded. */
  mentioned: string[];
  paths: string[];
  copies: { name: string; bytes: Buffer }[];
}

/** A mention stands in the text by its name. A selection, or other text that no file holds, goes as piped input does. */
export function readPrompt(project: Project, blocks: readonly ContentBlock[]): EditorPrompt {
  const [mentioned, paths] = [new Set<string>(), new Set<string>()];
  const copies: EditorPrompt['copies'] = [];
  const excerpts: string[] = [];

  function admit(path: string): string {
    mentioned.add(path);
    return requireVisible(project, path);
  }

  function copy(base64: string, uri?: string | null): string {
    const bytes = Buffer.from(base64, 'base64');
    const file = uri ? fileOf(uri) : undefined;
    const name = file ? admit(file.path) : `pasted-${sha256(bytes).slice(0, 6)}`;
    if (bytes.length === 0) throw new PlankError('usage', `The attachment ${name} is empty.`);
    copies.push({ name, bytes });
    return name;
  }

  function mention(uri: string, text?: string): string {
    const file = fileOf(uri);
    if (!file) {
      if (text !== undefined) excerpts.push(`${uri}:\n${text}`);
      return uri;
    }
    const name = admit(file.path);
    const label = file.part ? `${name}#${file.part}` : name;
    if (text === undefined || (!file.part && existsSync(file.path))) paths.add(file.path);
    if (text !== undefined && (file.part || !isSaved(file.path, text)))
      excerpts.push(`${label}, as the editor shows it, without pending changes:\n${text}`);
    return label;
  }

  function wordsFor(block: ContentBlock): string {
    if (block.type === 'text') return block.text;
    if (block.type === 'image') return copy(block.data, block.uri);
    if (block.type === 'resource_link') return mention(block.uri);
    if (block.type !== 'resource') throw new PlankError('usage', `A prompt cannot hold ${block.type}.`);
    const { resource } = block;
    return 'text' in resource ? mention(resource.uri, resource.text) : copy(resource.blob, resource.uri);
  }

  const typed = joinWords(blocks.map((block) => (block.type === 'text' ? block.text : '')));
  const words = blocks.map(wordsFor);
  // Some editors put attachments first, and a skill's name counts only at the start.
  const start = typed.startsWith('/') ? blocks.findIndex(({ type }) => type === 'text') : 0;
  const text = joinWords([...words.slice(start), ...words.slice(0, start)]);
  const piped = excerpts.join('\n\n');
  if (text === '') throw new PlankError('usage', 'The prompt is empty.');
  if (Buffer.byteLength(text + piped) > LIMITS.promptBytes) throw tooLarge('The prompt', LIMITS.promptBytes);
  return { prompt: { text, ...(piped && { piped }) }, typed, mentioned: [...mentioned], paths: [...paths], copies };
}

/** Loads what a prompt mentions, from the workspace and so with its pending changes. Of a directory, only the layout. */
export async function loadMentions(project: Project, { paths, copies }: EditorPrompt): Promise<void> {
  const directories = paths.filter(isDirectory);
  const words = paths.filter((path) => !directories.includes(path));
  if (words.length + copies.length > 0) await loadContext(project, { words, copies });
  if (directories.length > 0) await loadContext(project, { words: directories, views: ['tree'] });
}

/** Some editors keep the spaces around a mention, and some send each block bare. */
function joinWords(pieces: readonly string[]): string {
  const touches = (before: string, after: string): boolean =>
    /[^\s("'`]/.test(before.slice(-1)) && /^(?![.,;:!?)]+(\s|$))[^\s'"`]/.test(after);
  const all = pieces.filter(Boolean);
  return all
    .map((piece, at) => (touches(all[at - 1] ?? '', piece) ? ` ${piece}` : piece))
    .join('')
    .trim();
}

/** The file behind a `file:` URI, and the `part` of it that is meant, such as `L3:9`. */
function fileOf(uri: string): { path: string; part?: string } | undefined {
  if (!uri.startsWith('file:')) return undefined;
  // Some editors escape nothing, not even a # or a % in a name.
  const unescaped = uri.slice('file://'.length);
  if (uri.startsWith('file:///') && existsSync(unescaped)) return { path: unescaped };
  try {
    const url = new URL(uri);
    return { path: fileURLToPath(url), part: url.hash.slice(1) || undefined };
  } catch {
    throw new PlankError('usage', `${uri} is not the address of a file on this machine.`);
  }
}

function isSaved(path: string, text: string): boolean {
  const stat = ifExists(() => statSync(path));
  if (!stat?.isFile() || stat.size > LIMITS.readBytes) return false;
  const plain = (one = ''): string => one.replaceAll('\r\n', '\n').trim();
  return plain(decodeFile(readFileSync(path))?.text) === plain(text);
}
