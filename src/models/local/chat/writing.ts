import { randomBytes } from 'node:crypto';
import type { AssistantMessage } from '../../types.ts';
import type { Emit, EngineRequest } from '../engine.ts';
import { CALL_CLOSE, CALL_OPEN, startOf } from './call-format.ts';
import type { Dialect } from './dialect.ts';
import { either, Grammar, literal } from './gbnf.ts';
import { type Part, ReplyReader } from './reader.ts';

/** A reply while it is written: what it holds so far, and what may come next. */
export interface Writing {
  push(text: string): void;
  /** Whether the rest of the reply must follow a grammar, which `takeGrammar` has yet to give. */
  needsGrammar(): boolean;
  takeGrammar(): string;
  isThinking(): boolean;
  /** Whether it is complete without the model saying so. */
  isDone(): boolean;
  end(): AssistantMessage;
}

export function startWriting(
  request: EngineRequest,
  dialect: Omit<Dialect, 'frame'>,
  thinking: boolean,
  emit: Emit,
): Writing {
  if (request.plain) return continuing(request.stop ?? [], request.plain.endIndent);
  return request.choices?.length ? choosing(request.choices, emit) : composing(request, dialect, thinking, emit);
}

/** Plain text, in which no mark means anything. It is not streamed. */
function continuing(stops: readonly string[], endIndent: number | undefined): Writing {
  const outdented = endIndent === undefined ? undefined : new RegExp(`\\n[ \\t]{0,${endIndent}}\\S`);
  let text = '';
  const length = (): number => {
    const ends = [...stops.map((stop) => text.indexOf(stop)), outdented?.exec(text)?.index ?? -1];
    return Math.min(text.length, ...ends.filter((end) => end >= 0));
  };
  return {
    push(more) {
      text += more;
    },
    needsGrammar: () => false,
    takeGrammar: () => '',
    isThinking: () => false,
    isDone: () => length() < text.length,
    end: () => ({ role: 'assistant', content: text.slice(0, length()), calls: [] }),
  };
}

function choosing(choices: readonly string[], emit: Emit): Writing {
  // Where one choice starts another, the model needs a natural way to end at the shorter.
  const grammar = `root ::= ${either(choices.map(literal))} [\\n\`]?`;
  let isConstrained = false;
  let text = '';
  const candidates = (): string[] => choices.filter((choice) => choice.startsWith(text));
  return {
    push(more) {
      text += more;
    },
    needsGrammar: () => !isConstrained,
    takeGrammar() {
      isConstrained = true;
      return grammar;
    },
    isThinking: () => false,
    isDone: () => candidates().length <= 1,
    end() {
      const content = choices.includes(text) ? text : (candidates()[0] ?? text.slice(0, -1));
      emit({ type: 'text', text: content });
      return { role: 'assistant', content, calls: [] };
    },
  };
}

function composing(request: EngineRequest, dialect: Omit<Dialect, 'frame'>, thinking: boolean, emit: Emit): Writing {
  const { schema } = request;
  const { tools, prefill } = startOf(request);
  const mayCall = tools.length > 0 && !schema;
  const places = request.thinkingToolCalls === false ? (['text'] as const) : (['text', 'reasoning'] as const);
  const rules = { thought: dialect.thought, callsIn: mayCall ? places : [], stop: request.stop?.filter(Boolean) ?? [] };
  const firstPart = (): Part => {
    if (thinking) return 'reasoning';
    if (mayCall && prefill.endsWith(CALL_OPEN)) return 'calls';
    return prefill || schema ? 'text' : 'start';
  };
  const reader = new ReplyReader(firstPart(), rules, emit);
  const { written } = reader;
  let [isConstrained, isNamed] = [false, false];
  return {
    push(text) {
      reader.push(text);
      if (isNamed || reader.part !== 'calls') return;
      const [first] = dialect.calls.read(written.calls, tools);
      isNamed = first !== undefined;
      if (first) emit({ type: 'calling', text: first.name });
    },
    needsGrammar: () => !isConstrained && (Boolean(schema) || reader.part === 'calls'),
    takeGrammar() {
      isConstrained = true;
      const grammar = new Grammar();
      if (schema) return grammar.text(grammar.json(schema));
      const call = grammar.rule(`${dialect.calls.grammar(grammar, tools)} ${literal(`\n${CALL_CLOSE}`)}`);
      // The token that ended the mark may have brought more. All that matters of it is whether the line has ended.
      const lineEnd = written.calls.endsWith('\n') ? '' : '\n';
      written.calls = lineEnd ? '' : '\n';
      const more = request.oneCall ? '' : `(${literal(`\n${CALL_OPEN}\n`)} ${call})*`;
      return grammar.text(`${literal(lineEnd)} ${call} ${more} "\\n"?`);
    },
    isThinking: () => reader.part === 'reasoning',
    isDone: () => reader.part === 'stopped',
    end() {
      reader.end();
      const calls = dialect.calls
        .read(written.calls, tools)
        .map((call) => ({ id: `call_${randomBytes(6).toString('hex')}`, ...call }));
      const reasoning = written.reasoning.trimEnd();
      return { role: 'assistant', content: written.text, calls, ...(reasoning && { reasoning }) };
    },
  };
}
