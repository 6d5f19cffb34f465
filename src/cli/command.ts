import { resolve } from 'node:path';
import type { Interfaces } from '@oclif/core';
import { parse } from '@oclif/core/parser';
import { findProject, isDirectory } from '../config/paths.ts';
import type { User } from '../config/user.ts';
import { findPlace, openProject, type Place, type Project, requirePlace } from '../engine/project.ts';
import { PlankError } from '../errors.ts';
import type { EditorHost } from '../server/acp/session.ts';
import { type Lines, linesOf, type Paint, painter } from '../ui/text.ts';
import type { Traits } from '../ui/traits.ts';
import { terminalUser } from '../ui/user.ts';
import { usageError } from './failure.ts';
import { globalFlags, jsonFlag } from './flags.ts';
import { currentHost } from './repl/host.ts';

export * from './flags.ts';

/** A command's static fields. They are its only declaration, which the build copies into oclif's manifest. */
export interface Declaration {
  id: string;
  args: Interfaces.ArgInput;
  flags: Interfaces.FlagInput;
  traits: Traits;
}

/** What every command has: parsed flags and arguments, the project, and ways to reach the user. */
export abstract class PlankCommand<T extends Declaration> {
  static id = '';
  static summary?: string;
  static description?: string;
  static usage?: string;
  static examples?: string[];
  /** Unless it is strict, it takes more positional arguments than it declares. */
  static strict = true;
  static args: Declaration['args'] = {};
  static flags: Declaration['flags'] = jsonFlag;
  static baseFlags = globalFlags;
  static traits: Traits = {};

  readonly declared = this.constructor as typeof PlankCommand;
  readonly argv: string[];
  /** The editor's session that runs it, if one does. */
  readonly editor?: EditorHost;
  flags!: Interfaces.InferredFlags<typeof globalFlags & T['flags']>;
  args!: Interfaces.InferredArgs<T['args']>;
  /** Every positional argument, for a command that has a `wordsArg` or is not `strict`. */
  words!: string[];
  /** The working directory, after `--chdir`. */
  startDir!: string;
  /** The same, or what stands for it under `--worktree`. */
  cwd!: string;
  /** The project's real path. */
  root!: string;
  user!: User;
  /** The branch to act on from now on, whatever the flags say and whichever is current. */
  protected actsOn?: Project['asked'];
  readonly paint: Paint = painter(process.stdout);

  constructor(argv: string[], editor?: EditorHost) {
    this.argv = argv;
    this.editor = editor;
  }

  static async run(
    this: new (
      argv: string[],
      editor?: EditorHost,
    ) => PlankCommand<Declaration>,
    argv: string[],
    editor?: EditorHost,
  ): Promise<void> {
    const command = new this(argv, editor);
    try {
      await command.init();
      await command.run();
    } catch (error) {
      command.failed?.(error);
      throw error;
    }
  }

  abstract run(): Promise<void>;

  protected failed?(error: unknown): void;

  protected async init(): Promise<void> {
    const { declared, editor } = this;
    const { id, strict, traits } = declared;
    this.argv.unshift(...(currentHost()?.sharedArguments(declared, this.argv) ?? []));
    const offered = Object.entries({ ...globalFlags, ...declared.flags }).filter(
      ([name]) => !editor || traits.inEditor?.includes(name),
    );
    const input = { strict, args: declared.args, flags: Object.fromEntries(offered) as Interfaces.FlagInput };
    const { flags, args, raw } = await parse(this.argv, input).catch((error: Error) => {
      const refusal = usageError(error, [id, ...this.argv], declared);
      throw editor ? new PlankError('usage', refusal.message, { next: `Write ${editor.usage}.` }) : refusal;
    });
    Object.assign(this, { flags: { ...editor?.flags, ...flags }, args });
    // oclif's own `argv` moves a repeated word up to its first place.
    this.words = raw.flatMap(({ type, input }) => (type === 'arg' ? input : []));
    if (editor) {
      const { root, cwd, user } = editor.place;
      return void Object.assign(this, { root, cwd, startDir: cwd, user });
    }

    const { chdir, yes, worktree, 'worktree-pr': pullRequest } = this.flags;
    this.cwd = resolve(chdir ?? '.');
    if (!isDirectory(this.cwd)) {
      throw new PlankError('usage', `--chdir ${chdir} is not a directory.`);
    }
    this.startDir = this.cwd;
    this.user = terminalUser(yes === true);
    if ((worktree ?? pullRequest) !== undefined)
      this.cwd = await (await import('./worktree-flags.ts')).directoryIn(this, traits);
    this.root = findProject(this.cwd);
  }

  /** The project with its store, once whatever a killed command left half done is settled. */
  async project(): Promise<Project> {
    const { root, cwd, user, flags } = this;
    const { plan, branch } = this.actsOn ?? flags;
    const snapshots = !flags['no-snapshots'];
    return this.editor?.place ?? openProject({ root, cwd, user, asked: { plan, branch }, snapshots });
  }

  /** The branch to act on, which must exist. */
  async place(): Promise<Place> {
    return requirePlace(await this.project());
  }

  /** The branch to act on, if a plan is current. */
  async findPlace(): Promise<Place | undefined> {
    return findPlace(await this.project());
  }

  /** The flags that made this command act elsewhere, which a command that it suggests needs too. Each follows a space. */
  get placeFlags(): string {
    const given = (['worktree', 'worktree-pr', 'plan', 'branch'] as const).filter(
      (name) => this.flags[name] !== undefined,
    );
    return given.map((name) => ` --${name} ${this.flags[name]}`).join('');
  }

  /** Writes lines to standard output. They must be safe for a terminal already. */
  print(lines: Lines): void {
    const all = linesOf(lines);
    if (all.length === 0) return;
    if (this.editor) this.editor.say(all.join('\n'));
    else process.stdout.write(`${all.join('\n')}\n`);
  }

  /** Prints `data` with `--json`, and the rendered lines without. */
  report(data: object, render?: () => Lines): void {
    if ((this.flags as { json?: boolean }).json) printJson(data);
    else this.print(render?.());
  }
}

/** Prints JSON on one line, with the control characters that JSON allows raw escaped too. */
export function printJson(data: object): void {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(data).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped)}\n`);
}
