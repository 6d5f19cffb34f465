import { PlankCommand } from '../../cli/command.ts';
import { listContext, tokensOf } from '../../engine/context.ts';
import { renderItems } from '../../ui/context.ts';
import { typed } from '../../ui/terms.ts';

export default class Ls extends PlankCommand<typeof Ls> {
  static override summary = 'List the loaded context, with token counts';
  static override traits = { runsBeside: true };

  async run(): Promise<void> {
    const place = await this.findPlace();
    const items = place ? await listContext(place) : [];
    this.report({ items, tokens: tokensOf(items) }, () =>
      items.length > 0
        ? renderItems(items, this.paint)
        : `Nothing is loaded. Add to the context with ${typed('load')}.`,
    );
  }
}
