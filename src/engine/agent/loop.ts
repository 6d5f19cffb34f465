import { LIMITS } from '../../config/limits.ts';
import { hint, option, PlankError } from '../../errors.ts';
import { repairHistory } from '../../models/history.ts';
import { estimateRequest } from '../../models/tokens.ts';
import type { ModelEvent, ModelRequest, Reply, ToolCall } from '../../models/types.ts';
import { counted } from '../../render/text.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { pricedFor } from '../base/events.ts';
import { resultBytes } from './create.ts';
import { AnswerRestorer } from './filtered.ts';
import { steer } from './steering.ts';
import { asResult, parseInput, runTool, subjectOf } from './tools/call.ts';
import type { ToolResult } from './tools/tool.ts';
import type { Call, PlainCall, RunningTurn, Turn } from './turn.ts';

/** Estimates err high by about this much, which must not cost a turn a step that it can afford. */
const ESTIMATE_EXCESS = 4 / 3;

const MOST_AT_ONCE = 64;

/** Asks the model and runs its calls until it has finished or the turn is stopped. `afterStep` makes each step durable. */
export async function runSteps(turn: RunningTurn, afterStep?: () => Promise<void>): Promise<void> {
  const { request, signal, emit } = turn;
  const maxSteps = request.maxSteps ?? LIMITS.steps;
  // A compaction is done once it has opened, and a build asks the model only if a part has something for it.
  if (request.kind === 'compact' || (request.kind === 'build' && !(await followUp(turn)))) return;
  for (let step = 1; ; step++) {
    signal.throwIfAborted();
    for (const part of turn.parts) await part.beforeStep?.(turn);
    // An MCP server may change its tools at any time.
    turn.tools = turn.parts.flatMap(({ tools = [] }) => tools);
    if (step > maxSteps)
      turn.stop(
        hint`The turn reached its limit of ${counted(maxSteps, 'step')} (${option('max-steps')}).`,
        'unfinished',
        'steps',
      );
    const asking = withinTokenLimit(turn, nextRequest(turn));
    if (turn.stopped) return;

    emit({ type: 'step.started', step });
    const reply = await respond(turn, asking).catch((error: unknown) => {
      if (!turn.parts.some((part) => part.recover?.(error, turn))) throw error;
    });
    if (!reply) continue;
    const { message, finish } = reply;
    await runCalls(turn, message.calls, finish === 'length');
    await afterStep?.();
    if (message.calls.length === 0) {
      if (finish === 'length')
        turn.stop(
          turn.budget.reached ?? hint`The reply was cut off at the model's output limit (${option('max-output')}).`,
          'unfinished',
          turn.budget.reached ? 'cost' : 'output',
        );
      if (!(await goesOn(turn))) return;
    }
    if (request.stop)
      turn.stop('Stopped after one response.', turn.record.check?.passed === false ? 'unfinished' : undefined);
    if (turn.stopped) return;
    if (step < maxSteps) await steer(turn, turn.steering?.take());
    if (turn.record.messages.at(-1)?.role === 'user') await afterStep?.();
  }
}

/** What the model would be sent now. */
export function nextRequest({ system, tools, conversation }: Turn): ModelRequest {
  return { system, tools: tools.map(({ spec }) => spec), messages: repairHistory(conversation) };
}

/** A request whose reply cannot pass `--max-tokens`. If there can be none, the turn is stopped. */
export function withinTokenLimit(turn: Turn, request: ModelRequest): ModelRequest {
  const { maxTokens } = turn.request;
  if (maxTokens === undefined) return request;
  const { input = 0, output = 0 } = turn.record.usage ?? {};
  const left = Math.floor(maxTokens - input - output - estimateRequest(request) / ESTIMATE_EXCESS);
  if (left < 1)
    turn.stop(
      hint`Another step would exceed the limit of ${maxTokens} tokens (${option('max-tokens')}).`,
      'unfinished',
      'tokens',
    );
  return left < turn.model.maxOutput ? { ...request, maxOutput: left } : request;
}

/** One reply, added to the conversation. If the user cuts it short, its text so far is kept. */
async function respond(turn: RunningTurn, request: ModelRequest): Promise<Reply> {
  const { record, signal, emit } = turn;
  const restorer = new AnswerRestorer(turn.place.root, turn.request.prompt);
  let text = '';
  const listen = (event: ModelEvent): void => {
    if (event.type === 'text') text += event.text;
    if (event.type === 'retry') text = '';
    if (event.type === 'retry') restorer.rest();
    if (event.type === 'text') emit({ ...event, text: restorer.piece(event.text) });
    else if (event.type !== 'calling') emit(event);
    else for (const part of turn.parts) part.beforeArguments?.(event.text, turn);
  };
  record.answer = '';
  const reply = await turn.acting.respond(request, listen, signal).catch((error: unknown) => {
    if (signal.aborted && text) {
      turn.add({ role: 'assistant', content: text, calls: [] });
      record.answer = text;
    }
    throw error;
  });
  const rest = restorer.rest();
  if (rest) emit({ type: 'text', text: rest });
  for (const part of turn.parts) part.amendReply?.(reply, turn);
  const { message, speed } = reply;
  const usage = pricedFor(turn.model.id, reply.usage);
  turn.add(message);
  turn.spend(usage);
  record.answer = filterFor(turn.place.root).redact(message.content);
  emit({ type: 'step.finished', text: restorer.whole(message.content), calls: message.calls.length, usage, speed });
  if (message.calls.length === 0 && !message.content.trim())
    emit({ type: 'notice', text: 'The model gave an empty reply.' });
  return reply;
}

