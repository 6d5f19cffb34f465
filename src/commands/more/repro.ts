import { jsonFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { modelFlags, modelOptions } from '../../cli/model-flags.ts';
import { plankVersion } from '../../config/paths.ts';
import { loadSettings } from '../../config/settings.ts';
import { writeRepro } from '../../engine/maintenance.ts';
import { prompted } from '../../engine/turns.ts';
import { safeLine } from '../../ui/text.ts';

export default class Repro extends PlankCommand<typeof Repro> {
  static override summary = 'Save the next request and all settings, for a bug report';
  static override description =
    'The file goes into ~/.plank/repro/. It holds no keys, but it does hold your code and prompts. The model is not ' +
    'asked, no hook runs, and nothing is recorded.';
  static override examples = ['plank repro', 'plank repro "Fix the rounding in src/cart.js"'];
  static override args = { prompt: wordsArg('The prompt that you would give next') };
  static override flags = {
    chat: switchFlag('Treat the prompt as one for chat, not for tell'),
    ...jsonFlag,
    ...modelFlags,
  };

  async run(): Promise<void> {
    const settings = loadSettings(this.root, this.user.notice);
    const text = this.words.join(' ').trim();
    const purpose = prompted(this.flags.chat ? 'chat' : 'tell', { prompt: text ? { text } : undefined, dryRun: true });
    const request = { ...purpose, model: modelOptions(this.flags, settings) };
    const path = await writeRepro(await this.project(), request, { settings, version: plankVersion() });
    this.report({ path }, () => safeLine(path));
  }
}
