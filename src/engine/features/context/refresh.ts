import { either, hint, operation, option } from '../../../errors.ts';
import { estimateMessage } from '../../../models/tokens.ts';
import type { UserMessage } from '../../../models/types.ts';
import { fenced } from '../../../render/text.ts';
import { diffLines, splitLines } from '../../../vfs/lines.ts';
import { markSeen } from '../../agent/tools/seen.ts';
import type { Turn } from '../../agent/turn.ts';
import { roomOf } from '../../agent/window.ts';
import { namePaths } from '../../plans/record.ts';
import { proposedPaths } from '../builds/proposals.ts';
import { type Content, isKnown, type Surveyed, setItems, survey } from './content.ts';
import { keyOf, LOADED_SHARE, labelOf, latestShown, leftOutNotice } from './items.ts';

/** Appends each loaded item that the model lacks or has an old version of, as far as the window allows. */
export async function refreshContext(turn: Turn): Promise<void> {
  const { state, place } = turn;
  const surveyed = await survey(turn);
  const outdated = surveyed.filter(({ status }) => status !== 'current');
  const refreshes = outdated.length > 0 && (await mayRefresh(turn, outdated));
  const wanted = surveyed.filter(({ status }) => refreshes || status === 'current');
  if (refreshes) reportChanges(turn, outdated);

  const shown = latestShown(turn.conversation);
  const proposed = proposedPaths(state);
  const leftOut: Content[] = [];
  let room = roomOf(turn) * LOADED_SHARE;
  for (const content of wanted.flatMap(({ content }) => content ?? [])) {
    const { item, file } = content;
    if (item.tokens > room) {
      leftOut.push(content);
      continue;
    }
    room -= item.tokens;
    const earlier = shown.get(keyOf(item)) ?? [];
    const knowsBetter = turn.acting.remembersEdits && (isKnown(state, content) || proposed.has(item.name));
    if (earlier.length > 0 && knowsBetter) continue;
    // The model's own edits may have come after an earlier message with this very text.
    const message = file ? content.message : update(content, earlier);
    const isRepeat = message.content === earlier.at(-1)?.content && (!file || isKnown(state, content));
    if (file) await markSeen(turn, file.path, file.bytes);
    if (!isRepeat) turn.add(message);
  }
  const fresh = new Map(wanted.map(({ item, content }) => [item, content?.item ?? []]));
  setItems(
    state,
    state.context.flatMap((item) => fresh.get(item) ?? item),
  );

  if (leftOut.length === 0) return;
  const items = leftOut.map(({ item }) => item);
  place.user.notice([
    `There is no room in the model's window for ${namePaths(items.map(labelOf))}.`,
    hint`See ${operation('ls')}.`,
  ]);
  const notice = leftOutNotice(items);
  if (!turn.conversation.some(({ content }) => content === notice.content)) turn.add(notice);
}

async function mayRefresh({ config, request, place: { user } }: Turn, outdated: Surveyed[]): Promise<boolean> {
  if (config['auto-update-context'] || request.apply) return true;
  const question = `Loaded context has changed: ${named(outdated)}. Update it?`;
  const agreed = await user.confirm(question, either(hint`Run ${operation('update')}`, hint`pass ${option('yes')}`));
  if (!agreed) user.notice(`Continuing without the changes to ${named(outdated)}.`);
  return agreed;
}

function reportChanges(turn: Turn, outdated: Surveyed[]): void {
  const changed = outdated.filter(({ status }) => status === 'changed');
  const gone = outdated.filter(({ status }) => status === 'gone');
  if (changed.length > 0) turn.place.user.notice(`Updated in the context: ${named(changed)}.`);
  if (gone.length === 0) return;
  turn.place.user.notice(`Deleted, so removed from the context: ${named(gone)}.`);
  turn.add({ role: 'user', kind: 'notice', content: `No longer there: ${named(gone, 20)}.` });
}

function named(surveyed: Surveyed[], most?: number): string {
  return namePaths(
    surveyed.map(({ item }) => labelOf(item)),
    most,
  );
}

/** A map or a tree changes with most turns, so a small change is sent as its lines. */
function update({ item, message }: Content, [whole]: UserMessage[]): UserMessage {
  if (!whole || whole.content === message.content || (item.kind !== 'map' && item.kind !== 'tree')) return message;
  const [before, after] = [splitLines(whole.content), splitLines(message.content)];
  const lines = diffLines(before, after).flatMap(({ start, end, lines: added }) => {
    const isMember = before[start]?.startsWith(' ') || added[0]?.startsWith(' ');
    const file = isMember ? before.slice(0, start).findLast((line) => !line.startsWith(' ')) : undefined;
    const removed = before.slice(start, end);
    return [file ? ` ${file}` : '', ...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  });
  const content = `What has changed in ${labelOf(item)} since it was shown whole\n${fenced(lines.join(''))}`;
  const change: UserMessage = { ...message, kind: 'notice', content };
  return estimateMessage(change) < item.tokens / 2 ? change : message;
}
