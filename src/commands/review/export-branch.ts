import { jsonFlag, PlankCommand, requiredArg, switchFlag, textFlag } from '../../cli/command.ts';
import { messageFlags, messageOptions } from '../../cli/message-flags.ts';
import { exportBranch } from '../../engine/sharing.ts';
import { renderChanges } from '../../ui/history.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class ExportBranch extends PlankCommand<typeof ExportBranch> {
  static override summary = 'Put the pending commits and changes on a new git branch';
  static override description =
    'Your files, the index and the current git branch stay as they are, and the changes stay pending. The exit code ' +
    'is 3 if they cannot be separated from your uncommitted changes.';
  static override examples = [
    'plank export-branch fix-totals',
    'plank export-branch add-taxes --onto fix-totals',
    'plank export-branch fix-totals --force -m "Fix totals"',
  ];
  static override args = { name: requiredArg('The name of the git branch') };
  static override flags = {
    force: switchFlag('Move the git branch if it exists'),
    onto: textFlag('Build on this git branch or commit, instead of HEAD', '<branch>'),
    ...messageFlags,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const options = { force: this.flags.force, onto: this.flags.onto, ...messageOptions(this) };
    const exported = await exportBranch(await this.place(), this.args.name, options);
    const { branch, replaced, commits, changes } = exported;
    const moved = replaced ? `, which was at ${replaced.slice(0, 8)}` : '';
    this.report(exported, () => [
      `Committed ${plural(changes.length, 'file')} to the git branch ${safeLine(branch)}${moved}:`,
      ...commits.map(({ id, subject }) => `${this.paint('yellow', id.slice(0, 8))} ${safeLine(subject)}`),
      ...renderChanges(changes, this.paint),
    ]);
  }
}
