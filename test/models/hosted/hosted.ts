import { word } from '../../../src/errors.ts';
import { repairHistory } from '../../../src/models/history.ts';
import { openAnthropic } from '../../../src/models/hosted/anthropic.ts';
import { openOpenAi } from '../../../src/models/hosted/openai.ts';
import { startModel } from '../../support/server.ts';

export const OPEN = { openai: openOpenAi, anthropic: openAnthropic };
export const prompt = (content) => ({ role: 'user', kind: 'prompt', content });
export const resultOf = ({ id, name }, more) => ({ role: 'tool', callId: id, name, content: 'ok', ...more });
const READ = { name: 'read', description: 'Reads a file', parameters: { type: 'object', properties: {} } };

/** A scripted server, and an engine that is opened on it. `ask` repairs the history, as the turn loop does. */
export async function hosted(format, script, { routes, ...options } = {}) {
  const server = await startModel(script, { format, routes });
  const events = [];
  const open = (more) =>
    OPEN[format](
      {
        provider: format,
        model: 'scripted',
        baseUrl: server.url,
        apiKey: 'dummy-key',
        stallSecs: 90,
        ...options,
        ...more,
      },
      { notice: (text) => events.push({ type: 'notice', text: word(text) }) },
    );
  const model = await open();
  const ask = (messages = [prompt('Hi')], { signal = new AbortController().signal, by = model, ...request } = {}) =>
    by.respond(
      { system: 'Be brief.', tools: [READ], ...request, messages: repairHistory(messages) },
      (event) => events.push(event),
      signal,
    );
  const eventsOf = (wanted) => events.filter(({ type }) => type === wanted);
  return { server, model, open, ask, events, eventsOf };
}
