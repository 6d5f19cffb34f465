import { jsonFlag, switchFlag } from '../../cli/command.ts';
import { ConfigCommand } from '../../cli/config-command.ts';

export default class SetConfig extends ConfigCommand<typeof SetConfig> {
  static override summary = "Set one key of the plan's configuration";
  static override traits = { startsWork: true };
  static override description = 'With the word default, it is set for new plans instead. plank config lists the keys.';
  static override usage = 'set-config [default] KEY VALUE';
  static override examples = [
    'plank set-config check "npm test"',
    'plank set-config default auto-commit true',
    'plank set-config --unset check',
  ];
  static override strict = false;
  static override flags = { unset: switchFlag('Give the key its default again'), ...jsonFlag };

  async run(): Promise<void> {
    const { forNewPlans, operands } = this.operands(this.flags.unset ? 1 : 2);
    await this.configure(forNewPlans, operands[0] ?? '', operands[1]);
  }
}
