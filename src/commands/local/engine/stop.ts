import { PlankCommand } from '../../../cli/command.ts';
import { stopEngine } from '../../../models/local/resident/client.ts';
import { safeLine } from '../../../ui/text.ts';

export default class EngineStop extends PlankCommand<typeof EngineStop> {
  static override summary = 'Stop the resident engine, and free its memory';
  static override description = 'Any reply in progress fails. Its state is saved, so the next prompt starts quickly.';

  async run(): Promise<void> {
    const status = await stopEngine();
    this.report({ stopped: Boolean(status) }, () =>
      status ? `Stopped the engine, and unloaded ${safeLine(status.model)}.` : 'The engine is not running.',
    );
  }
}
