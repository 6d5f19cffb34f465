import { estimateMessage } from '../../../models/tokens.ts';
import type { Message, UserMessage } from '../../../models/types.ts';
import type { ContextItem } from '../../../store/format.ts';
import { blobId } from '../../../vfs/changeset.ts';
import { callInput, callSubject } from '../../agent/tools/call.ts';
import { showFile } from '../../agent/tools/show.ts';
import type { Turn } from '../../agent/turn.ts';
import { sizeOf } from '../../agent/window.ts';
import { evenShare } from '../../base/fit.ts';
import { proposedPaths } from '../builds/proposals.ts';
import { keyOf, latestShown, leftOutNotice } from '../context/items.ts';
import { clipText } from './clip.ts';

const RECENT_FILES = 5;
const FILE_TOOLS = ['read', 'edit', 'write'];

/** The loaded items that the model has, within `tokens`, and a notice of the rest. Files include its own edits. */
export async function keepLoaded(turn: Turn, tokens: number): Promise<UserMessage[]> {
  const shown = latestShown(turn.conversation);
  const proposed = proposedPaths(turn.state);
  const kept: UserMessage[] = [];
  const leftOut: ContextItem[] = [];
  const loaded = turn.request.kind === 'subagent' ? [] : turn.state.context;
  let left = tokens - (loaded.length > 0 ? estimateMessage(leftOutNotice(loaded)) : 0);
  for (const item of loaded) {
    const earlier = shown.get(keyOf(item));
    const path = earlier?.[0]?.path;
    const known = path === undefined ? undefined : await asKnown(turn, path);
    const messages = known ? [known] : (earlier ?? []);
    if (messages.length === 0 || sizeOf(messages) > left || proposed.has(item.name)) leftOut.push(item);
    else {
      left -= sizeOf(messages);
      kept.push(...messages);
    }
  }
  return leftOut.length > 0 ? [...kept, leftOutNotice(leftOut)] : kept;
}

/** The files that were last read, written or named, within `tokens`, unless the messages that are `kept` show them. */
export async function keepRecent(turn: Turn, kept: readonly Message[], tokens: number): Promise<UserMessage[]> {
  const covered = new Set([...pathsIn(kept, ['read', 'write']), ...proposedPaths(turn.state)]);
  const latestFirst = new Set(pathsIn(turn.conversation, FILE_TOOLS).reverse());
  const files: UserMessage[] = [];
  let left = tokens;
  for (const path of [...latestFirst].filter((path) => !covered.has(path)).slice(0, RECENT_FILES)) {
    const message = await asKnown(turn, path);
    if (!message || estimateMessage(message) > left) continue;
    left -= estimateMessage(message);
    files.unshift(message);
  }
  return files;
}

function pathsIn(messages: readonly Message[], tools: readonly string[]): string[] {
  return messages.flatMap((message) => {
    if (message.role === 'user') return message.path ?? [];
    return (message.role === 'assistant' ? message.calls : []).flatMap((call) => {
      if (tools.includes(call.name)) return callSubject(call);
      const patch = call.name === 'apply_patch' && tools.includes('edit') ? String(callInput(call).input) : '';
      return patch.match(/(?<=^\*\*\* (?:Add File|Update File|Move to): ).+/gm) ?? [];
    });
  });
}

/** A file, if it is just as the model last saw or wrote it. So a compaction reveals nothing new. */
async function asKnown({ workspace, hidden, state }: Turn, given: string): Promise<UserMessage | undefined> {
  const path = await workspace.resolve(given).catch(() => undefined);
  const version = path && state.seen[path] ? await workspace.read(path).catch(() => undefined) : undefined;
  if (!path || !version || state.seen[path] !== blobId(version.bytes)) return undefined;
  const content = await showFile({ workspace, hidden }, path);
  return content === undefined ? undefined : { role: 'user', kind: 'file', path, content };
}

/** A prompt is left out sooner than cut to less. */
const LEAST_TOKENS = 80;
const POINTER = /\[Cut\. All of it is the document (prompt-[0-9a-f]{6})\.\]/;

/**
 * The user's prompts within `tokens`. The longest are cut first, and kept whole as documents. If there are too many even
 * so, the first and the latest stay.
 */
export async function keepPrompts(turn: Turn, all: readonly UserMessage[], tokens: number): Promise<UserMessage[]> {
  const distinct = [
    ...new Map(all.map((prompt, at) => [at === all.length - 1 ? at : prompt.content, prompt])).values(),
  ];
  const least = (prompt: UserMessage): number => Math.min(LEAST_TOKENS, estimateMessage(prompt));
  let excess = distinct.reduce((sum, prompt) => sum + least(prompt), -tokens);
  while (excess > 0 && distinct.length > 2) {
    for (const dropped of distinct.splice(Math.ceil(distinct.length / 3), 1)) excess -= least(dropped);
  }
  const share = evenShare(distinct.map(estimateMessage), tokens);
  const kept: UserMessage[] = [];
  for (const prompt of distinct) kept.push(estimateMessage(prompt) > share ? await cut(turn, prompt, share) : prompt);
  return kept;
}

async function cut({ state, workspace }: Turn, prompt: UserMessage, tokens: number): Promise<UserMessage> {
  const bytes = Buffer.from(prompt.content);
  const earlier = POINTER.exec(prompt.content)?.[1];
  const name = earlier ?? `prompt-${blobId(bytes).slice(0, 6)}`;
  if (!earlier) state.documents[name] = await workspace.blobs.write(bytes);
  const room = tokens - estimateMessage({ ...prompt, content: '' });
  return { ...prompt, content: clipText(prompt.content, room, `[Cut. All of it is the document ${name}.]`) };
}
