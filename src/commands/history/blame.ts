import { PlankCommand, requiredArg } from '../../cli/command.ts';
import { fitOnLine } from '../../config/text.ts';
import { blameFile } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { page } from '../../ui/pager.ts';
import { firstLine, safeLine, table } from '../../ui/text.ts';

const PROMPT_WIDTH = 40;

export default class Blame extends PlankCommand<typeof Blame> {
  static override summary = 'Show which prompt wrote each line of a file';
  static override traits = { runsBeside: true };
  static override description = 'It covers pending and applied lines, and leaves out lines that you wrote.';
  static override examples = ['plank blame src/cart.js'];
  static override args = { file: requiredArg('The file') };

  async run(): Promise<void> {
    const { paint } = this;
    const { path, lines } = await blameFile(await this.place(), this.args.file);
    if (this.flags.json || lines.length === 0) {
      return this.report({ path, lines }, () => `This plan branch wrote no line of ${safeLine(path)}.`);
    }
    const width = String(lines.at(-1)?.line).length;
    const rows = lines.map(({ turn, prompt, agent, line, text }) => [
      paint('yellow', shortId(turn)),
      paint('dim', fitOnLine(firstLine(agent ? `[${agent}] ${prompt}` : prompt), PROMPT_WIDTH)),
      `${paint('cyan', String(line).padStart(width))} ${safeLine(text)}`,
    ]);
    await page([`${table(rows).join('\n')}\n`]);
  }
}
