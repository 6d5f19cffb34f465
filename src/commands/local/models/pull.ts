import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../../cli/command.ts';
import { sourceOf } from '../../../models/local/weights/address.ts';
import { bestAvailable, ensureDownloaded } from '../../../models/local/weights/ensure.ts';
import { safeLine } from '../../../ui/text.ts';

export default class ModelsPull extends PlankCommand<typeof ModelsPull> {
  static override summary = 'Download a model, and print the path of its GGUF file';
  static override args = {
    model: optionalArg('A catalogue name or an hf: address. Default: the best for this machine'),
  };
  static override flags = {
    ...jsonFlag,
    'ssd-streaming': switchFlag('Download it even if it is larger than memory'),
  };
  static override examples = [
    'plank models pull qwen3.5-4b',
    'plank models pull hf:unsloth/Qwen3.5-9B-GGUF:Q8_0 --yes',
  ];

  async run(): Promise<void> {
    const source = this.args.model === undefined ? await bestAvailable(this.user) : sourceOf(this.args.model);
    const path = await ensureDownloaded(source, this.user, { ssdStreaming: this.flags['ssd-streaming'] });
    this.report({ name: source.name, address: source.address, path }, () => safeLine(path));
  }
}
