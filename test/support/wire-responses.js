// OpenAI's Responses API, as the scripted server checks and answers it.
import { halves, openai, TOOL_NAME } from './wire-openai.js';

function faultIn({ model, input, tools = [], store, max_output_tokens: cap }) {
  if (!model || !input?.length) return 'model and input are required';
  if (cap < 16) return 'max_output_tokens must be 16 or more';
  if (tools.some(({ type, name }) => type !== 'web_search' && !TOOL_NAME.test(name))) return 'invalid tool name';
  const open = new Set();
  for (const [at, item] of input.entries()) {
    if (item.type?.endsWith('_call')) open.add(`${item.type}_output ${item.call_id}`);
    if (item.type?.endsWith('_output') && !open.delete(`${item.type} ${item.call_id}`))
      return `input[${at}] answers no call`;
    if (item.type === 'reasoning' && store === false && !item.encrypted_content) return `input[${at}] is not stored`;
    if (item.type === 'reasoning' && item.encrypted_content !== sealedBy(model))
      return `input[${at}] cannot be decrypted`;
    if (item.type === 'reasoning' && !input[at + 1]?.id) return `input[${at}] lacks the item that followed it`;
  }
  return open.size > 0 ? `no output for the calls ${[...open].join(', ')}` : undefined;
}

const sealedBy = (model) => `sealed by ${model}`;

function events(
  { text, reasoning, sources, calls, finish, usage, unfinished },
  { model, include, tools, reasoning: asked },
) {
  const sealed = include?.includes('reasoning.encrypted_content') && { encrypted_content: sealedBy(model) };
  const summary = asked?.summary ? [{ type: 'summary_text', text: reasoning }] : [];
  const annotations = sources?.map((source) => ({ type: 'url_citation', ...source }));
  const isCustom = (name) => tools?.some((tool) => tool.type === 'custom' && tool.name === name);
  const output = [
    reasoning && { type: 'reasoning', id: 'rs_1', summary, ...sealed },
    sources && { type: 'web_search_call', id: 'ws_1', status: 'completed' },
    text && { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text, annotations }] },
    ...calls.map(({ id, name, json }) => ({
      id: `fc_${id}`,
      call_id: id,
      name,
      ...(isCustom(name)
        ? { type: 'custom_tool_call', input: JSON.parse(json).input }
        : { type: 'function_call', arguments: json }),
    })),
  ].filter(Boolean);
  const deltas = halves(text).map((delta) => ({ type: 'response.output_text.delta', delta }));
  if (unfinished) return deltas;
  const counts = {
    input_tokens: usage.input,
    input_tokens_details: { cached_tokens: usage.cached },
    output_tokens: usage.output,
  };
  const cut = finish &&
    finish !== 'end' && { incomplete_details: { reason: finish === 'length' ? 'max_output_tokens' : finish } };
  return [
    ...deltas,
    { type: cut ? 'response.incomplete' : 'response.completed', response: { output, usage: counts, ...cut } },
  ];
}

export const responses = {
  ...openai,
  path: '/v1/responses',
  faultIn,
  events,
  frame: (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
};
