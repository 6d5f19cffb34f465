import type { Command } from '@oclif/core';
import { loadSettings, type Settings, settingsLine } from '../config/settings.ts';
import { endingAfter, unrecorded } from '../engine/turn/ending.ts';
import type { TurnFinished } from '../engine/turn/events.ts';
import type { Purpose } from '../engine/turn/requests.ts';
import { runTurn } from '../engine/turn/run.ts';
import type { TurnRequest } from '../engine/turn/turn.ts';
import { PlankError } from '../errors.ts';
import { jsonLine, PlankCommand } from './command.ts';
import { follow } from './follow.ts';
import { type ModelFlags, modelOptions } from './model-flags.ts';
import { type WorkFlags, workOptions } from './turn-flags.ts';

/** The settings that a flag replaces. */
const SETTING_FLAGS = {
  provider: 'provider',
  model: 'model',
  baseUrl: 'base-url',
  ctx: 'ctx',
  threads: 'threads',
  backend: 'backend',
  power: 'power',
} as const;

/** A command that runs a model. Its flags are `turnFlags` or `workFlags`, and more. */
export abstract class TurnCommand<T extends typeof Command> extends PlankCommand<T> {
  settings!: Settings;

  protected override async init(): Promise<void> {
    await super.init();
    const flags = this.flags as ModelFlags;
    this.settings = loadSettings(this.root, this.user.notice);
    const overridden = Object.entries(SETTING_FLAGS).filter(([, flag]) => flags[flag] !== undefined);
    const line = settingsLine(
      this.root,
      overridden.map(([key]) => `engine.${key}`),
    );
    if (line) this.user.notice(line);
    // A wrong flag is refused before anyone is made to type a prompt.
    modelOptions(flags, this.settings);
  }

  /** A script that reads the events always gets a last one. */
  protected override async catch(error: Error): Promise<void> {
    if (error instanceof PlankError && (this.flags as WorkFlags | undefined)?.json)
      this.print(jsonLine(unrecorded(endingAfter(error))));
    throw error;
  }

  /** A purpose with all that the flags and settings add to it. */
  request(purpose: Purpose): TurnRequest {
    const flags = this.flags as WorkFlags & ModelFlags;
    return { ...workOptions(flags), ...purpose, model: modelOptions(flags, this.settings) };
  }

  /** Like `runTurn`, but with `--bg` it starts a job and returns. */
  async runTurnOrJob(purpose: Purpose): Promise<void> {
    const { bg, yes = false } = this.flags as { bg?: boolean; yes?: boolean };
    if (!bg) return void (await this.runTurn(purpose));
    const [{ startJob }, { describeStart }] = await Promise.all([
      import('../engine/jobs/start.ts'),
      import('../ui/jobs.ts'),
    ]);
    const job = await startJob(await this.project(), this.request(purpose), { settings: this.settings, yes });
    this.report({ type: 'job.started', ...job }, () => job.id);
    this.user.notice(describeStart(job));
  }

  /** Runs a turn, shows it, and sets the exit code. */
  async runTurn(purpose: Purpose, run: typeof runTurn = runTurn): Promise<TurnFinished> {
    const { settings } = this;
    const request = this.request(purpose);
    const project = await this.project();
    const options = { json: (this.flags as WorkFlags).json === true, settings, user: project.user };
    const finished = await follow(options, ({ user, ...host }) =>
      run({ ...project, user }, request, { settings, ...host }),
    );
    process.exitCode = finished.exitCode;
    return finished;
  }
}
