import type { ChatHistoryItem, LlamaModel, Token } from 'node-llama-cpp';
import type { Library } from '../runtime/library.ts';
import type { CallFormat } from './call-format.ts';
import { jsonCalls } from './calls-json.ts';
import { xmlCalls } from './calls-xml.ts';

export interface Turn {
  role: 'system' | 'user' | 'assistant';
  text: string;
}

export interface Thought {
  open: string;
  close: string;
  /** Whether every reply starts inside one. Otherwise the model opens it, if it wants to. */
  always: boolean;
}

/** How one model wants a conversation laid out. */
export interface Dialect {
  calls: CallFormat;
  thought: Thought;
  /** The turns and the start of a reply, in pieces. The text of a turn never yields a control token. */
  frame(turns: readonly Turn[]): Token[][];
}

const THINK = { open: '<think>', close: '</think>' };

/**
 * ChatML, which the whole catalogue speaks, is laid out here, so that a longer conversation always starts with the
 * tokens of a shorter one: chat templates rewrite earlier turns. Any other model is framed by its own template.
 */
export function dialectOf(library: Library, model: LlamaModel): Dialect {
  const template = model.fileInfo.metadata.tokenizer.chat_template ?? '';
  const calls = template.includes('<function=') && template.includes('<parameter=') ? xmlCalls : jsonCalls;
  if (template === '' || (template.includes('<|im_start|>') && !template.includes('<|im_sep|>'))) {
    const always = template.includes('<think>') && /<think>|enable_thinking/.test(replyStart(template));
    return { calls, thought: { ...THINK, always }, frame: (turns) => chatMl(model, turns) };
  }
  const wrapper = library.resolveChatWrapper(model, { warningLogs: false });
  const { prefix, suffix } = wrapper.settings.segments?.thought ?? {};
  const isMarked = suffix && (typeof prefix === 'string' || library.isLlamaText(prefix));
  const marks = isMarked ? { open: String(prefix).trim(), close: String(suffix).trim() } : THINK;
  const frame = (turns: readonly Turn[]): Token[][] => {
    const chatHistory = [...turns.map(historyItem), { type: 'model' as const, response: [] }];
    return [wrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer)];
  };
  return { calls, thought: { ...marks, always: false }, frame };
}

/** The part of a template that starts a reply. */
function replyStart(template: string): string {
  return template.split('add_generation_prompt').at(-1) ?? '';
}

function chatMl(model: LlamaModel, turns: readonly Turn[]): Token[][] {
  const { bos, shouldPrependBosToken } = model.tokens;
  const mark = (text: string): Token[] => model.tokenize(text, true, 'trimLeadingSpace');
  const pieces = turns.map(({ role, text }) =>
    mark(`<|im_start|>${role}\n`).concat(model.tokenize(text, false, 'trimLeadingSpace'), mark('<|im_end|>\n')),
  );
  pieces.push(mark('<|im_start|>assistant\n'));
  if (shouldPrependBosToken && bos !== null) pieces[0]?.unshift(bos);
  return pieces;
}

function historyItem({ role, text }: Turn): ChatHistoryItem {
  return role === 'assistant' ? { type: 'model', response: [text] } : { type: role, text };
}
