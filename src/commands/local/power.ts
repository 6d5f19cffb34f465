import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { requireValue } from '../../config/keys.ts';
import { SETTING_KEYS } from '../../config/setting-keys.ts';
import { PlankError } from '../../errors.ts';
import { engineStatus, setPower } from '../../models/local/resident/client.ts';
import { typed } from '../../ui/terms.ts';

export default class Power extends PlankCommand<typeof Power> {
  static override summary = 'Show or limit how much of the time a local model computes';
  static override description = 'It takes effect at once, even during a reply, and lasts until the engine stops.';
  static override args = { percent: optionalArg('From 1 to 100') };
  static override examples = ['plank power 40'];

  async run(): Promise<void> {
    const given = this.args.percent?.replace(/%$/, '');
    const percent =
      given === undefined ? undefined : Number(requireValue('The power', SETTING_KEYS['engine.power'], given));
    const status = await (percent === undefined ? engineStatus() : setPower(percent));
    if (!status && percent !== undefined) {
      throw new PlankError('failed', 'The engine is not running.', {
        next: `Pass --power ${percent} to a command, or run ${typed('config')} engine.power ${percent} --user.`,
      });
    }
    this.report({ running: Boolean(status), power: status?.power ?? null }, () =>
      status ? `The engine computes up to ${status.power}% of the time.` : 'The engine is not running.',
    );
  }
}
