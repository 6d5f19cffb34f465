import { textFlag, wordsArg } from '../../cli/command.ts';
import { promptFlags, readPrompt } from '../../cli/prompt-input.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { backgroundFlag, newPlanFlag, workFlags } from '../../cli/turn-flags.ts';
import { agentModel, findAgent, scopeOf } from '../../engine/extensions.ts';
import type { Purpose } from '../../engine/turns.ts';
import { loadAgents } from '../../extensions/agents.ts';
import type { ModelOptions } from '../../models/types.ts';

export default class Subagent extends TurnCommand<typeof Subagent> {
  static override summary = 'Give a task to a subagent; only its report enters the conversation';
  static override traits = { startsWork: true };
  static override description = 'It sees what is pending, and none of the conversation. Its edits stay pending.';
  static override examples = [
    'plank subagent "find every caller of parsePrice"',
    'plank subagent --name reviewer "review src/cart.js"',
  ];
  static override args = { task: wordsArg('The task') };
  static override flags = {
    name: textFlag('The agent that agents/NAME.md defines', '<name>'),
    ...promptFlags,
    ...newPlanFlag,
    ...backgroundFlag,
    ...workFlags,
  };

  override request<P extends Purpose>(purpose: P): P & { model: ModelOptions } {
    const request = super.request(purpose);
    return { ...request, model: agentModel(request.model, purpose.delegate?.agent, this.root) };
  }

  async run(): Promise<void> {
    const { name, new: fresh } = this.flags;
    const agent =
      name === undefined ? undefined : findAgent(await loadAgents(scopeOf(this.root, this.user.notice)), name);
    const prompt = await readPrompt(this);
    const summary = prompt.text || prompt.piped;
    await this.runTurnOrJob({ kind: 'subagent', mode: 'tell', summary, delegate: { prompt, agent }, fresh });
  }
}
