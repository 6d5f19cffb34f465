import { requiredArg } from '../../cli/command.ts';
import { ConfigCommand } from '../../cli/config-command.ts';

export default class SetDefaultAuto extends ConfigCommand<typeof SetDefaultAuto> {
  static override summary = 'Choose how much new plans do without asking';
  static override description = 'The same as plank set-auto default. It applies to all your projects.';
  static override examples = ['plank set-default-auto plus'];
  static override args = { level: requiredArg('none, basic, plus, semi or full') };

  async run(): Promise<void> {
    await this.configure(true, 'auto-mode', this.args.level);
  }
}
