// Anthropic's messages, as the scripted server checks and answers them.
import { crc32 } from 'node:zlib';
import { halves, TOOL_NAME } from './wire-openai.js';

const blocksOf = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const signatureOf = (thinking) => `signed:${Buffer.from(thinking).toString('base64')}`;

function faultInBlock(block) {
  if (block.type === 'text' && block.text.trim() === '') return 'text blocks must hold more than white space';
  if (block.type === 'thinking' && block.cache_control) return 'a thinking block takes no cache_control';
  if (block.type === 'thinking' && block.signature.split('.')[0] !== signatureOf(block.thinking))
    return 'invalid thinking signature';
  if (block.type === 'tool_result' && block.is_error && !block.content?.length) return 'a failed result needs content';
  if (block.type !== 'tool_use') return undefined;
  if (!/^[\w-]+$/.test(block.id) || !TOOL_NAME.test(block.name)) return 'invalid tool_use id or name';
  return block.input?.constructor?.name === 'Object' ? undefined : 'tool_use input must be an object';
}

function faultInOrder(messages) {
  const used = new Set();
  let open = [];
  for (const [at, { role, content }] of messages.entries()) {
    const blocks = blocksOf(content);
    if (blocks.length === 0) return `messages.${at} has no content`;
    const results = blocks.filter((block) => block.type === 'tool_result');
    const answered = blocks.slice(0, results.length).map((block) => block.tool_use_id);
    if (String(answered.sort()) !== String(open.sort())) {
      return `messages.${at} must start with one tool_result for each tool_use of the message before`;
    }
    open = role === 'assistant' ? blocks.filter((block) => block.type === 'tool_use').map(({ id }) => id) : [];
    for (const id of open) if (used.size === used.add(id).size) return `tool_use ids must be unique: ${id}`;
  }
  return messages.at(-1).role === 'user' ? undefined : 'the conversation must end with a user message';
}

function faultIn({ model, max_tokens, system, messages, tools = [], thinking, stop_sequences }) {
  if (!model || !max_tokens) return 'model and max_tokens are required';
  if (messages?.[0]?.role !== 'user') return 'the first message must be from the user';
  if (thinking?.budget_tokens < 1024 || thinking?.budget_tokens >= max_tokens) return 'invalid thinking budget';
  if (stop_sequences?.some((stop) => stop.trim() === '')) return 'a stop sequence must hold more than white space';
  const badTool = tools.find(
    (tool) => !TOOL_NAME.test(tool.name) || (!tool.type && tool.input_schema?.type !== 'object'),
  );
  if (badTool) return `invalid tool ${badTool.name}`;
  const outer = [...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))];
  const blocks = outer.flatMap((block) => [block, ...(block.type === 'tool_result' ? blocksOf(block.content) : [])]);
  if ([...tools, ...blocks].filter((block) => block.cache_control).length > 4) return 'at most 4 cache_control blocks';
  return blocks.map(faultInBlock).find(Boolean) ?? faultInOrder(messages);
}

function events({ text, reasoning, sources, calls, finish, usage, unfinished }, { model }) {
  const blocks = [
    reasoning && [
      { type: 'thinking', thinking: '', signature: '' },
      ...halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature: signatureOf(reasoning) },
    ],
    sources && [
      { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} },
      { type: 'input_json_delta', partial_json: '{"query":"a query"}' },
    ],
    sources && [{ type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: sources }],
    text && [{ type: 'text', text: '' }, ...halves(text).map((piece) => ({ type: 'text_delta', text: piece }))],
    ...calls.map(({ id, name, json }) => [
      { type: 'tool_use', id, name, input: {} },
      ...halves(json).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    ]),
  ].filter(Boolean);
  const counts = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 1 };
  const message = { id: 'msg_scripted', type: 'message', role: 'assistant', model, content: [], usage: counts };
  const body = [
    { type: 'message_start', message },
    { type: 'ping' },
    ...blocks.flatMap(([start, ...deltas], index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
  ];
  if (unfinished) return body;
  const usual = calls.length > 0 ? 'tool_use' : 'end_turn';
  const reason = { length: 'max_tokens', end: usual }[finish ?? 'end'] ?? finish;
  const searches = sources && { server_tool_use: { web_search_requests: 1 } };
  const end = {
    type: 'message_delta',
    delta: { stop_reason: reason },
    usage: { output_tokens: usage.output, ...searches },
  };
  return [...body, end, { type: 'message_stop' }];
}

export const anthropic = {
  base: '',
  path: '/v1/messages',
  keyVariable: 'ANTHROPIC_API_KEY',
  faultIn,
  events,
  frame: (event) =>
    typeof event === 'string'
      ? `event: message_delta\ndata: ${event}\n\n`
      : `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
  error: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
};

const modelIn = (pattern) => (path) => decodeURIComponent(pattern.exec(path)?.[1] ?? '');

/** One event in AWS's binary framing, a byte to a character: smithy.io/2.0/aws/amazon-eventstream.html. */
function awsFrame(event) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const checked = (...parts) => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)))]);
  const header = ([name, value]) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat(Object.entries({ ':message-type': 'event', ':event-type': 'chunk' }).map(header));
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(event)).toString('base64') }));
  const prelude = checked(number(16 + headers.length + payload.length), number(headers.length));
  return checked(prelude, headers, payload).toString('latin1');
}

/** The same messages, as Amazon Bedrock and Google Vertex carry them. */
export const onBedrock = (wire) => ({
  ...wire,
  path: undefined,
  modelIn: modelIn(/^\/model\/(.+)\/invoke-with-response-stream$/),
  keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
  type: 'application/vnd.amazon.eventstream',
  encoding: 'latin1',
  frame: awsFrame,
  error: (message) => ({ message }),
});
export const onVertex = (wire) => ({
  ...wire,
  base: '/v1',
  path: undefined,
  modelIn: modelIn(/^\/v1\/projects\/dummy\/locations\/global\/publishers\/anthropic\/models\/(.+):streamRawPredict$/),
  keyVariable: 'CLOUDSDK_AUTH_ACCESS_TOKEN',
});
