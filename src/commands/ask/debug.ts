import { optionalArg, printJson } from '../../cli/command.ts';
import { commandArg, inSandbox, requireCommand } from '../../cli/sandbox-flags.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { workFlags } from '../../cli/turn-flags.ts';
import { unrecorded } from '../../engine/project.ts';
import { debugging } from '../../engine/turns.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { safe } from '../../ui/text.ts';

const { check: _, ...flags } = workFlags;

export default class Debug extends TurnCommand<typeof Debug> {
  static override summary = 'Have the model fix a failing command until it passes';
  static override traits = { startsWork: true };
  static override description =
    "The command runs in the sandbox, at the project's root or in --check-dir. If it still fails after the last " +
    'try, the exit code is 4 and the work stays pending. If it passes at once, no model runs and nothing is ' +
    'applied.';
  static override usage = 'debug [tries] [flags] -- <command>';
  static override examples = ['plank debug -- npm test', "plank debug 3 --apply -- 'make && ./app --self-test'"];
  static override strict = false;
  static override args = {
    tries: optionalArg('How many times the model may try. Default: auto-debug-tries'),
    command: optionalArg(commandArg.description ?? ''),
  };
  static override flags = flags;

  async run(): Promise<void> {
    const { tries, command } = this.readWords();
    const { json } = this.flags;
    const onOutput = (text: string): void => {
      if (json) printJson({ type: 'output', text });
      else process.stderr.write(safe(text));
    };
    const options = { checkDir: this.flags['check-dir'], onOutput };
    const project = await this.project();
    const purpose = await inSandbox(this.flags, (sandbox) => debugging(project, command, { ...sandbox, ...options }));
    if (purpose) return void (await this.runTurn({ ...purpose, tries }));
    const finished = { ...unrecorded({ status: 'done', exitCode: 0 }), check: { command, passed: true, tries: 1 } };
    this.report(finished, () => 'The command already passes.');
  }

  private readWords(): { tries?: number; command: string } {
    const dashes = this.argv.indexOf('--');
    const leading =
      dashes < 0 ? Number(/^\d+$/.test(this.words[0] ?? '')) : this.words.length - (this.argv.length - dashes - 1);
    const tries = leading > 0 ? this.words.slice(0, leading).join(' ') : undefined;
    if (tries !== undefined && !/^[1-9]\d*$/.test(tries)) {
      const next = `Try ${typed('debug')} 3 -- npm test.`;
      throw new PlankError('usage', `The number of tries must be 1 or more, not ${tries}.`, { next });
    }
    const command = requireCommand(this.words.slice(leading), 'debug', '3 -- npm test');
    return { tries: tries === undefined ? undefined : Number(tries), command };
  }
}
