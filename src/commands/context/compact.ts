import { wordsArg } from '../../cli/command.ts';
import { modelFlags } from '../../cli/model-flags.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { turnFlags } from '../../cli/turn-flags.ts';

export default class Compact extends TurnCommand<typeof Compact> {
  static override summary = 'Replace the older conversation with a summary';
  static override description =
    'Your own words, the instructions, the task list, the loaded context and the recent steps stay. Plank also does ' +
    'this by itself when the window is nearly full. Rewinding past it restores the whole conversation.';
  static override examples = ['plank compact', 'plank compact "the names of the failing tests"'];
  static override args = { keep: wordsArg('What the summary must keep') };
  static override flags = { json: turnFlags.json, ...modelFlags };

  async run(): Promise<void> {
    await this.place();
    const keep = this.words.join(' ').trim() || undefined;
    await this.runTurn({ kind: 'compact', mode: 'chat', summary: 'Compact the conversation', keep });
  }
}
