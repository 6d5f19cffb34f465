import { countFlag, wordsArg } from '../../cli/command.ts';
import { promptFlags, readPrompt } from '../../cli/prompt-input.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { agentFlag, backgroundFlag, holdFlags, newPlanFlag, workFlags } from '../../cli/turn-flags.ts';
import { PlankError } from '../../errors.ts';

export default class Tell extends TurnCommand<typeof Tell> {
  static override summary = 'Give the model a task; its edits stay pending';
  static override traits = { startsWork: true, takesAgent: true };
  static override description =
    'Give the prompt as an argument, with --file, or through a pipe. Without one, your editor opens.';
  static override examples = [
    'plank tell "make total() count the quantity of each item"',
    'plank tell -f task.md --check "npm test" --apply',
    'plank tell -f task.md --attempts 3 --check "npm test"',
    'plank tell -f task.md --agent claude --agent codex --check "npm test"',
    'npm test 2>&1 | plank tell "fix these failures"',
  ];
  static override args = { prompt: wordsArg('The task') };
  static override flags = {
    attempts: countFlag('Try this many times, and switch to the passing attempt with the smallest diff', {
      min: 2,
      max: 16,
      exclusive: ['stop', 'bg', 'no-build', 'plan-first'],
    }),
    agent: agentFlag({
      summary: 'Use another agent, such as claude or codex. Repeat the flag to compare several',
      multiple: true,
      multipleNonGreedy: true,
    }),
    ...promptFlags,
    ...newPlanFlag,
    ...holdFlags,
    ...backgroundFlag,
    ...workFlags,
  };

  async run(): Promise<void> {
    const { agent: named = [], bg, stop } = this.flags;
    if (named.length > 1 && (bg || stop))
      throw new PlankError('usage', `Several agents cannot be used with --${bg ? 'bg' : 'stop'}.`);
    const prompt = await readPrompt(this);
    const { attempts: each = 1, json = false, new: fresh, 'no-build': noBuild, 'plan-first': planFirst } = this.flags;
    const purpose = { kind: 'tell', mode: 'tell', prompt, fresh, noBuild, planFirst } as const;
    const agents = named.flatMap((agent) => Array<string>(each).fill(agent));
    const count = agents.length || each;
    if (count === 1) return this.runTurnOrJob(purpose);
    const { followAttempts } = await import('../../cli/attempts.ts');
    const options = { count, agents, json, settings: this.settings };
    process.exitCode = await followAttempts(await this.project(), this.request(purpose), options);
  }
}
