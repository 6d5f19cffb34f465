/// <reference lib="es2024.string" />
import { isObject } from '../config/jsonc.ts';
import { parseJson } from '../errors.ts';
import type { AssistantMessage, Message, ToolCall, ToolMessage } from './types.ts';

const NO_RESULT = 'Tool error: the turn ended before this call gave a result.';

/**
 * The conversation as every engine accepts it: it starts on the user's side, each call has one result right after it
 * and an id of its own, no message is empty, and all text is valid Unicode. Nothing is reordered, and the repair of a
 * longer history starts with the repair of a shorter one, so a cached prefix stays good.
 */
export function repairHistory(messages: readonly Message[]): Message[] {
  const repaired: Message[] = [];
  const usedIds = new Set<string>();
  /** The calls that await a result, each with the id that its result would name. */
  let open: { givenId: string; call: ToolCall }[] = [];

  const closeCalls = (): void => {
    for (const { call } of open) {
      repaired.push({ role: 'tool', callId: call.id, name: call.name, content: NO_RESULT, failed: true });
    }
    open = [];
  };

  for (const message of messages) {
    if (message.role === 'tool') {
      const at = open.findIndex(({ givenId }) => givenId === message.callId);
      const [answered] = at < 0 ? [] : open.splice(at, 1);
      if (answered) repaired.push(soundResult(message, answered.call));
      continue;
    }
    closeCalls();
    if (message.role === 'user') {
      repaired.push({ ...message, content: orElse(message.content, '(empty)') });
      continue;
    }
    if (repaired.length === 0) repaired.push({ role: 'user', kind: 'notice', content: '(no prompt)' });
    open = message.calls.map((call) => ({ givenId: call.id, call: soundCall(call, usedIds) }));
    repaired.push(
      soundReply(
        message,
        open.map(({ call }) => call),
      ),
    );
  }
  closeCalls();
  return repaired;
}

function soundReply(message: AssistantMessage, calls: ToolCall[]): AssistantMessage {
  return { ...message, calls, content: orElse(message.content, calls.length > 0 ? '' : '(no reply)') };
}

function soundResult(message: ToolMessage, call: ToolCall): ToolMessage {
  return { ...message, callId: call.id, name: call.name, content: orElse(message.content, '(no output)') };
}

/** Servers parse the arguments of past calls, so those that are no JSON object go back as an empty one. */
function soundCall(call: ToolCall, usedIds: Set<string>): ToolCall {
  const stem = call.id || 'call';
  let id = stem;
  for (let suffix = usedIds.size; usedIds.has(id); suffix++) id = `${stem}_${suffix}`;
  usedIds.add(id);
  const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
  return { id, name, arguments: soundArguments(call) };
}

/** Every step repairs the whole conversation, so each call is parsed only once. */
const checkedArguments = new WeakMap<ToolCall, { given: string; sound: string }>();

function soundArguments(call: ToolCall): string {
  const { arguments: given } = call;
  const known = checkedArguments.get(call);
  if (known?.given === given) return known.sound;
  const sound = isObject(parseJson(given)) ? given.toWellFormed() : '{}';
  checkedArguments.set(call, { given, sound });
  return sound;
}

function orElse(text: string, placeholder: string): string {
  return /\S/.test(text) ? text.toWellFormed() : placeholder;
}
