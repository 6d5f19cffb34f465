import { countFlag, jsonFlag, PlankCommand } from '../../cli/command.ts';
import { isPrompt, logEntry, readLog, shortId, withAgent } from '../../engine/project.ts';
import { renderOutcome, renderTime } from '../../ui/history.ts';
import { safeLine } from '../../ui/text.ts';

export default class Log extends PlankCommand<typeof Log> {
  static override summary = 'List the turns of this plan branch, newest first';
  static override traits = { runsBeside: true };
  static override description = 'Prompts are numbered as plank fork counts them.';
  static override flags = { limit: countFlag('List at most this many', { char: 'n' }), ...jsonFlag };

  async run(): Promise<void> {
    const { paint } = this;
    const place = await this.findPlace();
    const all = place ? await readLog(place) : [];
    const shown = all.slice(0, this.flags.limit);
    let prompt = all.filter(isPrompt).length;
    const width = String(prompt).length;
    this.report({ turns: shown.map(logEntry) }, () =>
      shown.map((turn) => {
        const number = String(isPrompt(turn) ? prompt-- : '').padStart(width);
        const start = `${paint('yellow', shortId(turn.id))}  ${paint('dim', renderTime(turn.time))}  ${number}`;
        return `${start} ${turn.kind.padEnd(8)} ${safeLine(withAgent(turn, turn.summary))} ${renderOutcome(turn, paint)}`.trimEnd();
      }),
    );
  }
}
