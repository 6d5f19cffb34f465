import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { readExchanges } from '../../engine/history.ts';
import { renderExchange } from '../../ui/conversation.ts';

export default class Convo extends PlankCommand<typeof Convo> {
  static override summary = 'Show the conversation on this plan branch';
  static override traits = { runsBeside: true };
  static override examples = ['plank convo', 'plank convo 2-4'];
  static override args = { range: optionalArg('Which prompts: 2, 2-4 or 3-') };

  async run(): Promise<void> {
    const place = await this.findPlace();
    const exchanges = place ? await readExchanges(place, this.args.range) : [];
    const turns = exchanges.map(({ id, prompt, record: { kind, status, time, messages } }) => {
      return { id, prompt, kind, status, time, messages };
    });
    this.report({ turns }, () => exchanges.flatMap((exchange) => renderExchange(exchange, this.paint)).slice(0, -1));
  }
}
