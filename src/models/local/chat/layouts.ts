// How each family of models was trained to see a conversation. The wording is that of their chat templates, since a small
// model calls tools far less reliably when it is changed. Plank differs from the templates on purpose in these:
// - Neighbouring messages of the user's side are joined in one turn, since many models need turns that alternate.
// - A message is not trimmed, and no text in it is a switch or a mark, so that a file's text stays as it is.
// - SmolLM2 gets no made-up system prompt, so that a client of the server gets what it asked for.
// - SmolLM3's earlier replies keep their calls, since a result means little without its call. Its date is fixed.
// - Qwen 3.5's replies to earlier prompts keep their reasoning while there is room, so that a request only grows at its end.
import type { Json, ToolSpec } from '../../types.ts';
import { type CallFormat, jsonCalls, spacedJson } from './call-format.ts';
import { xmlCalls } from './calls-xml.ts';

export interface Turn {
  role: 'system' | 'user' | 'assistant';
  text: string;
  /** It holds a prompt, so a fork or a rewind may start here. */
  isPrompt?: boolean;
  /** No mark ends it. */
  unclosed?: boolean;
}

export interface Layout {
  calls: CallFormat;
  system(instructions: string, tools: readonly ToolSpec[], thinks: boolean): Omit<Turn, 'role'>;
  /** Whether results stand between tags, in one turn. Otherwise each is a bare turn of its own. */
  tagsResults: boolean;
  /** What a reply starts with. `inThought` says that this leaves a thought open. */
  replyStart(thinks: boolean): { text: string; inThought: boolean };
  /** What an earlier reply starts with. */
  pastThought(reasoning: string, thinks: boolean): string;
}

const NO_START = { text: '', inThought: false };
const JSON_CALL = `For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>`;
const MAY_CALL = 'You may call one or more functions to assist with the user query.';
const SIGNATURES = 'You are provided with function signatures within <tools></tools> XML tags:';

/** Hermes, Qwen 2.5 and Qwen 3, and any model of which nothing more is known. */
const hermes: Layout = {
  calls: jsonCalls,
  system: (instructions, tools) => ({
    text: paragraphs(
      instructions,
      tools.length > 0 && paragraphs('# Tools', MAY_CALL, `${SIGNATURES}\n${listed(tools, spacedJson)}`, JSON_CALL),
    ),
  }),
  tagsResults: true,
  replyStart: () => NO_START,
  pastThought: () => '',
};

const XML_CALL = `If you choose to call a function ONLY reply in the following format with NO suffix:

<tool_call>
<function=example_function_name>
<parameter=example_parameter_1>
value_1
</parameter>
<parameter=example_parameter_2>
This is the value for the second parameter
that can span
multiple lines
</parameter>
</function>
</tool_call>

<IMPORTANT>
Reminder:
- Function calls MUST follow the specified format: an inner <function=...></function> block must be nested within <tool_call></tool_call> XML tags
- Required parameters MUST be specified
- You may provide optional reasoning for your function call in natural language BEFORE the function call, but NOT after
- If there is no function call available, answer the question like normal with your current knowledge and do not tell the user about function calls
</IMPORTANT>`;

/** Qwen 3.5 and later. */
const qwen: Layout = {
  ...hermes,
  calls: xmlCalls,
  system: (instructions, tools) => ({
    text: paragraphs(
      tools.length > 0 &&
        paragraphs('# Tools', 'You have access to the following functions:', listed(tools, spacedJson), XML_CALL),
      instructions,
    ),
  }),
};

/** For a model whose every reply starts inside a thought. */
const ALWAYS_THINKS: Pick<Layout, 'replyStart' | 'pastThought'> = {
  replyStart: (thinks) => ({ text: thinks ? '<think>\n' : '<think>\n\n</think>\n\n', inThought: thinks }),
  pastThought: (reasoning) => `<think>\n${reasoning}\n</think>\n\n`,
};

/** The day of SmolLM3's release stands for today, which would make each day's prompts miss the cache. */
export const SMOLLM3_DATE = '08 July 2025';
const NO_THOUGHT = '<think>\n\n</think>\n';

const smolLm3: Layout = {
  calls: jsonCalls,
  system: (instructions, tools, thinks) => ({
    text: `${paragraphs(
      '## Metadata',
      `Knowledge Cutoff Date: June 2025\nToday Date: ${SMOLLM3_DATE}\nReasoning Mode: ${thinks ? '/think' : '/no_think'}`,
      '## Custom Instructions',
      instructions || 'You are a helpful AI assistant named SmolLM, trained by Hugging Face.',
      tools.length > 0 && paragraphs('### Tools', `${MAY_CALL}\n${SIGNATURES}`, listed(tools, asPython), JSON_CALL),
    )}\n\n`,
    unclosed: tools.length === 0,
  }),
  tagsResults: false,
  replyStart: (thinks) => (thinks ? NO_START : { text: NO_THOUGHT, inThought: false }),
  pastThought: (reasoning, thinks) => (thinks ? reasoning && `<think>\n${reasoning}\n</think>\n` : NO_THOUGHT),
};

/** The layout that a chat template stands for. Only in ChatML does Plank write a reply's start itself. */
export function layoutOf(template: string, isChatMl: boolean): Layout {
  if (isChatMl && template.includes('Reasoning Mode: ')) return smolLm3;
  const layout = template.includes('<function=') && template.includes('<parameter=') ? qwen : hermes;
  const replyStart = template.split('add_generation_prompt').at(-1) ?? '';
  const alwaysThinks = isChatMl && template.includes('<think>') && /<think>|enable_thinking/.test(replyStart);
  return alwaysThinks ? { ...layout, ...ALWAYS_THINKS } : layout;
}

function paragraphs(...texts: (string | false)[]): string {
  return texts.filter(Boolean).join('\n\n');
}

function listed(tools: readonly ToolSpec[], write: (tool: Json) => string): string {
  const lines = tools.map(({ name, description, parameters }) =>
    write({ type: 'function', function: { name, description, parameters } }),
  );
  return `<tools>\n${lines.join('\n')}\n</tools>`;
}

/** A value as Python prints it, which is what a template that was run in Python made of it. */
function asPython(value: Json): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return String(value);
  if (Array.isArray(value)) return `[${value.map(asPython).join(', ')}]`;
  if (typeof value === 'object') {
    const pairs = Object.entries(value).map(([key, inner]) => `${asPython(key)}: ${asPython(inner)}`);
    return `{${pairs.join(', ')}}`;
  }
  const quoted = JSON.stringify(value);
  if (value.includes("'") && !value.includes('"')) return quoted;
  return `'${quoted.slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}
