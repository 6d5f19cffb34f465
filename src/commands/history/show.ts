import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { describeChanges } from '../../engine/changes.ts';
import { inspectTurn } from '../../engine/history.ts';
import { findTurnAnywhere, tipId } from '../../engine/project.ts';
import { renderTurnHeading } from '../../ui/conversation.ts';
import { showPatches } from '../../ui/diff.ts';
import { safe } from '../../ui/text.ts';

export default class Show extends PlankCommand<typeof Show> {
  static override summary = "Show one turn's prompt, answer and changes";
  static override traits = { runsBeside: true, printsPatch: true, completes: 'turn' } as const;
  static override description = 'For an apply, it shows the changes that were written to your files.';
  static override examples = ['plank show 2', 'plank show retry --stat'];
  static override args = { turn: optionalArg('The turn. Default: the last') };
  static override flags = { stat: switchFlag('Count the changed lines of each file'), ...jsonFlag };

  async run(): Promise<void> {
    const { paint, flags, args } = this;
    const here = await this.place();
    const { place, id } =
      args.turn === undefined ? { place: here, id: tipId(here) } : await findTurnAnywhere(here, args.turn);
    const { store } = place;
    const { turn, prompt, work } = await inspectTurn(place, id);
    const { kind, status, summary, time, model, usage, check, answer = '' } = turn.record;
    if (flags.json) {
      const changes = await describeChanges(work, store.blobs, !flags.stat);
      const about = { id: turn.id, parent: turn.parent ?? null, kind, status, summary, time, model, usage, check };
      return this.report({ ...about, prompt, answer, changes });
    }
    const said = answer.trim() ? ['', safe(answer.trim())] : [];
    const heading = [...renderTurnHeading(turn, prompt, paint), ...said, ...(work.size > 0 ? [''] : [])];
    await showPatches([{ heading, changes: work }], store.blobs, flags.stat);
  }
}
