import { switchFlag } from '../../cli/command.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { backgroundFlag, workFlags } from '../../cli/turn-flags.ts';
import { listChanges } from '../../engine/changes.ts';
import { callSubject } from '../../engine/history.ts';
import type { Place } from '../../engine/project.ts';
import { unrecorded } from '../../engine/project.ts';
import { dropProposals, readWaiting, type Waiting } from '../../engine/turns.ts';
import { showPatches } from '../../ui/diff.ts';
import { firstLine, plural } from '../../ui/text.ts';

const NOTHING = 'No proposed edits are waiting.';

export default class Build extends TurnCommand<typeof Build> {
  static override summary = 'Turn proposed edits into pending changes';
  static override description =
    'Edits are only proposed under --no-build, or while auto-build is off. The model runs only to fix an edit ' +
    'that no longer fits, or a failing check.';
  static override examples = ['plank build --dry-run', 'plank build --apply --commit'];
  static override flags = {
    'dry-run': switchFlag('Show the patch that a build would add', { exclusive: ['apply', 'drop', 'bg'] }),
    drop: switchFlag('Discard the proposed edits', { exclusive: ['apply', 'bg'] }),
    ...backgroundFlag,
    ...workFlags,
  };

  async run(): Promise<void> {
    const place = await this.place();
    if (this.flags.drop) {
      const dropped = await dropProposals(place);
      return this.report({ dropped }, () => (dropped > 0 ? `Dropped ${plural(dropped, 'proposed edit')}.` : NOTHING));
    }
    const waiting = await readWaiting(place, this.flags.check);
    if (waiting.count === 0) this.user.notice(NOTHING);
    if (this.flags['dry-run']) return this.show(place, waiting);
    if (waiting.count > 0 || this.flags.apply) await this.runTurnOrJob(waiting.purpose);
    else this.report(unrecorded({ status: 'done', exitCode: 0 }));
  }

  private async show({ store }: Place, waiting: Waiting): Promise<void> {
    const misfits = waiting.misfits.map(({ proposal, reason }) => ({ path: callSubject(proposal), reason }));
    if (this.flags.json) return this.report({ changes: listChanges(waiting.changes), misfits });
    await showPatches([waiting], store.blobs);
    for (const { path, reason } of misfits) this.user.notice(`An edit to ${path} no longer fits: ${firstLine(reason)}`);
  }
}
