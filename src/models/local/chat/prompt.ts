import type { LlamaModel, Token } from 'node-llama-cpp';
import { PlankError } from '../../../errors.ts';
import type { Job } from '../engine.ts';
import type { Dialect } from './dialect.ts';
import { turnsOf } from './turns.ts';

export interface Prompt {
  tokens: Token[];
  /** Lengths that later prompts are likely to share: the system prompt, the turns before the last, and all turns. */
  anchors: number[];
  /** Whether the reply starts inside a thought. */
  thinking: boolean;
}

/** No tokenizer averages this, so a longer text is refused without the time that tokenizing it takes. */
const MAX_CHARACTERS_PER_TOKEN = 32;
/** The library keeps one place of the window free, and a reply needs another. */
const SPARE_TOKENS = 2;

/** The tokens for a job. Past reasoning is left out if that is what it takes to fit the window. */
export function promptOf(job: Job, dialect: Dialect, model: LlamaModel, window: number): Prompt {
  const characters = job.messages.reduce((sum, { content }) => sum + content.length, job.system.length);
  if (characters > window * MAX_CHARACTERS_PER_TOKEN) throw tooLong(`${characters} characters`, window);
  const prompt = layOut(job, dialect, model);
  const room = window - prompt.tokens.length - SPARE_TOKENS;
  const hasReasoning = job.messages.some((message) => message.role === 'assistant' && message.reasoning);
  if (hasReasoning && room < Math.min(job.maxOutput ?? window, window / 16)) {
    const messages = job.messages.map((message) => ({ ...message, reasoning: undefined }));
    return promptOf({ ...job, messages }, dialect, model, window);
  }
  if (room < 0) throw tooLong(`${prompt.tokens.length} tokens`, window);
  return prompt;
}

export function layOut(job: Job, dialect: Dialect, model: LlamaModel): Prompt {
  const { open, close, always } = dialect.thought;
  const isSteered = Boolean(job.prefill || job.choices || job.schema);
  const thinking = always && !isSteered && job.think !== 'off';
  const thought = always ? `${open}\n${thinking ? '' : `\n${close}\n\n`}` : '';
  const pieces = dialect.frame(turnsOf(job, dialect));
  let length = 0;
  const ends = pieces.map((piece) => {
    length += piece.length;
    return length;
  });
  const start = model.tokenize(thought + (job.prefill ?? ''), false, 'trimLeadingSpace');
  const anchors = [ends[0], ends.at(-3), ends.at(-2) ?? length - 1].filter((end) => end !== undefined);
  return { tokens: [...pieces, start].flat(), anchors, thinking };
}

function tooLong(size: string, window: number): PlankError {
  return new PlankError('usage', `The prompt is too long: ${size}, for a context window of ${window} tokens.`, {
    next: 'Raise --ctx, or load less.',
  });
}
