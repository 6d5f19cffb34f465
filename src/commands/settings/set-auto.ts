import { ConfigCommand } from '../../cli/config-command.ts';

export default class SetAuto extends ConfigCommand<typeof SetAuto> {
  static override summary = 'Choose how much the plan does without asking';
  static override traits = { startsWork: true };
  static override description =
    'Each level adds to the one before. none only proposes edits, one step at a time; basic makes them pending and ' +
    'continues; plus refreshes context and may run commands; semi, the default, reads files and runs sandboxed ' +
    'commands without asking; full applies and debugs by itself. Put default before the level to set it for new ' +
    'plans instead.';
  static override usage = 'set-auto [default] none|basic|plus|semi|full';
  static override examples = ['plank set-auto full', 'plank set-auto default plus'];
  static override strict = false;

  async run(): Promise<void> {
    const { forNewPlans, operands } = this.operands(1);
    await this.configure(forNewPlans, 'auto-mode', operands[0]);
  }
}
