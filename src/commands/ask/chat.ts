import { switchFlag, wordsArg } from '../../cli/command.ts';
import { promptFlags, readPrompt } from '../../cli/prompt-input.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { newPlanFlag, turnFlags } from '../../cli/turn-flags.ts';
import { runAlone } from '../../engine/turns.ts';

export default class Chat extends TurnCommand<typeof Chat> {
  static override summary = 'Ask a question; the model can read files but not change them';
  static override traits = { startsWork: true };
  static override description =
    'Give the prompt as an argument, with --file, or through a pipe. Without one, your editor opens.';
  static override examples = [
    'plank chat "where are prices rounded?"',
    'git diff | plank chat --no-save "review this"',
  ];
  static override args = { prompt: wordsArg('The question') };
  static override flags = {
    ...promptFlags,
    ...newPlanFlag,
    'no-save': switchFlag('Use no plan, and record nothing', { exclusive: ['new', 'plan', 'branch'] }),
    ...turnFlags,
  };

  async run(): Promise<void> {
    const prompt = await readPrompt(this);
    const purpose = { kind: 'chat', mode: 'chat', prompt, fresh: this.flags.new } as const;
    await (this.flags['no-save'] ? this.runTurn(purpose, runAlone) : this.runTurnOrJob(purpose));
  }
}
