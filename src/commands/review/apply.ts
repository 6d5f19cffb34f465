import { jsonFlag, PlankCommand, setupFlag, switchFlag, wordsArg } from '../../cli/command.ts';
import { messageFlags, messageOptions } from '../../cli/message-flags.ts';
import { type Applied, applyPending, listChanges } from '../../engine/changes.ts';
import { namePaths } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { renderChanges } from '../../ui/history.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class Apply extends PlankCommand<typeof Apply> {
  static override summary = 'Write the pending changes to the project, all or nothing';
  static override traits = { everyday: true, inEditor: ['commit', 'markers'] };
  static override description =
    'Your own edits since are merged in. On a conflict nothing is written, and the exit code is 3.';
  static override examples = [
    'plank apply',
    'plank apply src/cart.js',
    'plank apply -p',
    'plank apply --commit -m "Count quantities"',
  ];
  static override args = { paths: wordsArg('Files or directories; all that is pending if there are none') };
  static override flags = {
    commit: switchFlag("Also land the pending commits, and commit the plan's other changes", {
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
    if (message !== undefined && !commit)
      throw new PlankError('usage', '--message and --no-commit exclude each other.');
    const wording = messageOptions(this);
    const place = await this.findPlace();
    const nothing: Applied = { changes: new Map(), marked: [] };
    const hunks = patch && (await import('../../ui/hunks.ts'));
    const choose = place && hunks ? hunks.hunksToApply(place.store.blobs, yes) : undefined;
    const applied = place
      ? await applyPending(place, { paths: this.words, commit, markers, setup, choose, ...wording })
      : nothing;
    const changes = listChanges(applied.changes);
    const committed = applied.commit ? `, and committed ${applied.commit.slice(0, 8)}` : '';
    const moved =
      applied.commit &&
      applied.landed &&
      `Git is now at ${applied.commit.slice(0, 8)}. That ${safeLine(applied.landed)}.`;
    const none = applied.commit
      ? `Committed ${applied.commit.slice(0, 8)}.`
      : patch
        ? 'Nothing was applied.'
        : 'There is nothing to apply.';
    const files = [
      `Applied ${plural(changes.length, 'file')}${moved ? '' : committed}:`,
      ...renderChanges(changes, this.paint),
    ];
    this.report(
      { turn: applied.turn?.id ?? null, changes, conflicts: applied.marked, commit: applied.commit ?? null },
      () => (changes.length > 0 ? [...files, ...(moved ? [moved] : [])] : moved || none),
    );
    if (applied.marked.length > 0) this.user.notice(`Settle the conflict markers in ${namePaths(applied.marked, 10)}.`);
  }
}
