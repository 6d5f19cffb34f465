import { jsonFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { rejectPending } from '../../engine/changes.ts';
import { namePaths, readStatus } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class Reject extends PlankCommand<typeof Reject> {
  static override summary = 'Drop pending changes';
  static override traits = { inEditor: ['all'] };
  static override description = 'It prints the plank undo command that brings the changes back.';
  static override examples = ['plank reject src/cart.js', 'plank reject -p', 'plank reject --all'];
  static override args = { paths: wordsArg('Files or directories') };
  static override flags = {
    all: switchFlag('Drop all pending changes'),
    commits: switchFlag('Drop the pending git commits, and keep their files pending', { exclusive: ['all', 'patch'] }),
    patch: switchFlag('Ask about each hunk', { char: 'p' }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { all, commits, patch, yes } = this.flags;
    if ((all || commits) && this.words.length > 0)
      throw new PlankError('usage', `Give either paths or --${all ? 'all' : 'commits'}.`);
    const place = await this.place();
    if (!all && !commits && !patch && this.words.length === 0) {
      const { changes, commits: inGit } = (await readStatus(place)).status;
      const question = `Reject all pending changes (${plural(changes.length, 'file')}${inGit ? ', and the commits' : ''})?`;
      const next = 'Name the paths, or pass --all or --yes.';
      if ((changes.length > 0 || inGit) && !(await this.user.confirm(question, next))) return;
    }
    const keep = patch ? (await import('../../ui/hunks.ts')).askHunks('Reject', place.store.blobs, yes) : undefined;
    const { turn, paths, commits: hadCommits } = await rejectPending(place, { paths: this.words, keep, commits });
    const rejected = safeLine(namePaths(hadCommits ? ['the commits', ...paths] : paths, 10));
    const nothing = patch ? 'Nothing was rejected.' : 'There is nothing to reject.';
    this.report({ turn: turn?.id ?? null, paths }, () =>
      turn ? `Rejected ${rejected}. To take that back: ${typed('undo')} ${turn.id.slice(0, 8)}` : nothing,
    );
  }
}
