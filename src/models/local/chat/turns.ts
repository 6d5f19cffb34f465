import { repairHistory } from '../../history.ts';
import type { AssistantMessage, Message, ModelRequest } from '../../types.ts';
import { CALL_CLOSE, CALL_OPEN } from './call-format.ts';
import type { Dialect, Turn } from './dialect.ts';

/** A request as plain turns that alternate, with its tools, calls and results written out. */
export function turnsOf({ system, messages, tools }: ModelRequest, dialect: Omit<Dialect, 'frame'>): Turn[] {
  const instructions = (tools.length > 0 ? dialect.calls.system(system, tools) : system).trim();
  const turns: Turn[] = instructions ? [{ role: 'system', text: instructions }] : [];
  let previous: Message | undefined;
  for (const message of repairHistory(messages)) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const text = textOf(message, dialect);
    const last = turns.at(-1);
    if (last?.role !== role) turns.push({ role, text });
    else last.text += (previous?.role === 'tool' && message.role === 'tool' ? '\n' : '\n\n') + text;
    previous = message;
  }
  return turns;
}

function textOf(message: Message, dialect: Omit<Dialect, 'frame'>): string {
  if (message.role === 'user') return message.content;
  return message.role === 'tool'
    ? `<tool_response>\n${message.content}\n</tool_response>`
    : replyText(message, dialect);
}

/** As near as can be to what the model wrote, so that its state after writing it can be kept. */
function replyText(message: AssistantMessage, { calls, thought }: Omit<Dialect, 'frame'>): string {
  const reasoning = thought.always ? `${thought.open}\n${message.reasoning ?? ''}\n${thought.close}\n\n` : '';
  const written = message.calls.map((call) => `${CALL_OPEN}\n${calls.write(call)}\n${CALL_CLOSE}`).join('\n');
  return reasoning + [message.content, written].filter(Boolean).join(calls.gap);
}
