import { resolve } from 'node:path';
import { countFlag, listFlag } from '../../cli/command.ts';
import { loadConfig } from '../../cli/help.ts';
import { modelOptions } from '../../cli/model-flags.ts';
import { modelChooser } from '../../cli/repl/choose-model.ts';
import { processRunner } from '../../cli/repl/runner.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { newPlanFlag, workFlags } from '../../cli/turn-flags.ts';
import { runSessionEndHooks } from '../../engine/extensions.ts';
import { createPlan, findPlace, keepCurrent } from '../../engine/project.ts';
import { currentSession, ownSession } from '../../engine/sessions.ts';
import { PlankError } from '../../errors.ts';
import { hostServers } from '../../extensions/mcp/session-host.ts';
import { runRepl } from '../../ui/repl/repl.ts';
import { slashTerms, useTerms } from '../../ui/terms.ts';

const { json: _, ...promptFlags } = workFlags;

export default class Repl extends TurnCommand<typeof Repl> {
  static override summary = 'Work interactively (the same as plank with no command)';
  static override traits = { startsWork: true, notInRepl: true, quietSettings: true };
  static override description =
    'Type any command as /name. The flags given here are passed to each command that takes them.';
  static override examples = ['plank', 'plank --model qwen3.5-9b --check "npm test"'];
  static override flags = {
    new: { ...newPlanFlag.new, summary: 'Start a new plan first' },
    ...promptFlags,
    'control-origin': listFlag(
      "Let a browser use /rc from this origin, such as a tunnel's; may be repeated",
      '<origin>',
    ),
    'control-queue-max': countFlag<number>('Disconnect a client of /rc whose unsent output exceeds this', {
      default: 1024 * 1024,
      helpValue: '<bytes>',
    }),
  };

  async run(): Promise<void> {
    const { chdir, worktree, 'worktree-pr': pullRequest, new: startsPlan, plan, branch, ...flags } = this.flags;
    const { cwd, root, user } = this;
    const config = await loadConfig();
    const control = { origins: (flags['control-origin'] ?? []).map(origin), queueMax: flags['control-queue-max'] };
    if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
      throw new PlankError('usage', 'The REPL needs a terminal.', { next: 'Use plank tell or plank chat.' });
    }
    const session = currentSession() || ownSession('repl');
    if (session !== currentSession()) process.env.PLANK_SESSION = session;
    const project = await this.project();
    const place = startsPlan ? await createPlan(project) : findPlace(project);
    if (place && (plan ?? branch)) keepCurrent(project.store, place);

    const { provider, model, ctx, remote } = modelOptions(this.flags, this.settings);
    // Commands start in `cwd`, which may be in a worktree, so the files that flags name are given in full.
    const files = { model: flags.model && model, mtp: flags.mtp && resolve(this.startDir, flags.mtp) };
    const shared = { ...flags, ...files };
    const servers = await hostServers();
    const runner = processRunner(config.commands, { cwd, shared, session, mcpHost: servers.address });
    useTerms(slashTerms(runner.names));
    this.actsOn = {};
    await runRepl({
      runner,
      project: () => this.project(),
      settings: (notice) => this.readSettings(notice),
      model: { name: remote?.url ?? (model ? `${provider}/${model}` : `${provider} model`), window: ctx },
      chooseModel: modelChooser(shared, { root, cwd }),
      version: `Plank ${config.version}`,
      control,
    })
      .finally(runner.close)
      .finally(servers.close);
    if (runner.hasRunTurn) await runSessionEndHooks({ root, user }, 'exit');
  }
}

function origin(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new PlankError('usage', `--control-origin ${text} is not an origin such as https://plank.example.com.`);
}
