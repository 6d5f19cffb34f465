import { setupFlag, switchFlag, textFlag, wordsArg } from '../../cli/command.ts';
import { messageOptions } from '../../cli/message-flags.ts';
import { modelOptions } from '../../cli/model-flags.ts';
import { currentHost } from '../../cli/repl/host.ts';
import { inSandbox } from '../../cli/sandbox-flags.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { turnFlags } from '../../cli/turn-flags.ts';
import { givingBack, type Landing, type Left, landPlans, readyPlans, unapplyTogether } from '../../engine/landing.ts';
import { namePaths } from '../../engine/project.ts';
import { EXIT_CODES, explain, PlankError } from '../../errors.ts';
import { landingData, renderLanding } from '../../ui/landing.ts';
import { typed } from '../../ui/terms.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class Land extends TurnCommand<typeof Land> {
  static override summary = 'Combine several plans, check them together, and apply what passes';
  static override traits = { completes: 'plan', takesAgent: true, outlastsTurn: true, quietSettings: true } as const;
  static override description =
    "The plans are combined in order on the project as it is now, and every plan's check runs on the result. A plan that " +
    'conflicts (exit code 3) or breaks a check (exit code 4) stays pending, and the others are applied.';
  static override examples = ['plank land', 'plank land add-taxes fix-totals --commit', 'plank land --undo'];
  static override args = { plans: wordsArg('Plans, or plan/branch. Default: offer those that are ready') };
  static override flags = {
    commit: switchFlag("Also make each plan's own commits", { char: 'c', allowNo: true }),
    resolve: switchFlag('Give a plan that cannot land back to its model or agent, and try it again'),
    'dry-run': switchFlag('Combine and check, and change nothing', { exclusive: ['resolve'] }),
    check: textFlag("A command that must pass, besides the plans' own checks", '<command>'),
    undo: switchFlag('Revert the last landing in your files, and make its plans pending again', {
      exclusive: ['commit', 'resolve', 'dry-run', 'check'],
    }),
    ...setupFlag,
    ...turnFlags,
    json: switchFlag('Print JSON'),
  };

  async run(): Promise<void> {
    const { undo, resolve, 'dry-run': dryRun = false } = this.flags;
    if (undo) return this.undo();
    let landing = await this.land(await this.names());
    const mended = resolve && !landing.problem ? await this.giveBack(landing.left) : [];
    if (mended.length > 0) landing = await this.land(mended, landing);
    this.report(landingData(landing, dryRun), () => renderLanding(landing, dryRun, this.paint));
    if (landing.problem) throw landing.problem;

    const { landed, left } = landing;
    const names = left.flatMap(({ name, reason }) => (reason === 'refused' ? [] : name)).join(' ');
    if (landed.length > 0 && !dryRun) this.user.notice(`To take this back, run ${typed('land')} --undo.`);
    if (names && !resolve) this.user.notice(`To have that fixed, run ${typed('land')} --resolve ${names}.`);
    if (left.length > 0)
      process.exitCode = EXIT_CODES[left.some(({ reason }) => reason === 'conflict') ? 'conflict' : 'unfinished'];
    else process.exitCode = 0;
  }

  async names(): Promise<string[]> {
    const { plan, branch, 'dry-run': dryRun } = this.flags;
    if (this.words.length > 0) return this.words;
    // A REPL gives every command its own plan.
    if ((plan ?? branch) !== undefined && !currentHost())
      return this.place().then((place) => [`${place.plan}/${place.branch}`]);
    const names = await readyPlans(await this.project());
    if (names.length === 0) this.user.notice(`No plan is ready. Name one, or see ${typed('plans')}.`);
    const question = `Land ${plural(names.length, 'plan')}: ${names.join(', ')}?`;
    if (names.length === 0 || dryRun || (await this.user.confirm(question))) return names;
    throw new PlankError('failed', 'Nothing was landed.');
  }

  async land(names: string[], after?: Landing): Promise<Landing> {
    const { commit, check, setup, 'dry-run': dryRun } = this.flags;
    const [project, { writer }] = [await this.project(), messageOptions(this)];
    return inSandbox(this.flags, (run) =>
      landPlans(project, names, { commit, check, setup, dryRun, writer, run, after }),
    );
  }

  /** Gives the names of the plans whose turn ended well. */
  async giveBack(left: readonly Left[]): Promise<string[]> {
    const { flags } = this;
    const prefix = `${modelOptions(flags, this.settings).provider}/`;
    const mended: string[] = [];
    for (const one of left) {
      const { purpose, model } = (await givingBack(one)) ?? {};
      if (!purpose) continue;
      this.user.notice(`Giving ${one.name} back to ${purpose.outsideAgent ?? 'the model'}.`);
      // A stored plan does not choose the provider, whose address it does not know.
      const own = model?.startsWith(prefix) && prefix !== 'local/' ? model.slice(prefix.length) : undefined;
      [this.actsOn, this.flags] = [one.place, { ...flags, model: flags.model ?? own }];
      const finished = await this.runTurn(purpose).catch((error: unknown) => {
        if (!(error instanceof PlankError)) throw error;
        this.user.notice(explain(error));
      });
      [this.actsOn, this.flags] = [undefined, flags];
      if (finished?.exitCode === EXIT_CODES.interrupted) return [];
      if (finished?.exitCode === 0) mended.push(one.name);
    }
    return mended;
  }

  async undo(): Promise<void> {
    if (this.words.length > 0)
      throw new PlankError('usage', '--undo takes no names.', {
        next: `For one plan, run ${typed('unapply')} --plan NAME.`,
      });
    const { plans, written, head } = await unapplyTogether(await this.project());
    this.report({ plans, paths: [...written.keys()].sort(), ...(head && { head }) }, () => [
      head && `The git branch is back at ${head.slice(0, 8)}.`,
      `Pending again: ${safeLine(namePaths(plans, 10))}`,
    ]);
  }

  /** Its result is no turn's, so no event stands for it. */
  protected override failed(): void {}
}
