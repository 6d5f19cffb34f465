import { logError } from '../../config/logs.ts';
import type { Notice } from '../../config/user-file.ts';
import { describeError } from '../../errors.ts';
import type { Hook, HookEvent } from './load.ts';
import { matches, type Subject } from './matcher.ts';
import { hostShell, type Shell, type ShellRequest, type ShellResult } from './shell.ts';

export interface HookScope {
  root: string;
  hooks: readonly Hook[];
  notice: Notice;
  signal?: AbortSignal;
}

type Fields = Record<string, unknown>;

export interface Occasion {
  event: HookEvent;
  /** What the hook reads, beside `hook_event_name` and `cwd`. A function is told where the hook finds the project. */
  fields?: Fields | ((root: string) => Fields);
  /** Without one, matchers do not count. */
  subject?: Subject;
  /** The machine's own, unless given. */
  shell?: Shell;
}

export interface HookOutcome {
  /** What the hooks that exited 2 said, if any did and that means something for the event. */
  objection?: string;
  /** The standard output of those that succeeded. */
  output: string;
}

const BLOCKS: readonly HookEvent[] = ['PreToolUse', 'PreApply'];
const HEEDS_EXIT_2: readonly HookEvent[] = [...BLOCKS, 'PostToolUse', 'PostToolUseFailure', 'Stop'];

/** Runs the hooks for an occasion, in order, until one blocks it. Any other failure is shown to the user only. */
export async function runHooks(scope: HookScope, { event, fields, subject, shell }: Occasion): Promise<HookOutcome> {
  const { root, signal } = scope;
  const brief: ShellRequest['brief'] = (cwd) => ({
    input: `${JSON.stringify({ hook_event_name: event, cwd, ...(typeof fields === 'function' ? fields(cwd) : fields) })}\n`,
    env: { PLANK_PROJECT_DIR: cwd, CLAUDE_PROJECT_DIR: cwd },
  });
  const objections: string[] = [];
  const outputs: string[] = [];
  for (const hook of scope.hooks) {
    if (hook.event !== event || (subject && !matches(hook.matcher, subject))) continue;
    const result = await (shell ?? hostShell(root))({ ...hook, brief, signal }).catch((error): ShellResult => {
      signal?.throwIfAborted();
      return { timedOut: false, stdout: '', stderr: describeError(error) };
    });
    if (result.code === 0) outputs.push(result.stdout.trim());
    else if (result.code !== 2 || !HEEDS_EXIT_2.includes(event)) reportFailure(hook, result, scope.notice);
    else {
      objections.push(result.stderr.trim() || `${hook.command} gave no reason.`);
      if (BLOCKS.includes(event)) break;
    }
  }
  return { objection: objections.join('\n') || undefined, output: outputs.filter(Boolean).join('\n') };
}

function reportFailure({ event, command, timeoutSecs }: Hook, result: ShellResult, notice: Notice): void {
  const firstLine = (text: string): string => text.trim().split('\n', 1)[0]?.slice(0, 200) ?? '';
  const ending = result.code === undefined ? 'failed' : `exited with ${result.code}`;
  const what = `The ${event} hook \`${firstLine(command)}\` ${result.timedOut ? `was stopped after ${timeoutSecs} s` : ending}`;
  notice(result.stderr.trim() ? `${what}: ${firstLine(result.stderr)}` : `${what}.`);
  logError(what, `${result.stdout}${result.stderr}`);
}
