import { randomInt } from 'node:crypto';
import type { Token } from 'node-llama-cpp';
import type { Reply } from '../../types.ts';
import type { Prompt } from '../chat/prompt.ts';
import { startWriting } from '../chat/writing.ts';
import type { Emit, EngineRequest, Tuning } from '../engine.ts';
import { type Constraint, constrain } from './constraint.ts';
import { askDraft, GuessTiming, lookUp } from './guess.ts';
import type { Loaded } from './load.ts';
import { textStream } from './pieces.ts';
import type { Sampling } from './state.ts';

export interface Run {
  request: EngineRequest;
  tuning: Tuning;
  emit: Emit;
  /** Called between computations. It throws once the request is aborted, and leaves the model's state as it found it. */
  pause(): Promise<void>;
  /** Milliseconds, not counting the time given to other requests. */
  clock(): number;
}

/** The share of the output limit that reasoning may take before it is closed for the model. */
const THINKING_SHARE = { off: 0, low: 1 / 8, medium: 1 / 2, high: 7 / 8, xhigh: 7 / 8, max: 7 / 8 };

/** Reads the part of a prompt that the state lacks, and writes the reply. The state must be a start of the prompt. */
export async function generate(loaded: Loaded, prompt: Prompt, run: Run): Promise<Reply> {
  const { library, model, dialect, state, info } = loaded;
  const { request, tuning } = run;
  const [input, cached, started] = [prompt.tokens.length, state.length, run.clock()];
  const limit = Math.min((!request.choices && request.maxOutput) || info.window, info.window - input - 1);
  const sampling: Sampling = {
    temperature: request.temperature ?? tuning.sampling.temperature,
    topK: tuning.sampling.topK,
    topP: request.topP ?? tuning.sampling.topP,
    seed: request.seed ?? randomInt(2 ** 32),
  };
  const writing = startWriting(request, dialect, prompt.thinking, run.emit);
  const textOf = textStream(model);
  let unread = await readPrompt(loaded, prompt, run);
  let [output, ended, firstAt] = [0, false, 0];
  let constraint: Constraint | undefined;
  const timing = new GuessTiming();

  while (!ended && output < limit) {
    if (writing.needsGrammar()) constraint = await constrain(library, model, writing.takeGrammar());
    const mayGuess = output > 0 && unread.length === 1 && (state.cuts || timing.favoursGuessing());
    const [passStarted, given, start] = [run.clock(), unread, state.length];
    const guesses = mayGuess ? await guess(loaded, unread, limit - output - 1, run) : [];
    const dropCheckpoint = guesses.length > 0 ? await state.briefCheckpoint() : undefined;
    const tokens = await advance(loaded, unread, guesses, sampling, constraint);
    if (output === 0) {
      firstAt = run.clock();
      if (input - cached > state.chunk) run.emit({ type: 'reading', done: input - cached, total: input - cached });
    }
    for (const [index, token] of tokens.entries()) {
      const isEnd = model.isEogToken(token);
      if (!isEnd) writing.push(textOf(token));
      output++;
      ended = isEnd || writing.isDone();
      unread = [token];
      const isOverBudget = writing.isThinking() && output >= limit * THINKING_SHARE[request.think ?? 'medium'];
      if (isOverBudget && !ended) {
        const close = `\n${dialect.thought.close}\n\n`;
        writing.push(close);
        unread.push(...model.tokenize(close, true, 'trimLeadingSpace'));
        output = Math.min(limit, output + unread.length - 1);
      }
      // What was guessed past this point did not know of the end, the closed thought or the grammar.
      if (ended || isOverBudget || writing.needsGrammar() || index === tokens.length - 1) {
        const kept = start + given.length + index;
        // A hybrid model goes back to before the pass, and reads what was right again with the next token.
        const goesBack = !state.cuts && kept < state.length;
        if (goesBack) unread = [...given, ...tokens.slice(0, index), ...unread];
        await state.cut(goesBack ? start : kept);
        break;
      }
    }
    dropCheckpoint?.();
    if (output > 1) timing.add(guesses.length > 0 || given.length > 1, tokens.length, run.clock() - passStarted);
    await run.pause();
  }

  return {
    message: writing.end(),
    usage: { input, cached, output },
    finish: ended ? 'end' : 'length',
    speed: {
      reading: perSecond(input - cached, firstAt - started),
      writing: perSecond(output - 1, run.clock() - firstAt),
    },
  };
}

export function perSecond(tokens: number, ms: number): number {
  return ms > 0 ? Math.round((tokens * 10_000) / ms) / 10 : 0;
}

/** Reads all but the last chunk, which it gives back to be read with the first token's choice. */
export async function readPrompt({ state }: Loaded, { tokens, anchors }: Prompt, run: Run): Promise<Token[]> {
  const cached = state.length;
  const total = tokens.length - cached;
  const checkpoints = state.cuts ? [] : anchors.filter((anchor) => anchor < tokens.length);
  for (;;) {
    if (checkpoints.includes(state.length)) await state.checkpoint();
    if (total > state.chunk) run.emit({ type: 'reading', done: state.length - cached, total });
    const end = Math.min(state.length + state.chunk, ...checkpoints.filter((anchor) => anchor > state.length));
    if (end >= tokens.length) return tokens.slice(state.length);
    await state.read(tokens.slice(state.length, end));
    await run.pause();
  }
}

async function guess({ state, draft }: Loaded, unread: Token[], room: number, run: Run): Promise<Token[]> {
  if (room <= 0) return [];
  const tokens = state.tokens.concat(unread);
  const copied = run.tuning.speculate ? lookUp(tokens) : [];
  if (copied.length > 0 || !draft) return copied.slice(0, room);
  return askDraft(draft, tokens, { ...run.tuning.draft, tokens: Math.min(room, run.tuning.draft.tokens) }, run.pause);
}

/** The next tokens: one, and another for each guess that proves right. The state may be left holding wrong guesses. */
async function advance(
  { state }: Loaded,
  unread: Token[],
  guesses: Token[],
  sampling: Sampling,
  constraint?: Constraint,
) {
  if (guesses.length === 0) return [await state.next(unread, sampling, constraint)];
  const before = state.length;
  const tokens: Token[] = [];
  for (const token of await state.nextAfterEach([...unread, ...guesses], sampling)) {
    if (token === undefined || constraint?.accept(token) === false) break;
    if (token !== guesses[tokens.push(token) - 1]) break;
  }
  if (tokens.length > 0) return tokens;
  await state.cut(before);
  return [await state.next(unread, sampling, constraint)];
}
