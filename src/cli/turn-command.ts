import { fieldName } from '../config/options.ts';
import { loadSettings, type Settings, settingsLine } from '../config/settings.ts';
import type { User } from '../config/user.ts';
import { inTerms, type TurnFinished, unrecorded } from '../engine/project.ts';
import { endingAfter, type Purpose, runTurn, startJob } from '../engine/turns.ts';
import { PlankError } from '../errors.ts';
import type { ModelOptions } from '../models/types.ts';
import { currentTerms } from '../ui/terms.ts';
import { isInteractive } from '../ui/user.ts';
import { type Declaration, PlankCommand, printJson } from './command.ts';
import { follow } from './follow.ts';
import { type ModelFlags, modelOptions } from './model-flags.ts';
import { currentHost } from './repl/host.ts';
import { chooseAgent, type WorkFlags, workOptions } from './turn-flags.ts';

/** The flags that replace an `engine.` setting of the same name. */
const SETTING_FLAGS = ['provider', 'model', 'base-url', 'api', 'ctx', 'think', 'threads', 'backend', 'power'] as const;

/** A command that runs a model. Its flags are `turnFlags` or `workFlags`, and more. */
export abstract class TurnCommand<T extends Declaration> extends PlankCommand<T> {
  settings!: Settings;

  protected override async init(): Promise<void> {
    await super.init();
    if (this.editor) return;
    const flags = this.flags as ModelFlags;
    const { takesAgent, quietSettings, startsWork } = this.declared.traits;
    const agent = takesAgent ? chooseAgent(flags) : undefined;
    // A REPL names the settings itself, once, for all of its commands.
    const notice = quietSettings || currentHost() ? (): void => {} : this.user.notice;
    if (agent === undefined && startsWork && this.isFirstRun())
      await (await import('./first-run.ts')).chooseFirstModel(this.root, this.user);
    this.settings = agent === undefined ? this.readSettings(notice) : loadSettings(this.root, notice);
    // A wrong flag is refused before anyone is made to type a prompt.
    modelOptions(flags, this.settings);
  }

  /** Loads the settings, and names those that are in effect. */
  protected readSettings(notice: User['notice']): Settings {
    const settings = loadSettings(this.root, notice);
    const given = SETTING_FLAGS.filter((flag) => (this.flags as ModelFlags)[flag] !== undefined);
    const overridden = given.map((flag) => `engine.${fieldName(flag)}`);
    const line = settingsLine(this.root, overridden);
    if (line) notice(line);
    return settings;
  }

  /** Whether someone on a terminal has named no model anywhere. */
  private isFirstRun(): boolean {
    const { provider, model, remote, json, yes } = this.flags as ModelFlags & { json?: boolean; yes?: boolean };
    if (provider || model || remote || json || yes || !isInteractive() || currentHost()) return false;
    const settings = loadSettings(this.root, () => {});
    return !settings['engine.provider'] && !settings['engine.model'];
  }

  /** A script that reads the events always gets a last one. */
  protected override failed(error: unknown): void {
    if (error instanceof PlankError && (this.flags as WorkFlags | undefined)?.json)
      printJson(inTerms(unrecorded(endingAfter(error)), currentTerms()));
  }

  /** A purpose with all that the flags and settings add to it. */
  request<P extends Purpose>(purpose: P): P & { model: ModelOptions } {
    const flags = this.flags as WorkFlags & ModelFlags;
    const outsideAgent = this.declared.traits.takesAgent ? chooseAgent(flags, purpose.outsideAgent) : undefined;
    if (outsideAgent !== undefined && purpose.mode === 'chat')
      throw new PlankError('usage', `${outsideAgent} may change files, so it cannot take a chat prompt.`);
    const { session, mcpHost } = currentHost() ?? {};
    const added = { session, mcpHost, model: modelOptions(flags, this.settings), outsideAgent };
    return Object.assign(workOptions(flags), purpose, added);
  }

  /** Like `runTurn`, but the turn becomes a job: at once with `--bg`, or when the user leaves the stream view. */
  async runTurnOrJob(purpose: Purpose): Promise<void> {
    if (this.editor) return void (await this.runTurn(purpose));
    const { bg, json = false, yes = false } = this.flags as { bg?: boolean; json?: boolean; yes?: boolean };
    const { settings } = this;
    const request = this.request(purpose);
    const project = await this.project();
    const options = { settings, yes, attended: !json && (isInteractive() || !bg || currentHost() !== undefined) };
    const outcome = bg
      ? await startJob(project, { ...request, session: undefined, mcpHost: undefined }, options)
      : await follow({ json, settings, project, canLeave: true }, ({ emit, signal, leave }) =>
          leave
            ? startJob(project, request, options, { emit, signal, leave })
            : runTurn(project, request, { settings, emit, signal, ownsProcess: true }),
        );
    if ('exitCode' in outcome) this.end(outcome);
    else {
      if (bg) this.report({ type: 'job.started', ...outcome }, () => outcome.id);
      this.user.notice((await import('../ui/jobs.ts')).describeStart(outcome));
    }
  }

  /** Runs a turn, shows it, and sets the exit code. */
  async runTurn(purpose: Purpose, run: typeof runTurn = runTurn): Promise<TurnFinished> {
    if (this.editor) return this.editor.runTurn(purpose);
    const { settings } = this;
    const request = this.request(purpose);
    const project = await this.project();
    const finished = await follow({ json: (this.flags as WorkFlags).json, settings, project }, ({ emit, signal }) =>
      run(project, request, { settings, ownsProcess: !this.declared.traits.outlastsTurn, emit, signal }),
    );
    this.end(finished);
    return finished;
  }

  private end({ exitCode, changes }: TurnFinished): void {
    process.exitCode = exitCode;
    // A REPL passes its flags on by itself.
    if (this.placeFlags && changes.length > 0 && !currentHost()) {
      this.user.notice(`To act on this work, give later commands${this.placeFlags} too.`);
    }
  }
}
