// The protocol's words for a turn, whether it is running or stored.

import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { groupBy } from '../../config/collections.ts';
import { slots } from '../../config/queue.ts';
import { safe } from '../../config/text.ts';
import { callSubject, inspectTurn, readExchanges } from '../../engine/history.ts';
import type { Emit } from '../../engine/project.ts';
import { namePaths, type Place, type Task, type TurnEvent } from '../../engine/project.ts';
import { describeCheck } from '../../render/check.ts';
import { counted, describeApplied, fenced } from '../../render/text.ts';
import { diffsOf, type Versions, versionsOf } from './diffs.ts';
import { type Editor, textContent, titleOf } from './editor.ts';

const KINDS = new Map<string, ToolKind>([
  ['read', 'read'],
  ['list', 'search'],
  ['search', 'search'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['remove', 'delete'],
  ['move', 'move'],
  ['bash', 'execute'],
  ['check', 'execute'],
  ['visit_page', 'fetch'],
  ['task', 'think'],
  ['plan_mode', 'switch_mode'],
]);
/** The check is shown as a call, under an id that no model gives. */
const CHECK = '';
const TITLE_CHARACTERS = 200;
/** Each update of a running command repeats the end of its output. */
const OUTPUT_CHARACTERS = 8000;
const OUTPUT_EVERY_MS = 100;

function describeCall(root: string, name: string, subject: string): Omit<ToolCall, 'toolCallId'> {
  const kind = KINDS.get(name) ?? 'other';
  const title = (name === 'bash' ? subject : `${name} ${subject}`).trim() || name;
  const cut = title.length > TITLE_CHARACTERS ? `${title.slice(0, TITLE_CHARACTERS).toWellFormed()}…` : title;
  const locations = kind === 'read' || kind === 'edit' ? [{ path: resolve(root, subject) }] : undefined;
  return { title: titleOf(cut), kind, locations };
}

function resultContent(result: string): ToolCallContent[] {
  return result.trim() ? [textContent(fenced(safe(result.toWellFormed())))] : [];
}

export function taskList(tasks: readonly Task[]): SessionUpdate {
  const entries = tasks.map(({ text, done }) => ({
    content: text,
    priority: 'medium' as const,
    status: done ? ('completed' as const) : ('pending' as const),
  }));
  return { sessionUpdate: 'plan', entries };
}

interface RunningCall {
  /** A model may give the same id twice in a plan, and an editor would take the two calls for one. */
  toolCallId: string;
  output: string;
  changed: Versions[];
}

/** Shows a running turn's events. `close` ends the calls that the turn left running, and waits until all has been shown. */
export function turnUpdates(editor: Editor, place: Place): { show: Emit; close(): Promise<void> } {
  const calls = new Map<string, RunningCall>();
  const inOrder = slots(1);
  let window = 0;
  let hasStreamed = false;
  let outputTimer: NodeJS.Timeout | undefined;

  async function close(): Promise<void> {
    clearTimeout(outputTimer);
    for (const [id, { output }] of calls) finish(id, true, output);
    await inOrder(async () => {});
  }

  function show(event: TurnEvent): void {
    if (event.type === 'turn.started') window = event.window;
    if (event.type === 'step.started') hasStreamed = false;
    if (event.type === 'text') {
      hasStreamed = true;
      editor.write(event.text);
    }
    if (event.type === 'reasoning') editor.think(event.text);
    if (event.type === 'step.finished') {
      if (!hasStreamed && event.text) editor.write(event.text);
      editor.endParagraph();
      const used = event.usage.input + event.usage.output;
      if (used > 0) editor.update({ sessionUpdate: 'usage_update', used, size: window });
    }
    if (event.type === 'retry') {
      editor.endParagraph();
      editor.notice(
        `${event.reason.replace(/\.$/, '')}. The reply starts again in ${Math.ceil(event.waitMs / 1000)} s.`,
      );
    }
    if (event.type === 'notice') editor.notice(event.text);
    if (event.type === 'tasks') editor.update(taskList(event.tasks));
    if (event.type === 'tool.started') start(event.id, event.name, event.subject, event);
    if (event.type === 'output') addOutput(event.text);
    if (event.type === 'file.changed') calls.get(event.call)?.changed.push(event);
    if (event.type === 'tool.finished') finish(event.id, event.failed, event.result);
    if (event.type === 'check.started') start(CHECK, 'check', event.command);
    if (event.type === 'check.finished')
      finish(CHECK, !event.passed, [calls.get(CHECK)?.output ?? '', ...describeCheck(event)].join('\n'));
    if (event.type === 'applied') editor.say(describeApplied(event, namePaths(event.paths, 10)));
    if (event.type === 'worktree')
      editor.say(`The work is in the worktree ${event.path}, on the git branch ${event.branch}.`);
  }

  function start(
    id: string,
    name: string,
    subject: string,
    { agent, input }: { agent?: string; input?: unknown } = {},
  ): void {
    const toolCallId = randomUUID();
    calls.set(id, { toolCallId, output: '', changed: [] });
    const call = describeCall(place.root, name, subject);
    const title = agent ? `${titleOf(agent)}: ${call.title}` : call.title;
    editor.update({ sessionUpdate: 'tool_call', toolCallId, ...call, title, status: 'in_progress', rawInput: input });
  }

  function addOutput(text: string): void {
    const call = [...calls.values()].at(-1);
    if (!call) return;
    call.output = (call.output + text).slice(-OUTPUT_CHARACTERS);
    outputTimer ??= setTimeout(() => {
      outputTimer = undefined;
      const { toolCallId, output } = [...calls.values()].at(-1) ?? {};
      if (!toolCallId || !output) return;
      editor.update({ sessionUpdate: 'tool_call_update', toolCallId, content: resultContent(output) });
    }, OUTPUT_EVERY_MS);
  }

  function finish(id: string, failed: boolean, result: string): void {
    const call = calls.get(id);
    if (!call) return;
    calls.delete(id);
    void inOrder(async () => {
      // A turn that has moved to a worktree keeps its blobs in that worktree's store.
      const diffs = await diffsOf(place, call.changed).catch(() => []);
      editor.update({
        sessionUpdate: 'tool_call_update',
        toolCallId: call.toolCallId,
        status: failed ? 'failed' : 'completed',
        content: [...diffs, ...resultContent(result)],
      });
    });
  }

  return { show, close };
}

/** Shows a branch's conversation again. The store has each turn's changes, and not each call's. */
export async function replay(editor: Editor, place: Place): Promise<void> {
  for (const { id, record } of await readExchanges(place)) {
    const { prompt, messages, reason, summary } = record;
    const answers = messages.filter((message) => message.role === 'tool');
    const results = groupBy(answers, ({ callId }) => callId);
    const replies = messages.filter((message) => message.role === 'assistant');
    if (prompt) {
      const text = [prompt.text, prompt.piped && fenced(prompt.piped)].filter(Boolean).join('\n\n');
      editor.update({ sessionUpdate: 'user_message_chunk', content: { type: 'text', text } });
    } else editor.say(summary);
    for (const { reasoning, content, calls } of replies) {
      if (reasoning) editor.think(reasoning);
      if (content) editor.write(content);
      editor.endParagraph();
      for (const call of calls) {
        const result = results.get(call.id)?.shift();
        editor.update({
          sessionUpdate: 'tool_call',
          toolCallId: randomUUID(),
          ...describeCall(place.root, call.name, callSubject(call)),
          status: !result || result.failed ? 'failed' : 'completed',
          content: resultContent(result?.content ?? ''),
        });
      }
    }
    if (reason) editor.say(reason);
    if (replies.every(({ calls }) => calls.length === 0)) continue;
    const files = versionsOf((await inspectTurn(place, id)).work);
    if (files.length > 0) editor.show(`Changed ${counted(files.length, 'file')}`, await diffsOf(place, files));
  }
}
