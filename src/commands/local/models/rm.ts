import { PlankCommand, requiredArg } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { sourceOf } from '../../../models/local/weights/address.ts';
import { removeModel } from '../../../models/local/weights/library.ts';

export default class ModelsRm extends PlankCommand<typeof ModelsRm> {
  static override summary = 'Remove a downloaded model, or an unfinished download';
  static override args = { model: requiredArg('A catalogue name or an hf: address') };

  async run(): Promise<void> {
    const source = sourceOf(this.args.model);
    const freedBytes = removeModel(source);
    this.report(
      { name: source.name, freedBytes },
      () => `Removed ${source.name}, and freed ${formatBytes(freedBytes)}.`,
    );
  }
}
