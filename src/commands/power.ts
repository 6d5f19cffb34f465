import { Args } from '@oclif/core';
import { PlankCommand } from '../cli/command.ts';
import { jsonFlag } from '../cli/flags.ts';
import { PlankError } from '../errors.ts';
import { engineStatus, setPower } from '../models/local/resident/control.ts';

export default class Power extends PlankCommand<typeof Power> {
  static override summary = 'Show or cap the share of the time that the running local model computes';
  static override description =
    'It takes effect at once, also on a reply that is being written, and lasts until the engine leaves.';
  static override args = {
    percent: Args.integer({ description: 'From 1 to 100', min: 1, max: 100, ignoreStdin: true }),
  };
  static override flags = jsonFlag;
  static override examples = ['<%= config.bin %> power 40'];

  async run(): Promise<void> {
    const { percent } = this.args;
    const status = await (percent === undefined ? engineStatus() : setPower(percent));
    if (!status && percent !== undefined) {
      throw new PlankError('failed', 'The engine is not running.', {
        next: `Pass --power ${percent} to a command, or run plank config engine.power ${percent} --user.`,
      });
    }
    this.report({ running: Boolean(status), power: status?.power ?? null }, () =>
      status ? `The engine computes up to ${status.power}% of the time.` : 'The engine is not running.',
    );
  }
}
