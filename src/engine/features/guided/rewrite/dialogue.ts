import { repairHistory } from '../../../../models/history.ts';
import { isSmall } from '../../../../models/profiles.ts';
import { estimateRequest, estimateTokens } from '../../../../models/tokens.ts';
import type {
  Message,
  Model,
  ModelEvent,
  ModelRequest,
  PlainText,
  RatedToken,
  Reply,
  ToolCall,
  Usage,
} from '../../../../models/types.ts';
import { NO_USAGE } from '../../../base/events.ts';
import type { Question } from './prompts.ts';

const SHORT_ANSWER_TOKENS = 40;
const REASON_TOKENS = 60;
/** For the prose around an answer that Plank did not begin. */
const PROSE_TOKENS = 200;

export interface CodeWanted {
  fence: string;
  tag: string;
  /** The start of the code, for a model that steers. */
  begins: string;
  /** The code that it is to replace. */
  shown: string;
  maxOutput: number;
  temperature?: number;
}

/** Narrow questions to a model. Each request starts with the one before, until the window is full. */
export class Dialogue {
  readonly model: Model;
  readonly emit: (event: ModelEvent) => void;
  readonly usage: Usage = { input: 0, cached: 0, output: 0 };
  speed: Reply['speed'];
  readonly #system: string;
  readonly #signal: AbortSignal;
  #messages: Message[] = [];
  #shown: string[] = [];
  #shownLast: string[] = [];

  constructor(model: Model, system: string, emit: (event: ModelEvent) => void, signal: AbortSignal) {
    this.model = model;
    this.emit = emit;
    this.#system = system;
    this.#signal = signal;
  }

  /** Puts text before the next question. */
  show(text: string): void {
    if (text) this.#shown.push(text);
  }

  /** A block of code. `code` is `undefined` if the reply holds none, or was `cut` before one was whole. */
  async code(
    { text, opening }: Question,
    { fence, tag, begins, shown, ...wanted }: CodeWanted,
  ): Promise<{ code?: string; cut: boolean }> {
    const steering = { ...wanted, prefill: `${opening}\n\n${fence}${tag}\n${begins}`, stop: [`\n${fence}`] };
    const { said, cut } = await this.#ask(text, steering, `\n${fence}`);
    return { code: cut && this.model.steers ? undefined : codeIn(said, cut, shown), cut };
  }

  /** One of `options`. A model that cannot be held to them is read for the first that it names. */
  async choice({ text }: Question, options: readonly string[]): Promise<string | undefined> {
    const { said } = await this.#ask(text, { choices: options });
    const named = options.filter((option) => said.includes(option));
    return named.sort((a, b) => said.indexOf(a) - said.indexOf(b) || b.length - a.length)[0];
  }

