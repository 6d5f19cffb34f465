import { estimateTokens } from '../../models/tokens.ts';
import type { UserMessage } from '../../models/types.ts';
import { counted, fenced } from '../../render/text.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import type { RunningTurn } from './turn.ts';

/** A text that takes more of the window than this becomes a document. */
const WINDOW_SHARE = 1 / 2;

function fits({ model }: RunningTurn, text: string): boolean {
  return estimateTokens(text) <= model.window * WINDOW_SHARE;
}

/** What the user's words stand for, such as a skill's text. */
export async function rewritten(turn: RunningTurn, given: string): Promise<string> {
  let text = given;
  for (const part of turn.parts) text = (await part.rewritePrompt?.(text, turn)) ?? text;
  return text;
}

/** A prompt's text, or where that is too large, the sentence that names its document. */
export async function fitted(turn: RunningTurn, text: string): Promise<string> {
  return fits(turn, text) ? text : (await storeDocument(turn, 'prompt', text)).pointer;
}

export async function promptMessage(turn: RunningTurn, piped: string | undefined): Promise<UserMessage> {
  const { asked, record } = turn;
  const parts = [await fitted(turn, asked)];
  if (piped !== undefined && fits(turn, parts[0] + piped)) parts.push(asked ? fenced(piped) : piped.trim());
  else if (piped !== undefined) {
    const { name, pointer } = await storeDocument(turn, 'piped', piped);
    parts.push(pointer);
    record.prompt &&= { ...record.prompt, piped: undefined, document: name };
  }
  return { role: 'user', kind: 'prompt', content: parts.filter(Boolean).join('\n\n') };
}

async function storeDocument(
  { state, workspace, place }: RunningTurn,
  source: 'prompt' | 'piped',
  text: string,
): Promise<{ name: string; pointer: string }> {
  let number = 1;
  while (state.documents[`${source}-${number}.txt`] || workspace.kind(`${source}-${number}.txt`)) number++;
  const name = `${source}-${number}.txt`;
  state.documents[name] = await workspace.blobs.write(Buffer.from(filterFor(place.root).redact(text)));
  const what = source === 'piped' ? 'The piped input' : 'The prompt';
  const lines = counted(text.trimEnd().split('\n').length, 'line');
  place.user.notice(
    `${what} is too large for the model's window. It is kept whole as ${name}, for the model to read in pages.`,
  );
  return {
    name,
    pointer: `${what} is too large to show. It is the document ${name} (${lines}): read it in pages, or search it.`,
  };
}
