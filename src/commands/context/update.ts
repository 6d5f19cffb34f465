import { PlankCommand } from '../../cli/command.ts';
import { updateContext } from '../../engine/context.ts';
import { EXIT_CODES } from '../../errors.ts';
import { describeItems } from '../../ui/context.ts';

export default class Update extends PlankCommand<typeof Update> {
  static override summary = 'Refresh the loaded context, and fetch its pages again';

  async run(): Promise<void> {
    const result = await updateContext(await this.place());
    const { updated, removed, failed } = result;
    for (const { reason } of failed) this.user.notice(`${reason} Its earlier text stays loaded.`);
    const lines = [...describeItems('Updated', updated), ...describeItems('Gone, and unloaded:', removed)];
    this.report(result, () => (lines.length + failed.length > 0 ? lines : 'The loaded context is up to date.'));
    if (failed.length > 0) process.exitCode = EXIT_CODES.failed;
  }
}
