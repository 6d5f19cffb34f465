import { jsonFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { remember } from '../../engine/settings.ts';
import { safeLine } from '../../ui/text.ts';

export default class Remember extends PlankCommand<typeof Remember> {
  static override summary = 'Add a line to the memory that the model reads in every plan';
  static override description = "It goes into the project's .plank/MEMORY.md, which you can edit and commit.";
  static override examples = ['plank remember "Use pnpm, never npm"', 'plank remember --user "Answer in French"'];
  static override args = { text: wordsArg('What to remember', { required: true }) };
  static override flags = {
    user: switchFlag('Remember it for all your projects, in ~/.plank/MEMORY.md'),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const path = remember(this.root, this.flags.user ? 'user' : 'project', this.words.join(' '));
    this.report({ path }, () => `Remembered in ${safeLine(path)}.`);
  }
}
