import type { Json, ModelRequest, ToolCall, ToolSpec } from '../../types.ts';
import { either, type Grammar, literal } from './gbnf.ts';

export const CALL_OPEN = '<tool_call>';
export const CALL_CLOSE = '</tool_call>';

export type WrittenCall = Omit<ToolCall, 'id'>;

/** How a family of models writes a tool call between `CALL_OPEN` and `CALL_CLOSE`, each on a line of its own. */
export interface CallFormat {
  /** What stands between a reply's text and its first call. */
  gap: string;
  write(call: WrittenCall): string;
  /** The expression for one call. */
  grammar(grammar: Grammar, tools: readonly ToolSpec[]): string;
  /** Reads calls that the grammar allowed. The arguments of one that was cut off are not valid JSON. */
  read(text: string, tools: readonly ToolSpec[]): WrittenCall[];
}

/** The tools that a reply may call, and the text that it starts with. */
export function startOf({ tools, mustCall, prefill = '' }: ModelRequest): {
  tools: readonly ToolSpec[];
  prefill: string;
} {
  const named = tools.filter(({ name }) => mustCall?.includes(name));
  return named.length > 0 ? { tools: named, prefill: CALL_OPEN } : { tools, prefill };
}

/** JSON with a space after each comma and colon, as chat templates write it. */
export function spacedJson(value: Json): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => (comma ? ', ' : ''));
}

const head = (name: string): string => `{"name": ${JSON.stringify(name)}, "arguments": `;

/** One line of JSON a call: the format of Hermes, Qwen 2.5 and Qwen 3, and the one that any other model is asked for. */
export const jsonCalls: CallFormat = {
  gap: '\n',

  write: (call) => `${head(call.name)}${call.arguments}}`,

  grammar: (grammar, tools) =>
    either(
      tools.map(({ name, parameters }) => {
        const { anyOf: _anyOf, oneOf: _oneOf, ...shape } = parameters;
        return `${literal(head(name))} ${grammar.json({ ...shape, type: 'object' })} "}"`;
      }),
    ),

  read(text, tools) {
    const lines = text.split('\n');
    return lines.flatMap((line, index) => {
      const tool = tools.find(({ name }) => line.startsWith(head(name)));
      if (!tool) return [];
      const rest = line.slice(head(tool.name).length);
      // The last line has no end, so it was cut off: without its closing braces it cannot pass for a whole call.
      return [{ name: tool.name, arguments: rest.replace(index < lines.length - 1 ? /}$/ : /}+$/, '') }];
    });
  },
};
