import { isObject, type JsonObject, parseJsonc } from '../../config/jsonc.ts';
import { logError } from '../../config/logs.ts';
import type { Notice } from '../../config/user-file.ts';
import { describeError } from '../../errors.ts';
import type { Hook, HookEvent } from './load.ts';
import { matches, meetsCondition, type Subject } from './matcher.ts';
import { hostShell, type Shell, type ShellRequest, type ShellResult } from './shell.ts';

export interface HookScope {
  root: string;
  hooks: readonly Hook[];
  notice: Notice;
  signal?: AbortSignal;
  /** The plan, which stands for the session. */
  plan?: string;
}

export interface HookTrigger {
  event: HookEvent;
  /** What the hook reads, beside the common fields. A function is told where the hook finds the project. */
  fields?: JsonObject | ((root: string, hook: Hook) => JsonObject);
  /** Without one, matchers do not count. */
  subject?: Subject;
  /** Variables beside the common ones. */
  env?: Record<string, string>;
  /** The machine's own, unless given. */
  shell?: Shell;
}

/** What hooks said, by their exit code or as JSON. */
export interface HookOutcome {
  /** Why they block what is happening, or are not content with it. */
  objection?: string;
  /** What is for the model to know. */
  context?: string;
  /** Why the user must be asked before a call. */
  question?: string;
  /** Why the whole turn must end. */
  stopReason?: string;
  updatedInput?: JsonObject;
}

const BLOCKS: readonly HookEvent[] = ['UserPromptSubmit', 'PreToolUse', 'PreCompact', 'PreApply'];
const HEEDS_OBJECTION: readonly HookEvent[] = [...BLOCKS, 'PostToolUse', 'PostToolUseFailure', 'Stop', 'SubagentStop'];
const OUTPUT_IS_CONTEXT: readonly HookEvent[] = ['SessionStart', 'UserPromptSubmit'];
const ANSWER_FIELDS = [
  'continue',
  'decision',
  'hookSpecificOutput',
  'permissionDecision',
  'suppressOutput',
  'systemMessage',
];

/** Runs the hooks for an event, in order, until one blocks it. Any other failure is shown to the user only. */
export async function runHooks(
  scope: HookScope,
  { event, fields, subject, env, shell }: HookTrigger,
): Promise<HookOutcome> {
  const { root, signal, plan = '' } = scope;
  // Hooks written for Claude Code fail without these, and a guard that fails lets everything through.
  const common = { hook_event_name: event, session_id: plan, transcript_path: '/dev/null', permission_mode: 'default' };
  const outcomes: HookOutcome[] = [];
  for (const hook of scope.hooks) {
    if (hook.event !== event || !appliesTo(hook, subject)) continue;
    const brief: ShellRequest['brief'] = (cwd) => ({
      input: `${JSON.stringify({ ...common, cwd, ...(typeof fields === 'function' ? fields(cwd, hook) : fields) })}\n`,
      env: { ...env, PLANK_PROJECT_DIR: cwd, CLAUDE_PROJECT_DIR: cwd },
    });
    const result = await (shell ?? hostShell(root))({ ...hook, brief, signal }).catch((error): ShellResult => {
      signal?.throwIfAborted();
      return { timedOut: false, stdout: '', stderr: describeError(error) };
    });
    const outcome = outcomeOf(hook, result, scope.notice);
    outcomes.push(outcome);
    if (outcome.objection && BLOCKS.includes(event)) break;
  }
  const all = (key: Exclude<keyof HookOutcome, 'updatedInput'>): string | undefined =>
    outcomes.flatMap((outcome) => outcome[key] || []).join('\n') || undefined;
  return {
    objection: all('objection'),
    context: all('context'),
    question: all('question'),
    stopReason: all('stopReason'),
    updatedInput: outcomes.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
  };
}

export function appliesTo({ matcher, condition }: Hook, subject: Subject | undefined): boolean {
  return subject ? matches(matcher, subject) && (!condition || meetsCondition(condition, subject)) : !condition;
}

function outcomeOf(hook: Hook, result: ShellResult, notice: Notice): HookOutcome {
  const { event, command } = hook;
  const stdout = result.stdout.trim();
  const json = stdout.startsWith('{') ? parseJsonc(stdout).value : undefined;
  const isAnswer = json && ANSWER_FIELDS.some((name) => name in json);
  const answer = isAnswer ? { ...json, ...(isObject(json.hookSpecificOutput) && json.hookSpecificOutput) } : {};
  const text = (value: unknown): string | undefined => (typeof value === 'string' && value.trim()) || undefined;
  const reason = text(answer.permissionDecisionReason) ?? text(answer.reason) ?? text(result.stderr);
  const because = (given: string | undefined): string => given ?? `${command} gave no reason.`;
  if (text(answer.systemMessage)) notice(String(answer.systemMessage));

  const heeds = HEEDS_OBJECTION.includes(event);
  const objects = result.code === 2 || answer.decision === 'block' || answer.permissionDecision === 'deny';
  const failure = result.code !== 0 && !(objects && heeds) ? reportFailure(hook, result, notice) : undefined;
  const stopReason = answer.continue === false ? because(text(answer.stopReason)) : undefined;
  const otherObjection = (BLOCKS.includes(event) && stopReason) || (hook.blocksOnFailure ? failure : undefined);
  const plain = !isAnswer && result.code === 0 && OUTPUT_IS_CONTEXT.includes(event) ? stdout : undefined;
  return {
    objection: heeds ? (objects ? because(reason) : otherObjection) : undefined,
    context: text(answer.additionalContext) ?? plain,
    question: ['ask', 'defer'].includes(String(answer.permissionDecision)) ? because(reason) : undefined,
    stopReason,
    updatedInput: isObject(answer.updatedInput) ? answer.updatedInput : undefined,
  };
}

function reportFailure({ event, command, timeoutSecs }: Hook, result: ShellResult, notice: Notice): string {
  const firstLine = (text: string): string => text.trim().split('\n', 1)[0]?.slice(0, 200) ?? '';
  const ending = result.code === undefined ? 'failed' : `exited with ${result.code}`;
  const what = `The ${event} hook \`${firstLine(command)}\` ${result.timedOut ? `was stopped after ${timeoutSecs} s` : ending}`;
  const report = result.stderr.trim() ? `${what}: ${firstLine(result.stderr)}` : `${what}.`;
  notice(report);
  logError(what, `${result.stdout}${result.stderr}`);
  return report;
}
