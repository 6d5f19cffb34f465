import { userHome } from '../../../config/environment.ts';
import { LIMITS, tooLarge } from '../../../config/limits.ts';
import { describeError, either, hint, operation, option, PlankError } from '../../../errors.ts';
import { noticeEvent } from '../../../models/types.ts';
import type { RunOptions, RunResult } from '../../../sandbox/options.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { DOCUMENT_CHARACTERS, describeEffects, describeEnding, forModel, keepOutput } from '../shell/report.ts';
import { filterOutput } from '../shell/secrets.ts';
import { sparingUnseen } from '../shell/unseen.ts';
import { keepingEditRules } from './permissions.ts';
import { refusePlaceholders } from './placeholders.ts';
import { type Input, type Tool, type ToolContext, type ToolResult, toolSpec } from './tool.ts';

const DEFAULT_TIMEOUT_SECS = 120;
const MAX_TIMEOUT_SECS = 3600;
/** How long a background command is watched, so that one that fails at once is seen to. */
const START_SECS = 0.5;
/** Linux passes no longer argument to a program. */
const MAX_COMMAND_BYTES = 100_000;

export const bash: Tool = {
  spec: toolSpec(
    'bash',
    "Run a command at the project's root. It sees pending edits, and its writes become pending. \
Commits on the current git branch stay pending, as files do. Background processes, /tmp, stashes and other branches last for this turn; cd and variables do not. Each network host needs the user's permission.",
    { command: 'string' },
    { timeout_sec: 'integer', background: 'boolean' },
  ),
  effect: 'runs',
  canDropWrites: true,
  run: (input, context) =>
    context.dropsWrites ? runBash(input, context).catch(withoutStopping) : runBash(input, context),
};

export const processTool: Tool = {
  spec: toolSpec(
    'process',
    "Get a background process's new output, or stop it.",
    { id: 'integer' },
    { stop: 'boolean' },
  ),
  effect: 'runs',
  canDropWrites: true,
  async run({ id, stop }, context) {
    const shell = await context.shell.open(context.workspace.root, context.dropsWrites);
    const result = await guarded(context, () => shell.visit(context.workspace, Number(id), stop === true));
    const state =
      result.ending === 'running' ? 'is still running' : stop ? 'is stopped' : `has ended with ${result.exitCode}`;
    return report(context, '', result, '', [`Process ${id} ${state}.`]);
  },
};

async function runBash(input: Input, context: ToolContext): Promise<ToolResult> {
  const { workspace, signal, emit } = context;
  const [command, asked, background] = [String(input.command), Number(input.timeout_sec), input.background === true];
  const timeoutSecs = asked > 0 ? Math.min(asked, MAX_TIMEOUT_SECS) : DEFAULT_TIMEOUT_SECS;
  checkCommand(command);
  refusePlaceholders(workspace.root, command);
  await permit(`Run \`${command}\`?`, context);
  const shell = await context.shell.open(workspace.root, context.dropsWrites);
  const options: RunOptions = {
    mergeOutput: true,
    background,
    timeoutMs: (background ? START_SECS : timeoutSecs) * 1000,
    signal,
    heldCharacters: DOCUMENT_CHARACTERS,
    onOutput: (text) => emit({ type: 'output', text: filterFor(workspace.root).redact(text) }),
  };
  const result = await guarded(context, () => shell.run(workspace, command, options));
  signal.throwIfAborted();
  const advice =
    result.ending === 'timeout' ? ' Pass a longer timeout_sec if it needs more, or background for a server.' : '';
  const failure =
    result.exitCode === 0 ? '' : `Tool error: the command ${describeEnding(result, timeoutSecs)}.${advice}\n`;
  const remarks = result.process ? [`Running in the background as process ${result.process}.`] : [];
  return report(context, command, result, failure, remarks);
}

/** The bytes of a file outside the workspace, or the names in such a directory, exactly as a command would find them. */
export async function readAsShell(context: ToolContext, path: string): Promise<Buffer> {
  const { workspace, signal, config } = context;
  const shell = config['can-exec'] ? await context.shell.open(workspace.root, context.dropsWrites) : undefined;
  if (!shell || !(await shell.isConfined())) throw new PlankError('failed', `read path escapes workspace: ${path}`);
  await permit(`Read ${path}, which is outside the project?`, context).catch(withoutStopping);
  const script = `if [ -d "$1" ]; then ls -Ap -- "$1"; elif [ -f "$1" ]; then head -c ${LIMITS.readBytes + 1} -- "$1"; else echo "Cannot find '$1'" >&2; exit 1; fi`;
  const chunks: Buffer[] = [];
  const options = { signal, timeoutMs: DEFAULT_TIMEOUT_SECS * 1000, onBytes: (bytes: Buffer) => chunks.push(bytes) };
  const { exitCode, notes } = await shell.run(
    workspace,
    ['/bin/sh', '-c', script, 'sh', path.replace(/^~(?=\/)/, userHome)],
    options,
  );
  signal.throwIfAborted();
  for (const text of notes) context.emit(noticeEvent(text));
  if (exitCode !== 0) throw new PlankError('failed', [`${path} does not exist, or is hidden from you.`, ...notes]);
  const bytes = Buffer.concat(chunks);
  if (bytes.length > LIMITS.readBytes) throw tooLarge(path, LIMITS.readBytes);
  return bytes;
}

/** Takes back the changes that a command may not make. */
function guarded(context: ToolContext, run: () => Promise<RunResult>): Promise<RunResult> {
  return keepingEditRules(context, () => sparingUnseen(context, run));
}

async function report(
  context: ToolContext,
  command: string,
  ran: RunResult,
  failure: string,
  remarks: string[],
): Promise<ToolResult> {
  const result = { ...ran, output: filterOutput(context.workspace.root, context.hidden, command, ran.output) };
  for (const text of result.notes) context.emit(noticeEvent(text));
  const effects = describeEffects(context.dropsWrites ? { ...result, scratch: [] } : result);
  const limit = context.resultBytes - failure.length;
  const body = forModel(result.output, [...remarks, ...effects], limit, await keepOutput(context, result, limit));
  return { content: `${failure}${body}`.trimEnd() || '[No output.]', failed: failure !== '' };
}

/** Where the model can do without, consent that nobody can give is only a refusal, and does not end the turn. */
function withoutStopping(error: unknown): never {
  if (!(error instanceof PlankError) || error.kind !== 'needs-answer') throw error;
  throw new PlankError('failed', `That is not allowed here, so go on without it. ${describeError(error)}`);
}

function checkCommand(command: string): void {
  if (command.trim() === '') throw new PlankError('failed', 'The command is empty.');
  if (command.includes('\0')) throw new PlankError('failed', 'A command cannot hold a NUL character.');
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new PlankError('failed', 'The command is too long.', { next: 'Write it to a file, and run that.' });
  }
}

async function permit(question: string, { config, place }: ToolContext): Promise<void> {
  if (!config['can-exec']) {
    throw new PlankError('failed', 'This plan does not let you run commands.', {
      next: hint`The user can allow them with ${operation('config')} can-exec true.`,
    });
  }
  const next = either(hint`Pass ${option('yes')} to agree`, hint`run ${operation('config')} auto-exec true`);
  if (!config['auto-exec'] && !(await place.user.confirm(question, next))) {
    throw new PlankError('failed', 'The user declined to run this command.');
  }
}
