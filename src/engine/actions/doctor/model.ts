import { grouped } from '../../../config/text.ts';
import type { User } from '../../../config/user.ts';
import { either, explain, type Finding, hint, option, PlankError } from '../../../errors.ts';
import { repairHistory } from '../../../models/history.ts';
import { openModel } from '../../../models/open.ts';
import type { Message, Model, ModelOptions, Reply } from '../../../models/types.ts';
import { toolSpec } from '../../agent/tools/tool.ts';
import { addUsage } from '../../base/events.ts';

const TOOL = toolSpec('look_up', 'Look up the code of a colour.', { colour: 'string' });
const PROMPT: Message = { role: 'user', kind: 'prompt', content: 'Call look_up for teal, then say only the code.' };
const CODE = '4172';
const MOST_OUTPUT = 2048;

/** Has the model make one tool call and read its result. Nothing of the project is sent. */
export async function checkModel(options: ModelOptions, user: User): Promise<Finding[]> {
  const findings: Finding[] = [];
  let model: Model | undefined;
  try {
    model = await openModel(options, user);
    const window = `${model.id}, taken to have a window of ${grouped(model.window)} tokens`;
    findings.push({ name: 'model', ok: true, detail: window });
    for await (const finding of exchange(model)) findings.push(finding);
  } catch (error) {
    const name = ['model', 'reply'][findings.length] ?? 'tool result';
    const { message = explain(error), next } = error instanceof PlankError ? error.hints : {};
    findings.push({ name, ok: false, detail: message, next });
  } finally {
    await model?.close();
  }
  return findings;
}

async function* exchange(model: Model): AsyncGenerator<Finding> {
  const isGuided = model.actions === 'guided';
  const ask = (...messages: Message[]): Promise<Reply> =>
    model.respond(
      {
        system: 'Be brief.',
        tools: isGuided ? [] : [TOOL],
        messages: repairHistory(messages),
        maxOutput: isGuided ? 16 : Math.min(MOST_OUTPUT, model.maxOutput),
      },
      () => {},
      new AbortController().signal,
    );
  const started = Date.now();
  const { message, usage: first } = await ask(PROMPT);
  yield { name: 'reply', ok: true, detail: `came in ${((Date.now() - started) / 1000).toFixed(1)} s` };
  if (isGuided) return yield { name: 'tool call', ok: true, detail: 'not needed: this model is guided' };

  if (!message.calls.some(({ name }) => name === TOOL.name)) {
    return yield {
      name: 'tool call',
      ok: false,
      detail: `none was made; the reply was: ${message.content.trim().slice(0, 200) || '(empty)'}`,
      next: either(
        'Turn on tool calls in the server (llama-server needs --jinja), choose another model',
        hint`pass ${option('actions')} guided`,
      ),
    };
  }
  yield { name: 'tool call', ok: true, detail: 'made' };

  const results = message.calls.map(({ id, name }): Message => ({ role: 'tool', callId: id, name, content: CODE }));
  const second = await ask(PROMPT, message, ...results);
  const wasRead = second.message.content.includes(CODE);
  yield {
    name: 'tool result',
    ok: wasRead,
    detail: wasRead ? 'read back' : 'accepted, but the reply does not hold it',
  };

  const { input, output, cost } = addUsage(first, second.usage);
  const price = cost === undefined ? 'at a price that is not known' : `for $${cost.toFixed(4)}`;
  yield { name: 'usage', ok: true, detail: `${input} tokens in and ${output} out${model.steers ? '' : `, ${price}`}` };
}
