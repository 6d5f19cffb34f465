import type { LlamaModel, Token } from 'node-llama-cpp';
import { either, hint, option, PlankError } from '../../../errors.ts';
import { repairHistory } from '../../history.ts';
import type { AssistantMessage, Message } from '../../types.ts';
import type { EngineRequest } from '../engine.ts';
import { CALL_CLOSE, CALL_OPEN, startOf } from './call-format.ts';
import type { Dialect } from './dialect.ts';
import type { Layout, Turn } from './layouts.ts';

export interface Prompt {
  tokens: Token[];
  /** Lengths that later prompts are likely to share: the fork points, the turns before the last, and all turns. */
  anchors: number[];
  /** Where the system prompt ends, and where each of the user's prompts starts. */
  forkPoints: number[];
  /** Whether the reply starts inside a thought. */
  thinking: boolean;
}

/** No tokenizer averages this, so a longer text is refused without the time that tokenizing it takes. */
const MAX_CHARACTERS_PER_TOKEN = 32;
/** The library keeps one place of the window free, and a reply needs another. */
const SPARE_TOKENS = 2;

/** The tokens for a request. Past reasoning is left out if that is what it takes to fit the window. */
export function promptOf(request: EngineRequest, dialect: Dialect, model: LlamaModel, window: number): Prompt {
  const characters =
    request.plain?.text.length ??
    request.messages.reduce((sum, { content }) => sum + content.length, request.system.length);
  if (characters > window * MAX_CHARACTERS_PER_TOKEN) throw tooLong(`${characters} characters`, window);
  const prompt = request.plain ? plainPrompt(request.plain.text, model) : layOut(request, dialect, model);
  const room = window - prompt.tokens.length - SPARE_TOKENS;
  const hasReasoning = request.messages.some((message) => message.role === 'assistant' && message.reasoning);
  if (hasReasoning && room < Math.min(request.maxOutput ?? window, window / 16)) {
    const messages = request.messages.map((message) => ({ ...message, reasoning: undefined }));
    return promptOf({ ...request, messages }, dialect, model, window);
  }
  if (room < 0) throw tooLong(`${prompt.tokens.length} tokens`, window);
  return prompt;
}

export function layOut(request: EngineRequest, dialect: Dialect, model: LlamaModel): Prompt {
  const { prefill } = startOf(request);
  const isSteered = Boolean(prefill || request.choices || request.schema);
  const thinks = !isSteered && request.think !== 'off';
  const opening = dialect.replyStart(thinks);
  const turns = turnsOf(request, dialect, thinks);
  const pieces = dialect.frame(turns);
  let length = 0;
  const ends = pieces.map((piece) => {
    length += piece.length;
    return length;
  });
  const start = model.tokenize(opening.text + prefill, false, 'trimLeadingSpace');
  const forkPoints = ends.filter((_, at) => at === 0 || turns[at + 1]?.isPrompt);
  const anchors = [...forkPoints, ends.at(-3), ends.at(-2) ?? length - 1].filter((end) => end !== undefined);
  return { tokens: [...pieces, start].flat(), anchors, forkPoints, thinking: opening.inThought };
}

/** A request as turns, with its tools, calls and results written out. Neighbours on one side are joined. */
function turnsOf({ system, messages, tools }: EngineRequest, layout: Layout, thinks: boolean): Turn[] {
  const first = layout.system(system.trim(), tools, thinks);
  const turns: Turn[] = first.text ? [{ role: 'system', ...first }] : [];
  let previous: Message | undefined;
  for (const message of repairHistory(messages)) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const isResult = message.role === 'tool';
    let text = message.role === 'assistant' ? replyText(message, layout, thinks) : message.content;
    if (isResult && layout.tagsResults) text = `<tool_response>\n${text}\n</tool_response>`;
    const last = turns.at(-1);
    if (last?.role !== role || (previous?.role === 'tool' && !layout.tagsResults)) turns.push({ role, text });
    else last.text += (previous?.role === 'tool' && isResult ? '\n' : '\n\n') + text;
    if (message.role === 'user' && message.kind === 'prompt') (turns.at(-1) as Turn).isPrompt = true;
    previous = message;
  }
  return turns;
}

/** As near as can be to what the model wrote, so that its state after writing it can be kept. */
function replyText({ content, calls, reasoning = '' }: AssistantMessage, layout: Layout, thinks: boolean): string {
  const written = calls.map((call) => `${CALL_OPEN}\n${layout.calls.write(call)}\n${CALL_CLOSE}`).join('\n');
  return layout.pastThought(reasoning, thinks) + [content, written].filter(Boolean).join(layout.calls.gap);
}

function plainPrompt(text: string, model: LlamaModel): Prompt {
  if (text === '') throw new PlankError('usage', 'There is no text to continue.');
  const { bos, shouldPrependBosToken } = model.tokens;
  const start = shouldPrependBosToken && bos !== null ? [bos] : [];
  return {
    tokens: [...start, ...model.tokenize(text, false, 'trimLeadingSpace')],
    anchors: [],
    forkPoints: [],
    thinking: false,
  };
}

function tooLong(size: string, window: number): PlankError {
  return new PlankError('usage', `The prompt is too long: ${size}, for a context window of ${window} tokens.`, {
    next: either(hint`Raise ${option('ctx')}`, 'load less'),
  });
}
