import { jsonFlag, PlankCommand, setupFlag, switchFlag, wordsArg } from '../../cli/command.ts';
import { messageFlags, messageOptions } from '../../cli/message-flags.ts';
import { applyChanges } from '../../engine/changes.ts';
import { namePaths, noticeOtherPlan } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { describeApplied } from '../../render/text.ts';
import { renderChanges } from '../../ui/history.ts';
import { safeLine } from '../../ui/text.ts';

export default class Apply extends PlankCommand<typeof Apply> {
  static override summary = 'Write the pending changes to your files, all or nothing';
  static override traits = { inEditor: ['commit', 'markers'] };
  static override description =
    'Edits that you have made in the meantime are merged in. On a conflict nothing is written, and the exit code is 3.';
  static override examples = [
    'plank apply',
    'plank apply src/cart.js',
    'plank apply -p',
    'plank apply --commit -m "Count quantities"',
  ];
  static override args = { paths: wordsArg('Files or directories. Default: all pending changes') };
  static override flags = {
    commit: switchFlag('Also add the pending git commits, and commit the other changes', {
      char: 'c',
      allowNo: true,
    }),
    markers: switchFlag('Write conflict markers instead of refusing'),
    patch: switchFlag('Ask about each hunk', { char: 'p' }),
    ...setupFlag,
    ...messageFlags,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { message, markers, patch, setup, yes, commit = message === undefined ? undefined : true } = this.flags;
    if (message !== undefined && !commit) throw new PlankError('usage', '--message cannot be used with --no-commit.');
    const options = { paths: this.words, commit, markers, setup, ...messageOptions(this) };
    const project = await this.project();
    const choose = patch ? (await import('../../ui/hunks.ts')).askHunks('Apply', project.store.blobs, yes) : undefined;
    const { landed, ...applied } = await applyChanges(project, { ...options, choose });
    const { changes, conflicts } = applied;
    const outcome = describeApplied({ paths: changes, commit: applied.commit });
    this.report(applied, () => [
      patch && !applied.turn ? 'Nothing was applied.' : changes.length > 0 ? outcome.replace(/\.$/, ':') : outcome,
      ...renderChanges(changes, this.paint),
      ...(landed ? [`That ${safeLine(landed)}.`] : []),
    ]);
    if (!applied.turn) noticeOtherPlan(project);
    if (conflicts.length > 0) this.user.notice(`Resolve the conflict markers in ${namePaths(conflicts, 10)}.`);
  }
}
