import { PlankCommand } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { type ListedModel, listModels } from '../../../models/local/weights/listing.ts';
import { table } from '../../../ui/text.ts';

export default class Models extends PlankCommand<typeof Models> {
  static override summary = 'List the local models, and mark the one that suits this machine';

  async run(): Promise<void> {
    const models = await listModels();
    const heading = ['Name', 'Size', 'Memory', 'Actions', 'Licence', ''].map((text) => this.paint('dim', text));
    this.report({ models }, () => table([heading, ...models.map(row)]));
  }
}

function row(model: ListedModel): string[] {
  const notes = [
    model.recommended && 'suits this machine',
    model.path && 'downloaded',
    model.default && 'default',
    model.memoryGiB && !model.tested && 'untested',
  ];
  return [
    model.name,
    model.bytes === null ? '?' : formatBytes(model.bytes),
    model.memoryGiB === null ? '' : `${model.memoryGiB} GB`,
    model.actions,
    model.licence ?? '',
    notes.filter(Boolean).join(', '),
  ];
}