  /** How the answer goes on from its opening: one of `options`, asked apart from all else. */
  async decide<T extends string>({ text, opening }: Question, options: readonly T[]): Promise<T | undefined> {
    const { steers } = this.model;
    const steering = { prefill: opening, choices: options.map((option) => ` ${option}`), temperature: 0 };
    this.forget();
    const question = steers
      ? text
      : `${text}\n\nComplete "${opening} …" with one of these, and no more: ${options.join(', ')}.`;
    const said = (await this.#ask(question, steering)).said.replace(opening, '').toLowerCase();
    this.forget();
    return options.filter((option) => said.includes(option)).sort((a, b) => said.indexOf(a) - said.indexOf(b))[0];
  }

  /** The model's opinion of each token of `text`, which follows `lead`. Offsets count from the start of `text`. */
  async rate(lead: string, text: string): Promise<RatedToken[]> {
    const reply = await this.#plain({ plain: { text: lead + text, rateFrom: lead.length } });
    return (reply?.rated ?? []).map((token) => ({ ...token, at: token.at - lead.length }));
  }

  /** What follows a text, with no conversation. `undefined` if it did not end in time. */
  async continue(plain: PlainText, wanted: Partial<ModelRequest>): Promise<string | undefined> {
    const reply = await this.#plain({ ...wanted, plain });
    return reply?.finish === 'end' ? reply.message.content : undefined;
  }

  async #plain(wanted: Partial<ModelRequest> & { plain: PlainText }): Promise<Reply | undefined> {
    if (estimateTokens(wanted.plain.text) > this.model.window / 2) return undefined;
    const emit = (event: ModelEvent): void => void (event.type !== 'reading' && this.emit(event));
    const reply = await this.model.respond({ system: '', messages: [], tools: [], ...wanted }, emit, this.#signal);
    this.spend(reply.usage);
    this.speed = reply.speed;
    return reply;
  }

  async line({ text, opening }: Question): Promise<string> {
    const steering = { prefill: opening, stop: ['\n', '`'], maxOutput: SHORT_ANSWER_TOKENS };
    return (await this.#ask(text, steering, '`')).said;
  }

  /** A few sentences of prose. */
  async note({ text, opening }: Question, maxOutput: number): Promise<string> {
    return (await this.#ask(text, { maxOutput, ...(opening && { prefill: opening }) })).said.trim();
  }

  spend(usage: Usage): void {
    for (const key of ['input', 'cached', 'output'] as const) this.usage[key] += usage[key];
    if (usage.cost !== undefined) this.usage.cost = (this.usage.cost ?? 0) + usage.cost;
  }

  /** Undoes the last exchange. A small model that sees its own wrong answer gives it again. */
  takeBack(): void {
    this.#messages = this.#messages.slice(0, -2);
    this.#shown = this.#shownLast;
  }

  /** The question, with an answer that begins with the model's own words on what to change. Only a model that steers. */
  async reasoned({ text, opening }: Question, lead: string, temperature?: number): Promise<Question> {
    const { said } = await this.#ask(text, {
      prefill: lead,
      stop: ['\n', '```'],
      maxOutput: REASON_TOKENS,
      temperature,
    });
    this.takeBack();
    return { text, opening: `${said.trimEnd()}\n\n${opening}` };
  }

  /** Drops the exchanges so far, where they would only mislead. */
  forget(): void {
    this.#messages = [];
  }

  /** What is left of `wanted` for a model that cannot be steered. Only one that is known to be small, and so to run on, is capped. */
  #unsteered({ temperature, maxOutput = 0 }: Partial<ModelRequest>): Partial<ModelRequest> {
    return { temperature, ...(isSmall(this.model.id) && { maxOutput: maxOutput + PROSE_TOKENS }) };
  }

  async #ask(text: string, wanted: Partial<ModelRequest>, closing = ''): Promise<{ said: string; cut: boolean }> {
    const steering = this.model.steers ? wanted : this.#unsteered(wanted);
    this.#shownLast = this.#shown.splice(0);
    const content = [...this.#shownLast, text].join('\n\n');
    const request = { system: this.#system, tools: [], messages: this.#messages };
    const needed = estimateRequest(request) + estimateTokens(content) + (steering.maxOutput ?? this.model.maxOutput);
    if (needed > this.model.window) this.#messages = this.#messages.slice(-2);
    this.#messages.push({ role: 'user', kind: 'prompt', content });
    // What the model writes here is working, not its answer to the user.
    const emit = (event: ModelEvent): void =>
      this.emit(event.type === 'text' ? { ...event, type: 'reasoning' } : event);
    const messages = repairHistory(this.#messages);
    const { message, usage, finish, speed } = await this.model.respond(
      { ...request, ...steering, messages },
      emit,
      this.#signal,
    );
    this.emit({ type: 'reasoning', text: '\n' });
    this.spend(usage);
    this.speed = speed;
    const said = steering.prefill ? steering.prefill + message.content + closing : message.content;
    this.#messages.push({ ...message, content: said, calls: [] });
    return { said, cut: finish === 'length' };
  }
}

/** A step's reply that Plank makes in the model's place. */
export function reply(content: string, calls: ToolCall[] = []): Reply {
  return { message: { role: 'assistant', content, calls }, usage: NO_USAGE, finish: 'end' };
}

export function say(text: string, emit: (event: ModelEvent) => void): Reply {
  emit({ type: 'text', text });
  return reply(text);
}

const BLOCK = /^(`{3,})[^`\n]*\n(.*?)(?:^(\1)`*[ \t]*$|(?!.))/gms;

/**
 * The fenced block of a reply that best stands for the code `shown`: the longest that shares a line with it and differs
 * from it. A block that was never closed runs to the end, unless the reply was `cut` there.
 */
function codeIn(reply: string, cut: boolean, shown: string): string | undefined {
  const blocks = [...reply.replaceAll('\r\n', '\n').matchAll(BLOCK)];
  const codes = blocks.flatMap(([, , code = '', closing]) => (cut && !closing ? [] : code));
  const known = new Set(shown.split('\n').filter((line) => /\w/.test(line)));
  const fit = (code: string): number =>
    code.trim() === shown.trim() ? 1 : code.split('\n').some((line) => known.has(line)) ? 2 : 0;
  return codes.sort((a, b) => fit(b) - fit(a) || b.length - a.length)[0];
}
