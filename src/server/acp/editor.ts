import { randomUUID } from 'node:crypto';
import type {
  AgentContext,
  PermissionOption,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallContent,
} from '@agentclientprotocol/sdk';
import { safe } from '../../config/text.ts';
import { type Progress, type Question, questionText, type User } from '../../config/user.ts';
import { describeError, fact, type Hint, PlankError, type Terms, word } from '../../errors.ts';
import { fenced } from '../../render/text.ts';

const YES_OR_NO: PermissionOption[] = [
  { optionId: 'yes', name: 'Yes', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
];

const ALWAYS: PermissionOption = { optionId: 'always', name: 'Yes, always in this session', kind: 'allow_always' };

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

/** Text that Markdown shows as it is. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*<&~]|\](?=[([:])|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&');
}

/** All of a text on one line. */
export function titleOf(text: string): string {
  return safe(text).replaceAll('\n', ' ⏎ ');
}

/** One session's thread in the editor: what is shown there, and what is asked. Updates go out in the order given. */
export class Editor {
  readonly #client: AgentContext;
  readonly #sessionId: string;
  readonly #showsNotices: boolean;
  readonly terms: Terms;
  /** The questions that the user has agreed to for the whole session, word for word. */
  readonly #always = new Set<Question>();
  /** An editor joins neighbouring chunks of a message, so a new paragraph needs a blank line before it. */
  #message: 'none' | 'open' | 'ended' = 'none';

  constructor(client: AgentContext, sessionId: string, options: { terms: Terms; showsNotices: boolean }) {
    this.#client = client;
    this.#sessionId = sessionId;
    this.terms = options.terms;
    this.#showsNotices = options.showsNotices;
  }

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === 'user_message_chunk') this.#message = 'none';
    // Sending fails only once the editor has gone, which also stops the turn.
    this.#client.notify('session/update', { sessionId: this.#sessionId, update }).catch(() => {});
  }

  /** Adds Markdown to the paragraph that is being written. */
  write(markdown: string): void {
    const text = this.#message === 'ended' ? `\n\n${markdown}` : markdown;
    this.#message = 'open';
    this.update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  }

  think(text: string): void {
    this.update({ sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text } });
  }

  endParagraph(): void {
    if (this.#message === 'open') this.#message = 'ended';
  }

  /** Shows Plank's own plain words as a paragraph. */
  say(text: string): void {
    this.#paragraph(this.#markdown(text));
  }

  notice(given: Hint): void {
    const text = word(fact(given), this.terms);
    if (this.#showsNotices) this.update({ sessionUpdate: 'notice', severity: 'info', title: safe(text) });
    else this.#paragraph(this.#markdown(text).replace(/^/gm, '> '));
  }

  /** Shows something finished that no model called for, such as a diff. */
  show(title: string, content: ToolCallContent[]): void {
    const call = { toolCallId: randomUUID(), title: titleOf(title), content };
    this.update({ sessionUpdate: 'tool_call', ...call, kind: 'edit', status: 'completed' });
  }

  /** The user during one prompt. `yes` answers the questions that `--yes` answers. */
  user(signal: AbortSignal, yes: boolean): User {
    this.#message = 'none';
    return {
      notice: (text) => this.notice(text),
      confirm: async (question, next) => yes || this.#ask(question, signal, next),
      askInPerson: (question) => this.#ask(question, signal),
      progress: (label, total) => this.#progress(label, total),
    };
  }

  #paragraph(markdown: string): void {
    this.endParagraph();
    this.write(markdown);
    this.endParagraph();
  }

  #markdown(text: string): string {
    return escapeMarkdown(safe(text)).replaceAll('\n', '  \n');
  }

  /** A question that is dismissed counts as refused. */
  async #ask(question: Question, signal: AbortSignal, next?: Hint): Promise<boolean> {
    signal.throwIfAborted();
    if (this.#always.has(question)) return true;
    const options = typeof question === 'string' ? YES_OR_NO.toSpliced(1, 0, ALWAYS) : YES_OR_NO;
    const toolCall = { toolCallId: randomUUID(), status: 'pending' as const, ...this.#describe(question) };
    this.update({ sessionUpdate: 'tool_call', ...toolCall });
    const params: RequestPermissionRequest = { sessionId: this.#sessionId, toolCall, options };
    let agreed = false;
    try {
      const cancellation = { cancellationSignal: signal, stopWaitingOnCancel: true };
      const { outcome } = await this.#client.request('session/request_permission', params, cancellation);
      signal.throwIfAborted();
      const chosen = outcome.outcome === 'selected' ? outcome.optionId : 'no';
      if (chosen === 'always') this.#always.add(question);
      agreed = chosen === 'yes' || chosen === 'always';
      return agreed;
    } catch (error) {
      signal.throwIfAborted();
      const message = `${questionText(question)} The editor gave no answer (${describeError(error)}).`;
      throw new PlankError('needs-answer', message, { next });
    } finally {
      const status = agreed ? 'completed' : 'failed';
      this.update({ sessionUpdate: 'tool_call_update', toolCallId: toolCall.toolCallId, status });
    }
  }

  /** Some editors show only a title and some cut it short, so a question is whole in both places. */
  #describe(question: Question): { title: string; kind: 'switch_mode' | 'other'; content: ToolCallContent[] } {
    if (typeof question === 'string')
      return { title: titleOf(question), kind: 'other', content: [textContent(fenced(safe(question)))] };
    return { title: question.text, kind: 'switch_mode', content: [textContent(safe(question.plan))] };
  }

  #progress(label: string, total: number): Progress {
    const toolCallId = randomUUID();
    let shown = 0;
    this.update({ sessionUpdate: 'tool_call', toolCallId, title: titleOf(label), status: 'in_progress' });
    return {
      update: (done) => {
        const percent = Math.floor((100 * done) / (total || 1));
        if (percent === shown) return;
        shown = percent;
        this.update({ sessionUpdate: 'tool_call_update', toolCallId, title: titleOf(`${label}: ${percent}%`) });
      },
      finish: () => this.update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' }),
    };
  }
}
