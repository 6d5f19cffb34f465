import { logToolCallError } from '../../config/logs.ts';
import type { TurnPart } from '../agent/turn.ts';

/** Logs the calls that failed. It reads the record, since one that could not be parsed reaches no part. */
export const callLogPart: TurnPart = {
  async close({ record }) {
    const argumentsById = new Map<string, string>();
    for (const message of record.messages) {
      if (message.role === 'assistant') for (const call of message.calls) argumentsById.set(call.id, call.arguments);
      if (message.role !== 'tool' || !message.failed) continue;
      logToolCallError({ name: message.name, arguments: argumentsById.get(message.callId) ?? '' }, message.content);
    }
  },
};
