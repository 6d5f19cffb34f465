import { PlankCommand, switchFlag, textFlag } from '../../cli/command.ts';
import { commandArg, inSandbox, sandboxFlags } from '../../cli/sandbox-flags.ts';
import { runProgram } from '../../engine/shell.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { linesOf, painter, plural } from '../../ui/text.ts';
import { renderEdited } from '../../ui/turn-report.ts';

export default class Run extends PlankCommand<typeof Run> {
  static override summary = 'Run another agent, or any program, and keep what it writes pending';
  static override traits = { startsWork: true, notInRepl: true };
  static override description =
    "The program gets your terminal, and sees the pending changes at the project's usual path. Plank exits with its " +
    'exit code. A turn is recorded whenever the files stop changing. Claude Code, codex, Gemini CLI, aider, ' +
    'opencode and pi also get their provider, key and login, once you have agreed.';
  static override usage = 'run [flags] -- <program> [args]';
  static override examples = [
    'plank run -- claude',
    'plank run -- aider src/cart.js',
    'plank run --agent codex -- ./my-codex-wrapper',
  ];
  static override args = { program: commandArg };
  static override flags = {
    agent: textFlag("Give the program this agent's hosts, keys and login", '<name>'),
    clean: switchFlag('First delete what the agent wrote to its home directory in this project'),
    ...sandboxFlags,
  };

  async run(): Promise<void> {
    const { words, flags } = this;
    if (!words[0]?.trim())
      throw new PlankError('usage', 'There is no program to run.', { next: `Try ${typed('run')} -- codex.` });
    const project = await this.project();
    const { agent, clean } = flags;
    const ran = await inSandbox(flags, (sandbox) => runProgram(project, words, { ...sandbox, agent, clean }));
    const { exitCode, turns, edited, scratch, pending } = ran;
    const unchanged = scratch.length > 0 ? 'No other files were changed.' : 'No files were changed.';
    const lines = linesOf([
      edited.length > 0 ? renderEdited(edited, painter(process.stderr)) : unchanged,
      turns.length > 1 && `Recorded as ${turns.length} turns. ${typed('log')} has their ids, for ${typed('rewind')}.`,
      pending > 0 && `${plural(pending, 'file')} pending. Next: ${typed('diff')}, ${typed('apply')}`,
    ]);
    process.stderr.write(`${lines.join('\n')}\n`);
    process.exitCode = exitCode;
  }
}
