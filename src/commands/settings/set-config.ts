import { jsonFlag, switchFlag } from '../../cli/command.ts';
import { ConfigCommand } from '../../cli/config-command.ts';

export default class SetConfig extends ConfigCommand<typeof SetConfig> {
  static override summary = 'Set a plan key (the same as plank config)';
  static override traits = { startsWork: true };
  static override description =
    'Put default before the key to set it for new plans instead. plank config lists the keys.';
  static override usage = 'set-config [default] KEY VALUE';
  static override examples = [
    'plank set-config check "npm test"',
    'plank set-config default auto-commit true',
    'plank set-config --unset check',
  ];
  static override strict = false;
  static override flags = { unset: switchFlag('Return the key to its default'), ...jsonFlag };

  async run(): Promise<void> {
    const { forNewPlans, operands } = this.operands(this.flags.unset ? 1 : 2);
    await this.configure(forNewPlans, operands[0] ?? '', operands[1]);
  }
}
