import { switchFlag } from '../../cli/command.ts';
import { branchingFlags, MoveCommand } from '../../cli/move-command.ts';
import { branchFacts, goTo, planTree } from '../../engine/history.ts';
import { typed } from '../../ui/terms.ts';
import { renderTree } from '../../ui/tree.ts';
import { isInteractive } from '../../ui/user.ts';

export default class Tree extends MoveCommand<typeof Tree> {
  static override summary = "Draw the plan's turns and branches, and pick one to move to";
  static override traits = { runsBeside: true };
  static override description =
    'The current plan branch is starred, and its prompts are numbered as plank fork counts them. On a terminal, ' +
    'Enter moves to a turn and Escape changes nothing.';
  static override examples = ['plank tree', 'plank tree --all --print'];
  static override flags = {
    all: switchFlag('Draw rewound turns too'),
    print: switchFlag('Only draw it, even on a terminal'),
    ...branchingFlags,
  };

  async run(): Promise<void> {
    const { all, print, json, yes } = this.flags;
    const place = await this.findPlace();
    if (!place)
      return this.report({ turns: [], branches: [] }, () => `No plan is current. Start one with ${typed('tell')}.`);
    const turns = await planTree(place, { all });
    const branches = await branchFacts(place, turns);
    const draw = (): string[] => renderTree(turns, branches, this.paint);
    const picks = isInteractive() && process.stdout.isTTY && process.env.TERM !== 'dumb' && !(print || json || yes);
    if (!picks) return this.report({ turns, branches }, draw);

    const { pickLine } = await import('../../ui/picker.ts');
    const here = turns.findIndex((row) => row.branches.includes(place.branch));
    const chosen = turns[(await pickLine(place.plan, draw(), here)) ?? -1];
    if (chosen) this.reportMove(await goTo(place, chosen.id, this.revertOptions));
    else this.print(draw());
  }
}
