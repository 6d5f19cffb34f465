import { jsonFlag, PlankCommand, textFlag } from '../../cli/command.ts';
import { commandArg, inSandbox, requireCommand, sandboxFlags } from '../../cli/sandbox-flags.ts';
import { inspectTurn } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { bisect, lastLines, type Trial } from '../../engine/shell.ts';
import { renderTurnHeading } from '../../ui/conversation.ts';
import { safe, safeLine } from '../../ui/text.ts';

export default class Bisect extends PlankCommand<typeof Bisect> {
  static override summary = 'Find the first turn at which a command fails';
  static override description =
    "The command runs in the sandbox on each turn's workspace; nothing moves and nothing is written. Exit code 125 " +
    'skips a turn.';
  static override usage = 'bisect [flags] -- <command>';
  static override examples = ['plank bisect -- npm test', 'plank bisect --good 2 -- node --test test/cart.test.js'];
  static override args = { command: commandArg };
  static override flags = {
    good: textFlag('A turn at which the command passes. Default: the start of the plan', '<turn>'),
    ...sandboxFlags,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const command = requireCommand(this.words, 'bisect');
    const place = await this.place();
    const onTrial = ({ turn, verdict, summary }: Trial): void =>
      void process.stderr.write(`${verdict.padEnd(7)} ${shortId(turn)} ${safeLine(summary)}\n`);
    const { culprit, skipped, trials } = await inSandbox(this.flags, (sandbox) =>
      bisect(place, command, { ...sandbox, good: this.flags.good, cwd: this.cwd, onTrial }),
    );

    const { turn, prompt } = await inspectTurn(place, culprit.turn);
    const { exitCode, output, failedSetup } = culprit.result ?? {};
    const tried = trials.map(({ turn, verdict }) => ({ turn, verdict }));
    const ids = skipped.map(shortId).join(', ');
    this.report({ turn: turn.id, prompt, exitCode, output, failedSetup, skipped, tried }, () => [
      'The first turn that fails:',
      renderTurnHeading(turn, prompt, this.paint),
      lastLines(culprit) !== '' && ['', safe(lastLines(culprit))],
      skipped.length > 0 && ['', `These skipped turns just before it could also be the cause: ${ids}`],
    ]);
  }
}
