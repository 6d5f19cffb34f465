import { PlankCommand } from '../../cli/command.ts';
import { shortId, summarizeBranches } from '../../engine/project.ts';
import { safeLine, table } from '../../ui/text.ts';

export default class Branches extends PlankCommand<typeof Branches> {
  static override summary = "List the plan's branches (not git's)";
  static override traits = { runsBeside: true };

  async run(): Promise<void> {
    const branches = await summarizeBranches(await this.project());
    const rows = branches.map(({ name, turn, current, summary }) => [
      current ? this.paint('green', `* ${name}`) : `  ${name}`,
      this.paint('yellow', shortId(turn)),
      safeLine(summary),
    ]);
    this.report({ branches: branches.map(({ name, turn, current }) => ({ name, turn, current })) }, () => table(rows));
  }
}
