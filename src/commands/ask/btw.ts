import { wordsArg } from '../../cli/command.ts';
import { promptFlags, readPrompt } from '../../cli/prompt-input.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { turnFlags } from '../../cli/turn-flags.ts';
import { askAside } from '../../engine/turns.ts';

export default class Btw extends TurnCommand<typeof Btw> {
  static override summary = 'Ask a side question about the conversation; nothing is recorded';
  static override traits = { aside: true };
  static override description = 'It works while a turn is running on the branch, and sees the steps finished so far.';
  static override examples = ['plank btw "why did you change the parser?"'];
  static override args = { question: wordsArg('The question') };
  static override flags = { ...promptFlags, ...turnFlags };

  async run(): Promise<void> {
    await this.runTurn({ kind: 'chat', mode: 'chat', prompt: await readPrompt(this), aside: true }, askAside);
  }
}
