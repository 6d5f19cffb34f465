import { placeholdersIn } from '../../../config/filter.ts';
import { describeError, explain, PlankError, parseJson } from '../../../errors.ts';
import type { Json, ToolCall, ToolSpec } from '../../../models/types.ts';
import { projectPath } from '../../../vfs/disk.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { cutToBytes } from '../../base/fit.ts';
import { permitCall } from './permissions.ts';
import { PLACEHOLDER_NOTE } from './placeholders.ts';
import type { Input, Tool, ToolContext, ToolResult } from './tool.ts';

const SUBJECT_KEYS = ['path', 'command', 'query', 'glob', 'from', 'url', 'task', 'name', 'op'];
/** Tools fit their own results, and others may add a little to them. */
const SLACK_BYTES = 500;

/** A call's arguments as its tool takes them. A number or a boolean that came as text is accepted. */
export function parseInput({ name, parameters }: ToolSpec, text: string): Input {
  const properties = (parameters.properties ?? {}) as Record<string, { type?: Json } | undefined>;
  const required = (parameters.required ?? []) as string[];
  const refusal = (problem: string): PlankError =>
    new PlankError('failed', `${name} ${problem}.`, {
      next: `It takes: ${Object.keys(properties).join(', ') || 'nothing'}.`,
    });
  const given = parseJson<Json>(text.trim() || '{}');
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw refusal('was given arguments that are not a valid JSON object');
  }
  const entries = Object.entries(given).filter(([key, value]) => value !== null || !isSimple(properties[key]?.type));
  const input: Input = Object.fromEntries(entries);
  const missing = required.find((key) => !Object.hasOwn(input, key));
  if (missing) throw refusal(`needs the argument ${missing}`);
  for (const [key, value] of entries) {
    const type = properties[key]?.type;
    if (!isSimple(type)) continue;
    const typed = type !== 'string' && typeof value === 'string' ? parseJson<Json>(value) : value;
    if (typed === undefined || typeof typed !== type.replace('integer', 'number'))
      throw refusal(`needs ${key} to be of type ${type}`);
    input[key] = typed;
  }
  return input;
}

function isSimple(type: Json | undefined): type is string {
  return type === 'string' || type === 'integer' || type === 'number' || type === 'boolean';
}

/** What a call is about, for one line of a display. */
export function subjectOf(input: Input): string {
  return String(SUBJECT_KEYS.map((key) => input[key]).find((value) => typeof value === 'string') ?? '');
}

/** The same of a call that has not been parsed, and may not parse. */
export function callSubject(call: ToolCall): string {
  return subjectOf(callInput(call));
}

/** A call's arguments, unchecked. */
export function callInput(call: ToolCall): Input {
  return Object(parseJson(call.arguments));
}

export async function runTool<Context extends ToolContext>(
  tool: Tool<Context>,
  input: Input,
  context: Context,
): Promise<ToolResult> {
  const filter = filterFor(context.workspace.root);
  // The shell's tools refresh it themselves, once their command has ended.
  if (!tool.canDropWrites) filter.refresh();
  const perform = async (): Promise<ToolResult> => {
    await permitCall(tool.spec.name, input, context);
    const result = await tool.run(input, context);
    return typeof result === 'string' ? { content: result } : result;
  };
  const result = await asResult(context, perform, (text) => filter.redact(text));
  const isExplained = result.failed || tool.effect === 'edits' || placeholdersIn(result.content).length === 0;
  return isExplained ? result : { ...result, content: `${result.content}\n${PLACEHOLDER_NOTE}` };
}

/** What `work` gives or throws, as the model is told it. This rejects only once the signal has aborted. */
export async function asResult(
  { signal, resultBytes, stop }: Pick<ToolContext, 'signal' | 'resultBytes' | 'stop'>,
  work: () => Promise<ToolResult>,
  redact = (text: string): string => text,
): Promise<ToolResult> {
  const given = await work().catch((error: unknown): ToolResult => {
    signal.throwIfAborted();
    // Only the user can give the consent that is missing, so the model has nothing else to try.
    if (error instanceof PlankError && error.kind === 'needs-answer') stop?.(explain(error), error.kind);
    return { content: `Tool error: ${describeError(error)}`, failed: true };
  });
  const result = { ...given, content: redact(given.content) };
  const size = Buffer.byteLength(result.content);
  if (size <= resultBytes + SLACK_BYTES) return result;
  const note = `[Cut to ${resultBytes} of ${size} bytes. Ask for less at a time to get the rest.]`;
  return { ...result, content: `${cutToBytes(result.content, resultBytes)}\n${note}` };
}

/** The paths that a call changed without naming them, as a command or the removal of a directory does. */
export function unnamedBy(root: string, { path, from = path }: Input, paths: readonly string[]): string[] | undefined {
  const named = typeof from === 'string' && projectPath(root, from);
  const others = paths.filter((one) => one !== named);
  return others.length > 0 ? others : undefined;
}
