/// <reference lib="es2024.string" />
import type {
  Base64ImageSource,
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsBase,
  RedactedThinkingBlockParam,
  TextBlockParam,
  ThinkingBlockParam,
  Tool,
  ToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages/messages';
import type { AssistantMessage, Image, ModelRequest, ToolMessage } from '../types.ts';
import type { Quirks } from './providers.ts';

const CACHE = { type: 'ephemeral' } as const;

/** The blocks of a reply that had thinking, in order. Its text and its calls are in the message, so only their places are. */
export type BlockPlace =
  ThinkingBlockParam | RedactedThinkingBlockParam | { type: 'text'; length: number } | { type: 'call' };

type Side =
  | { role: 'user'; content: (TextBlockParam | ImageBlockParam | ToolResultBlockParam)[] }
  | { role: 'assistant'; content: ContentBlockParam[] };

/**
 * The system prompt, the tools and the conversation, with three cache marks at most: after the system prompt, which other
 * plans share; where the request before ended; and at the end.
 */
export function toPrompt(
  { system, tools, messages }: ModelRequest,
  { streamsArguments }: Quirks,
): Pick<MessageCreateParamsBase, 'system' | 'tools' | 'messages'> {
  const sides: Side[] = [];
  for (const message of messages) {
    const last = sides.at(-1);
    if (message.role === 'assistant') {
      sides.push({ role: 'assistant', content: toBlocks(message) });
      continue;
    }
    const blocks =
      message.role === 'tool' ? [toResult(message)] : [...(message.images ?? []).map(toImage), toText(message.content)];
    if (last?.role === 'user') last.content.push(...blocks);
    else sides.push({ role: 'user', content: blocks });
  }
  for (const { content } of sides.filter((side) => side.role === 'user').slice(-2)) {
    const block = content.at(-1);
    if (block) block.cache_control = CACHE;
  }
  const described = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters as Tool.InputSchema,
    ...(streamsArguments === 'by-field' && { eager_input_streaming: true }),
  }));
  return {
    system: system.trim() ? [{ ...toText(system), cache_control: CACHE }] : undefined,
    tools: described.length > 0 ? described : undefined,
    messages: sides,
  };
}

function toBlocks({ content, calls, opaque }: AssistantMessage): ContentBlockParam[] {
  const uses = calls.map(
    ({ id, name, arguments: json }): ContentBlockParam => ({
      type: 'tool_use',
      id: safeId(id),
      name,
      input: JSON.parse(json, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value)),
    }),
  );
  const places = (opaque?.data ?? []) as BlockPlace[];
  let rest = content;
  const takeText = (length: number): ContentBlockParam[] => {
    const text = rest.slice(0, length);
    rest = rest.slice(length);
    return text.trim() ? [toText(text)] : [];
  };
  const placed = places.flatMap((place) => {
    if (place.type === 'text') return takeText(place === places.findLast(isText) ? rest.length : place.length);
    return place.type === 'call' ? uses.splice(0, 1) : [place];
  });
  return [...placed, ...takeText(rest.length), ...uses];
}

function isText(place: BlockPlace): boolean {
  return place.type === 'text';
}

function toResult({ callId, content, failed, images = [] }: ToolMessage): ToolResultBlockParam {
  const pictures = images.map(toImage);
  return {
    type: 'tool_result',
    tool_use_id: safeId(callId),
    content: pictures.length > 0 ? [toText(content), ...pictures] : content,
    ...(failed && { is_error: true }),
  };
}

function toImage({ mediaType, base64: data }: Image): ImageBlockParam {
  return { type: 'image', source: { type: 'base64', media_type: mediaType as Base64ImageSource['media_type'], data } };
}

function toText(text: string): TextBlockParam {
  return { type: 'text', text: text.toWellFormed() };
}

/** Another provider's ids may hold characters that Anthropic refuses. */
function safeId(id: string): string {
  return id.replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0)}_`);
}
