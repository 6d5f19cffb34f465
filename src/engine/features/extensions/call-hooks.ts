import { join } from 'node:path';
import type { JsonObject } from '../../../config/jsonc.ts';
import { claudeHome, plankHome } from '../../../config/paths.ts';
import { word } from '../../../errors.ts';
import { changedFields, claudeName, withClaudeFields } from '../../../extensions/hooks/claude-code.ts';
import type { Hook } from '../../../extensions/hooks/load.ts';
import type { Subject } from '../../../extensions/hooks/matcher.ts';
import { type HookScope, runHooks } from '../../../extensions/hooks/run.ts';
import type { Shell } from '../../../extensions/hooks/shell.ts';
import { withinProject } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { subjectOf as callSubject } from '../../agent/tools/call.ts';
import type { Input, ToolContext, ToolResult } from '../../agent/tools/tool.ts';
import { innerCall } from './mcp-part.ts';

export interface HookedCall {
  id?: string;
  name: string;
  /** A hook may change it. */
  input: Input;
  context: ToolContext;
  /** Whether what the hooks that follow the call write becomes pending. */
  keep: boolean;
}

/** Performs a call between its hooks, unless one blocks it. */
export async function withCallHooks(
  scope: HookScope,
  call: HookedCall,
  perform: () => Promise<ToolResult>,
): Promise<ToolResult> {
  if (!scope.hooks.some(({ event }) => event.includes('ToolUse'))) return perform();
  const { name, input } = innerCall(call.name, call.input);
  const { workspace, place, stop } = call.context;
  let subject = await subjectOf(name, input, workspace);
  const shown = (root: string) => {
    const [path] = typeof input.path === 'string' ? (subject.paths ?? []) : [];
    const filePath = path === undefined ? input.path : join(root, path);
    return { ...withClaudeFields(name, input), ...(filePath !== undefined && { file_path: filePath }) };
  };
  const fields = (root: string, hook: Hook) => ({
    tool_name: hook.isClaudes ? claudeName(name) : name,
    tool_input: shown(root),
    tool_use_id: call.id,
  });

  const before = await runHooks(scope, { event: 'PreToolUse', fields, subject });
  if (before.stopReason) stop?.(`A hook stopped the turn: ${before.stopReason}`, 'unfinished');
  if (before.objection) return { content: `Tool error: a hook blocked this call: ${before.objection}`, failed: true };
  if (before.updatedInput) {
    Object.assign(input, changedFields(name, shown(scope.root), before.updatedInput));
    if (name !== call.name) call.input.arguments = input;
    subject = await subjectOf(name, input, workspace);
  }
  if (
    before.question &&
    !(await place.user.confirm(`A hook asks: ${before.question} Allow ${name} ${callSubject(input)}?`))
  ) {
    return { content: `Tool error: the user did not allow this call: ${before.question}`, failed: true };
  }
  const result = await perform();

  const written = new Set<string>();
  const { content, failed } = result;
  const { objection, context, stopReason } = await runHooks(scope, {
    event: failed ? 'PostToolUseFailure' : 'PostToolUse',
    fields: (root, hook) => ({
      ...fields(root, hook),
      tool_response: hook.isClaudes ? { success: !failed, stdout: content, filePath: shown(root).file_path } : content,
      ...(failed && { error: content }),
    }),
    subject,
    shell: workspaceShell(call, written),
  });
  if (stopReason) stop?.(`A hook stopped the turn: ${stopReason}`, 'unfinished');
  const changed = written.size > 0 && `A hook then changed ${[...written].join(', ')}.`;
  const said = [before.context, objection, context].map((text) => text && `A hook says: ${text}`);
  return { ...result, content: [content, changed, ...said].filter(Boolean).join('\n\n') };
}

/** Paths are tried with links followed too, so that another spelling does not get past a matcher. */
export async function subjectOf(name: string, input: Input, workspace: Workspace): Promise<Subject> {
  const given = [input.path, input.from, input.to].filter((path) => typeof path === 'string');
  const resolved = await Promise.all(given.map((path) => workspace.resolve(path).catch(() => undefined)));
  const paths = [...given.map((path) => withinProject(workspace.root, path)), ...resolved].filter(
    (path) => path !== undefined,
  );
  // The slash lets `remove(*/generated/*)` take the directory itself.
  const inside = paths.filter((path) => workspace.kind(path) === 'directory').map((path) => `${path}/`);
  const commandIn = ({ command }: JsonObject) => (typeof command === 'string' ? command : undefined);
  const claude = { name: claudeName(name), command: commandIn(withClaudeFields(name, input)) };
  return { name, paths: [...paths, ...inside], command: commandIn(input), claude };
}

/** Runs hooks in the sandbox, and adds the paths that they made pending to `written`. */
export function workspaceShell(
  { context: { shell, workspace }, keep }: Pick<HookedCall, 'context' | 'keep'>,
  written: Set<string>,
): Shell {
  return async ({ command, brief, timeoutSecs, signal }) => {
    const result = await shell.runApart(workspace, command, {
      keep,
      brief,
      services: undefined,
      readable: [join(plankHome(), 'hooks'), join(claudeHome(), 'hooks')],
      signal,
      timeoutMs: timeoutSecs * 1000,
    });
    signal?.throwIfAborted();
    if (result.kept) for (const { path } of result.written) written.add(path);
    const stderr = [result.stderr.trim(), ...result.notes.map((note) => word(note))].filter(Boolean).join('\n');
    return { code: result.exitCode, timedOut: result.ending === 'timeout', stdout: result.stdout, stderr };
  };
}
