import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { StringDecoder } from 'node:string_decoder';
import type { Project } from '../../engine/project.ts';
import { plainText, recordShellOutput } from '../../engine/shell.ts';
import { errorCode, PlankError } from '../../errors.ts';
import { HeldText } from '../../sandbox/process/output.ts';
import { safe } from '../text.ts';
import type { Repl } from './state.ts';

/** How many characters of the output's start, and of its end, the model is given. */
const KEPT = { start: 2000, end: 6000 };

/** Runs `!command` or `!!command` in the user's own shell, unconfined and on the project itself. */
export async function runShell({ screen, options, paint }: Repl, line: string): Promise<void> {
  const records = !line.startsWith('!!');
  const command = line.slice(records ? 1 : 2).trim();
  if (!command) throw new PlankError('usage', 'There is no command after the !.');
  const project = await options.project();
  const { cwd } = project;
  const { exitCode, output } = await screen.lend(async () =>
    records
      ? runRecorded(command, project)
      : { output: '', exitCode: await exitOf(spawn(userShell(), ['-c', command], { cwd, stdio: 'inherit' })) },
  );
  if (output) screen.note(output.split('\n').map((text) => ({ text })));
  if (exitCode !== 0) screen.print([{ text: paint('red', `Exit ${exitCode}`) }]);
  if (records) await recordShellOutput(project, { command, output, exitCode });
}

function userShell(): string {
  return process.env.SHELL || '/bin/sh';
}

/** `script` gives the command a terminal whose output can be read. Without that program, it gets pipes. */
async function runRecorded(command: string, { cwd, store }: Project): Promise<{ exitCode: number; output: string }> {
  const decoder = new StringDecoder();
  const held = new HeldText(KEPT.start, KEPT.end);

  function copy(bytes: Buffer): void {
    process.stdout.write(bytes);
    held.add(decoder.write(bytes));
  }

  function run(program: string, args: string[]): Promise<number> {
    const env = { ...process.env, SHELL: userShell(), PLANK_SESSION: store.session };
    const child = spawn(program, args, { cwd, env, stdio: ['inherit', 'pipe', 'pipe'] });
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', copy);
    return exitOf(child);
  }

  const args =
    process.platform === 'linux' ? ['-qec', command, '/dev/null'] : ['-q', '/dev/null', userShell(), '-c', command];
  const exitCode = await run('script', args).catch((error: unknown) => {
    if (errorCode(error) !== 'ENOENT') throw error;
    return run(userShell(), ['-c', command]);
  });
  return { exitCode, output: safe(plainText(String(held).toWellFormed())) };
}

async function exitOf(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}
