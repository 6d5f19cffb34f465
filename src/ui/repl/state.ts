import type { Settings } from '../../config/settings.ts';
import type { User } from '../../config/user.ts';
import type { SentLine } from '../../engine/jobs.ts';
import type { ChildListener, Project } from '../../engine/project.ts';
import type { RemoteControl, RemoteOptions } from '../../server/remote/serve.ts';
import type { Line } from '../stream/lines.ts';
import type { Questions } from '../stream/question.ts';
import type { Paint } from '../text.ts';
import type { Traits } from '../traits.ts';
import type { Prompt } from './prompt.ts';
import type { Screen } from './screen.ts';
import type { StatusLine } from './status-line.ts';

export interface ReplOptions {
  runner: Runner;
  /** The project as the next command would find it. */
  project(): Promise<Project>;
  settings(notice: User['notice']): Settings;
  /** What is known of the model before a turn has opened it. */
  model: { name: string; window?: number };
  /** Makes later commands use the model that `/model` was given, once that has been checked. */
  chooseModel(words: readonly string[], user: User): Promise<ReplOptions['model']>;
  version: string;
  control: RemoteOptions;
}

/** A line that was sent, from the keyboard or from a remote client. */
export interface Entry {
  text: string;
  remote: boolean;
  /** It waits until the running turn has ended. Any other prompt steers that turn. */
  waits?: boolean;
  /** After it, a prompt is meant for another plan, branch, mode or model than the running turn's. */
  redirects?: boolean;
  /** Set once it has been left for the running turn. It stays in the queue until the turn takes it. */
  sent?: SentLine;
}

/** A command that is running while the prompt stays open. */
export interface Activity {
  id: number;
  /** The end of its reply, which may still change. `rows` stand under it. */
  reply(): Line[];
  rows(width: number, height: number): string[];
  interrupt(): void;
}

/** The panel of a side question. */
export interface Aside extends Pick<Activity, 'rows' | 'interrupt'> {
  content(): { question: string; answer: Line[]; done: boolean };
}

/** What the parts of the REPL share. */
export interface Repl {
  readonly options: ReplOptions;
  readonly project: Project;
  readonly paint: Paint;
  readonly screen: Screen;
  readonly prompt: Prompt;
  readonly questions: Questions;
  readonly queue: Entry[];
  notice: User['notice'];
  /** Acts on a line at once, or queues it. Gives the reason if it is refused. */
  submit(entry: Entry): string | undefined;
  settings: Settings;
  /** What has been said about the settings. A turn that says it again is not heard. */
  readonly said: Set<string>;
  statusLine: StatusLine;
  mode: 'tell' | 'chat';
  /** Whether a line is being carried out. */
  busy: boolean;
  quitting: boolean;
  activity?: Activity;
  /** Leaves a line for the turn that is running, if that takes one. */
  steer?(text: string): SentLine | undefined;
  aside?: Aside;
  remote?: RemoteControl;
}

/** A command that only the REPL has, or that it runs in its own way. */
export interface Builtin {
  name: string;
  aliases?: string[];
  hint?: string;
  summary: string;
  /** It runs as soon as it is typed, and does not wait in the queue. */
  atOnce?: boolean;
  /** It changes nothing, so it need not wait for a running command. */
  looks?: boolean;
  /** Whether, with these words after it, it changes the mode or the model of later prompts. */
  redirects?(rest: string): boolean;
  /** Why a remote client may not use it. */
  local?: string;
  run(repl: Repl, rest: string): void | Promise<void>;
}

/** One of Plank's ordinary commands. */
export interface CommandInfo extends Traits {
  /** Its words, such as `models pull`. */
  name: string;
  summary: string;
  flags: { name: string; summary: string }[];
  /** Whether it is on the first screen of the help. */
  everyday: boolean;
  /** Whether it runs a model, so that the prompt can stay open while it does. */
  runsModel: boolean;
}

/** Where a running command's output goes. */
export type Listener = Required<Pick<ChildListener, 'user' | 'event' | 'output' | 'error'>>;

export interface RunOptions {
  /** The command gets the terminal to itself, and the listener only a copy of what it prints. */
  attached?: boolean;
  /** Someone else is reading along, so a pager must not take the output. */
  mirrored?: boolean;
}

export interface Run {
  /** The exit code. */
  done: Promise<number>;
  /** As Ctrl-C would. */
  interrupt(): void;
}

/** How the REPL runs commands, each with the REPL's own flags where it takes them. */
export interface Runner {
  commands: readonly CommandInfo[];
  /** The first word of each, once. */
  names: readonly string[];
  start(argv: readonly string[], listener: Listener, options?: RunOptions): Run;
}
