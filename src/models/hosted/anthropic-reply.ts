import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
} from '@anthropic-ai/sdk/resources/messages';
import { PlankError } from '../../errors.ts';
import type { AssistantMessage, Json } from '../types.ts';
import type { BlockPlace } from './anthropic-messages.ts';
import { type Collector, listSources, type Say } from './attempt.ts';
import type { Billed } from './prices.ts';

const CUT_OFF: readonly StopReason[] = ['max_tokens', 'model_context_window_exceeded'];

/** A block as it started, with what its deltas have added to its text or its arguments. */
interface PartialBlock {
  block: ContentBlock;
  text: string;
}

export function collectEvents(modelId: string, say: Say): Collector<RawMessageStreamEvent> {
  const partials = new Map<number, PartialBlock>();
  const counts: Partial<MessageDeltaUsage> = {};
  let reason: StopReason | null = null;

  function count(usage: Partial<MessageDeltaUsage> = {}): void {
    Object.assign(counts, Object.fromEntries(Object.entries(usage).filter(([, value]) => value)));
  }

  function add(partial: PartialBlock, delta: RawContentBlockDelta): void {
    if (delta.type === 'text_delta') say('text', delta.text);
    if (delta.type === 'thinking_delta') say('reasoning', delta.thinking);
    if (delta.type === 'text_delta') partial.text += delta.text;
    else if (delta.type === 'thinking_delta') partial.text += delta.thinking;
    else if (delta.type === 'input_json_delta') partial.text += delta.partial_json;
    else if (delta.type === 'signature_delta' && partial.block.type === 'thinking')
      partial.block.signature = delta.signature;
  }

  return {
    take(event) {
      if (event.type === 'message_start') count(event.message.usage);
      else if (event.type === 'content_block_start') {
        const partial = { block: event.content_block, text: '' };
        partials.set(event.index, partial);
        if (partial.block.type === 'text') add(partial, { type: 'text_delta', text: partial.block.text ?? '' });
        if (partial.block.type === 'tool_use') say('calling', partial.block.name);
      } else if (event.type === 'content_block_delta') {
        const partial = partials.get(event.index);
        if (partial) add(partial, event.delta);
      } else if (event.type === 'message_delta') {
        if (event.delta.stop_reason === 'refusal') {
          const why = event.delta.stop_details?.explanation ?? '';
          throw new PlankError('failed', `The provider refused the request. ${why}`.trim());
        }
        count(event.usage);
        reason = event.delta.stop_reason ?? reason;
      }
    },
    result() {
      if (!reason) return undefined;
      const finish = CUT_OFF.includes(reason) ? 'length' : 'end';
      return { message: toMessage([...partials.values()], modelId), usage: toUsage(counts), finish };
    },
  };
}

function toMessage(partials: readonly PartialBlock[], modelId: string): AssistantMessage {
  const message: AssistantMessage = { role: 'assistant', content: '', calls: [] };
  const places: BlockPlace[] = [];
  const found = partials.flatMap(({ block }) =>
    block.type === 'web_search_tool_result' && Array.isArray(block.content) ? block.content : [],
  );
  for (const { block, text } of partials) {
    if (block.type === 'text') {
      message.content += text;
      places.push({ type: 'text', length: text.length });
    } else if (block.type === 'tool_use') {
      message.calls.push({ id: block.id, name: block.name, arguments: text || JSON.stringify(block.input ?? {}) });
      places.push({ type: 'call' });
    } else if (block.type === 'thinking') {
      const thinking = (block.thinking ?? '') + text;
      if (thinking) message.reasoning = (message.reasoning ?? '') + thinking;
      // A block that was cut off has no signature, and would be refused.
      if (block.signature) places.push({ type: 'thinking', thinking, signature: block.signature });
    } else if (block.type === 'redacted_thinking') places.push({ type: block.type, data: block.data });
  }
  message.content += listSources(found);
  if (places.some(({ type }) => type.endsWith('thinking'))) message.opaque = { model: modelId, data: places as Json };
  return message;
}

function toUsage(counts: Partial<MessageDeltaUsage>): Billed {
  const cached = counts.cache_read_input_tokens ?? 0;
  const written = counts.cache_creation_input_tokens ?? 0;
  const input = (counts.input_tokens ?? 0) + written + cached;
  const searches = counts.server_tool_use?.web_search_requests;
  return { input, cached, written, output: counts.output_tokens ?? 0, searches };
}
