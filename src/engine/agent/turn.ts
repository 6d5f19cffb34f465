import type { Settings } from '../../config/settings.ts';
import type { ErrorKind, Hint } from '../../errors.ts';
import type { Message, Model, ModelRequest, Reply, ToolCall, Usage, UserMessage } from '../../models/types.ts';
import type { Outcome } from '../../sandbox/options.ts';
import type { TurnRecord } from '../../store/format.ts';
import type { Steering } from '../../store/steering.ts';
import type { Changeset } from '../../vfs/changeset.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import type { Ending, Limit } from '../base/events.ts';
import type { Budget } from './budget.ts';
import type { TurnRequest } from './request.ts';
import type { Input, Tool, ToolContext, ToolResult } from './tools/tool.ts';

/** A turn that is running. */
export interface Turn extends ToolContext {
  readonly request: TurnRequest;
  readonly settings: Settings;
  readonly model: Model;
  readonly budget: Budget;
  readonly acting: Acting;
  /** What will be stored. Add messages with `add`. */
  readonly record: TurnRecord;
  /** All that the next request holds, this turn's messages included. */
  readonly conversation: readonly Message[];
  /** The prompt's text once the parts have rewritten it, without what was piped. */
  readonly asked: string;
  /** The workspace's changes when the turn began. */
  readonly before: Changeset;
  /** The branch's workspace, which is what the turn stores. It is `workspace` too, unless the turn has moved. */
  readonly own: { workspace: Workspace; before: Changeset };
  /** For a `parallel` tool: settles once the calls before this one have ended. */
  readonly earlierCalls?: Promise<unknown>;
  readonly system: string;
  readonly tools: readonly Tool<Turn>[];
  /** The input tokens that the model counted for the last step. */
  readonly counted?: number;
  /** Where the user's lines wait for the next step. A turn that no branch records has none. */
  readonly steering?: Pick<Steering, 'take' | 'takeOrClose' | 'close'>;
  /** The latest run of the check that `record.check` tells of. */
  checkRun?: Outcome;
  /** Set by `stop`. */
  readonly stopped?: Ending;
  /** Makes the turn so far outlast a crash, for a step that takes long. A turn that no branch records has none. */
  save?(): Promise<void>;
  add(...messages: (Message | undefined)[]): void;
  /** Has the tools and the parts work on another workspace from now on. */
  moveTo(workspace: Workspace): void;
  /** Starts the conversation afresh, as compaction does. The record keeps the turn's own messages. */
  restart(conversation: Message[]): void;
  /** Counts tokens that were spent outside the loop's own steps. */
  spend(usage: Usage): void;
  /** Ends the turn as `stopped` after the present step. `kind` decides the exit code, which is 0 without one. */
  stop(reason: Hint, kind?: ErrorKind, limit?: Limit): void;
}

/** A turn as its loop sees it. */
export interface RunningTurn extends Turn {
  parts: readonly TurnPart[];
  acting: Turn['acting'];
  tools: Turn['tools'];
  system: string;
  asked: string;
  resultBytes: number;
  counted?: number;
  stopped?: Turn['stopped'];
}

/** How a step's tool calls come about. The model makes them itself, unless a part brings another way. */
export interface Acting {
  /** Gives one step's reply. */
  respond: Model['respond'];
  /** Whether the next step sends the conversation, which must then fit the window. */
  sendsConversation(): boolean;
  /** What the model is sent of a request that holds the conversation. */
  sent(request: ModelRequest): ModelRequest;
  /** Whether the model knows what its own calls did to a file. */
  remembersEdits: boolean;
  /** Plank's advice to the model, in the words that it needs, or nothing if it has no use for it. */
  advice(
    topic: 'chat' | 'directory' | 'surroundings' | 'nudge' | 'tasks' | 'planning' | 'approved',
    content: string,
  ): UserMessage | undefined;
}

export interface Call extends ToolCall {
  tool: Tool<Turn>;
  input: Input;
}

export type PlainCall = Pick<Call, 'name' | 'input'>;

/** One feature's share in a turn. `parts.ts` lists them; each is made for one turn, and called in that order. */
export interface TurnPart {
  /** These must not depend on the mode or the prompt, or a request would not begin with the one before. */
  tools?: readonly Tool<Turn>[];
  system?: string;
  acting?: Acting;
  rewritePrompt?(text: string, turn: Turn): Promise<string>;
  /** Runs before the prompt is added. If this or `rewritePrompt` throws, no turn is recorded. */
  begin?(turn: Turn): Promise<void>;
  /** Takes the place of the model's steps. */
  steps?(turn: Turn, afterStep?: () => Promise<void>): Promise<void>;
  /** Runs before a line that the user sent during the turn is added, and may refuse it by throwing. */
  beforeSteering?(text: string, turn: Turn): Promise<void>;
  beforeStep?(turn: Turn): Promise<void>;
  /** Runs when a step's request has failed. If a part gives `true`, the step starts again. */
  recover?(error: unknown, turn: Turn): boolean;
  /** Runs when the model has named a tool and is still writing its arguments, if its server tells of that. */
  beforeArguments?(tool: string, turn: Turn): void;
  /** May change a reply in place, before it is added to the conversation. */
  amendReply?(reply: Reply, turn: Turn): void;
  /** May give other calls that take this one's place. Each runs through every part, until one fails. */
  expandCall?(call: Call, turn: Turn): Promise<PlainCall[] | undefined>;
  /**
   * May refuse a call, by throwing or by a failed result, or add to its result. `run` never rejects unless aborted.
   * Later parts and the tool see `view` in place of the turn.
   */
  aroundCall?(call: Call, turn: Turn, run: (view?: Turn) => Promise<ToolResult>): Promise<ToolResult>;
  /** Runs when the model has finished. The first part to give a message makes the turn go on with it. */
  finish?(turn: Turn): Promise<UserMessage | undefined>;
  /** Runs once however the turn ends, after it is stored. A failure here is only a notice. */
  close?(turn: Turn): Promise<void>;
}

export type MakePart = (turn: Turn) => TurnPart | undefined | Promise<TurnPart | undefined>;
