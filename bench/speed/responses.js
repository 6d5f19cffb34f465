// As much of OpenAI's Responses API as codex needs, as a wire format for the scripted model.
export const responses = {
  base: '/v1',
  path: '/v1/responses',
  keyVariable: 'MOCK_KEY',
  faultIn: () => undefined,
  error: (message) => ({ error: { message } }),
  frame: (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
  events({ text, calls, usage }) {
    const said = { type: 'message', role: 'assistant', id: 'message', content: [{ type: 'output_text', text }] };
    const called = calls.map(({ id, name, json }) => ({ type: 'function_call', call_id: id, name, arguments: json }));
    const tokens = { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.input + usage.output };
    return [
      { type: 'response.created', response: { id: 'response' } },
      ...(text ? [said] : called).map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed', response: { id: 'response', usage: tokens } },
    ];
  },
};