/** Whether a model that has finished is given more to do. The user comes first, and may also speak during a check. */
async function goesOn(turn: RunningTurn): Promise<boolean> {
  const steering = turn.stopped || turn.request.stop ? undefined : turn.steering;
  if ((await steer(turn, steering?.take())) || (await followUp(turn))) return true;
  return !turn.stopped && steer(turn, steering?.takeOrClose());
}

/** Whether a part gave the model more to do. */
async function followUp(turn: RunningTurn): Promise<boolean> {
  for (const part of turn.parts) {
    const message = turn.stopped ? undefined : await part.finish?.(turn);
    if (!message) continue;
    turn.add(message);
    return true;
  }
  return false;
}

/**
 * Runs a step's calls in order, but neighbours of one `parallel` group together, and adds their results in order. If the
 * reply was `cutOff`, its last call may be incomplete.
 */
async function runCalls(turn: RunningTurn, calls: readonly ToolCall[], cutOff = false): Promise<void> {
  turn.resultBytes = resultBytes(turn.model, calls.length);
  const groupOf = (call?: ToolCall): string | undefined =>
    turn.tools.find(({ spec }) => spec.name === call?.name)?.parallel;
  let running: Promise<void>[] = [];
  for (const [index, call] of calls.entries()) {
    const earlierCalls = Promise.allSettled(running);
    if (running.length === 0) turn.signal.throwIfAborted();
    const view = running.length > 0 ? { ...turn, earlierCalls } : turn;
    const ended = runCall(view, call, cutOff && index === calls.length - 1).finally(() => earlierCalls);
    running.push(ended.then((result) => turn.add({ role: 'tool', callId: call.id, name: call.name, ...result })));
    if (groupOf(call) && groupOf(call) === groupOf(calls[index + 1]) && running.length < MOST_AT_ONCE) continue;
    await Promise.allSettled(running);
    await Promise.all(running);
    running = [];
  }
  turn.resultBytes = resultBytes(turn.model, 1);
}

/** Runs one call through every part, and reports it. */
export async function runCall(turn: RunningTurn, given: ToolCall, cutOff = false): Promise<ToolResult> {
  const { id, name } = given;
  let state = 'waiting' as 'waiting' | 'started' | 'replaced';
  const start = (input: Call['input']): void => {
    state = 'started';
    turn.emit({ type: 'tool.started', id, name, subject: subjectOf(input), input });
  };
  const result = await asResult(turn, async () => {
    const call = understand(turn, given, cutOff);
    for (const part of turn.parts) {
      const others = part.expandCall && (await part.expandCall(call, turn));
      if (!others) continue;
      state = 'replaced';
      return runInPlaceOf(turn, id, others);
    }
    start(call.input);
    return through(turn, call, 0);
  });
  if (state === 'replaced') return result;
  if (state === 'waiting') start({});
  turn.emit({ type: 'tool.finished', id, name, failed: result.failed === true, result: result.content });
  return result;
}

/** Runs the calls that stand for one. They report themselves, and their results make up its result. */
async function runInPlaceOf(turn: RunningTurn, id: string, calls: readonly PlainCall[]): Promise<ToolResult> {
  const results: string[] = [];
  for (const [at, { name, input }] of calls.entries()) {
    const { content, failed } = await runCall(turn, { id: `${id}.${at + 1}`, name, arguments: JSON.stringify(input) });
    if (!failed) {
      results.push(content);
      continue;
    }
    const skipped = calls.slice(at + 1).map((call) => `${call.name} ${subjectOf(call.input)}`);
    const done = results.length > 0 ? [`Done before that:\n${results.join('\n')}`] : [];
    return {
      content: [content, ...done, ...(skipped.length > 0 ? [`Not done: ${skipped.join(', ')}.`] : [])].join('\n'),
      failed,
    };
  }
  return { content: results.join('\n') };
}

function understand({ tools }: RunningTurn, call: ToolCall, cutOff: boolean): Call {
  if (cutOff) {
    throw new PlankError('failed', 'This call was cut off by the output limit, and was not run.', {
      next: 'Write in parts: a short file first, then add to it with edit.',
    });
  }
  const tool = tools.find(({ spec }) => spec.name === call.name);
  if (tool) return { ...call, tool, input: parseInput(tool.spec, call.arguments) };
  throw new PlankError('failed', `There is no tool named ${call.name}.`, {
    next: `The tools are: ${tools.map(({ spec }) => spec.name).join(', ')}.`,
  });
}

function through(turn: RunningTurn, call: Call, from: number): Promise<ToolResult> {
  const at = turn.parts.findIndex((part, index) => index >= from && part.aroundCall);
  const around = turn.parts[at]?.aroundCall;
  if (!around) return runTool(call.tool, call.input, turn);
  return asResult(turn, () => around(call, turn, (view) => through(view ? { ...turn, ...view } : turn, call, at + 1)));
}
