import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { PlankError } from '../../errors.ts';
import { engineStatus, setPower } from '../../models/local/resident/client.ts';
import { typed } from '../../ui/terms.ts';

export default class Power extends PlankCommand<typeof Power> {
  static override summary = 'Show or cap the share of the time that the running local model computes';
  static override description =
    'It takes effect at once, also on a reply that is being written, and lasts until the engine leaves.';
  static override args = { percent: optionalArg('From 1 to 100') };
  static override examples = ['plank power 40'];

  async run(): Promise<void> {
    const percent = this.args.percent === undefined ? undefined : percentOf(this.args.percent);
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

function percentOf(given: string): number {
  if (/^(100|[1-9]\d?)%?$/.test(given)) return Number.parseInt(given, 10);
  throw new PlankError('usage', `The power is a whole number from 1 to 100, not "${given}".`);
}
