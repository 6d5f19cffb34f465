import type { PlanConfig } from '../config/plan-config.ts';
import type { ProjectHead } from '../git/head.ts';
import type { Message, ToolCall, Usage } from '../models/types.ts';
import type { Changeset, Pending } from '../vfs/changeset.ts';

/** The version of the store's layout and of these records. docs/formats.md describes it. */
export const FORMAT = 2;

/**
 * Every kind of turn. One that `asks` states what the user wants, and one that `carriesOn` works on what was asked
 * before. In one where the `modelEdits`, the model may change files. After an `inert` one, the workspace looks as it did.
 */
const KINDS = {
  root: [],
  tell: ['asks', 'modelEdits'],
  chat: ['asks', 'inert'],
  continue: ['carriesOn', 'modelEdits'],
  resolve: ['asks', 'modelEdits'],
  debug: ['asks', 'modelEdits'],
  build: ['carriesOn', 'modelEdits'],
  subagent: ['asks', 'modelEdits'],
  run: ['asks', 'modelEdits'],
  apply: ['inert'],
  unapply: ['inert'],
  reject: [],
  move: ['inert'],
  pick: [],
  merge: [],
  context: ['inert'],
  config: ['inert'],
  compact: ['inert'],
  exec: [],
  edit: [],
} as const;
export type TurnKind = keyof typeof KINDS;
export const TURN_KINDS = Object.keys(KINDS) as TurnKind[];

export function kindIs(kind: TurnKind, trait: (typeof KINDS)[TurnKind][number]): boolean {
  return (KINDS[kind] as readonly string[] | undefined)?.includes(trait) === true;
}

export const TURN_STATUSES = ['done', 'stopped', 'interrupted', 'failed'] as const;
export type TurnStatus = (typeof TURN_STATUSES)[number];

/** A prompt is what `undo` takes back, and what `log`, `fork` and `rewind` count. */
export function isPrompt({ kind }: { kind: TurnKind }): boolean {
  return kindIs(kind, 'asks');
}

/** How a turn that an outside agent made names it as its `model`. */
export function agentModelId(agent: string): string {
  return `agent/${agent}`;
}

/** The outside agent that made a turn, if one did, as `--agent` takes it. */
export function agentOf({ model }: { model?: string }): string | undefined {
  return /^agent\/(.+)/s.exec(model ?? '')?.[1];
}

/** Words about a turn, after the name of its outside agent if it has one. */
export function withAgent(turn: { model?: string }, text: string): string {
  return agentOf(turn) ? `[${agentOf(turn)}] ${text}` : text;
}

/** What the user asked, as given. `piped` came through standard input, and `file` is where `text` was read from. */
export interface Prompt {
  text: string;
  piped?: string;
  file?: string;
  /** The document that holds `piped` in its place, if that was too large for the window. */
  document?: string;
}

export interface GivenCheck {
  command: string;
  /** Where it runs, if not in the project's root. */
  dir?: string;
}

export interface CheckResult extends GivenCheck {
  passed: boolean;
  /** How many times it ran. */
  tries: number;
  /** It failed from a clean start, and passed with these things that commands left behind. The likeliest cause is first. */
  leftovers?: string[];
  /** The existing tests and configuration that a passing change edits. `failedBefore` is known if the originals fail. */
  editedTests?: { paths: string[]; originalsPass: boolean; failedBefore?: boolean };
  /** The files to which a passing change adds tests, and whether the check passes with those and none of the rest. */
  addedTests?: { paths: string[]; passAlone: boolean };
  /** Why the repair search's guesses among a passing change may be wrong, a sentence each. */
  doubts?: string[];
}

/** A guess of the repair search's. It is pending for as long as the pending changes add the lines `text` to the file. */
export interface Doubt {
  path: string;
  text: string;
  reason: string;
}

/** The conversation starts afresh as `conversation`, and goes on with the turn's messages from index `at`. */
export interface Restart {
  at: number;
  conversation: Message[];
}

/** `turn.json`: one turn alone. */
export interface TurnRecord {
  format: number;
  kind: TurnKind;
  status: TurnStatus;
  /** One line. */
  summary: string;
  /** ISO 8601. */
  time: string;
  prompt?: Prompt;
  messages: Message[];
  restart?: Restart;
  answer?: string;
  /** Why a turn that is not `done` ended. */
  reason?: string;
  /** What a turn that is `done` still needs from the user, such as an answer to the question that it ended with. */
  needsUser?: string;
  model?: string;
  usage?: Usage;
  /** The check that was given for this turn, in place of the plan's. It is there even if it never ran. */
  heldTo?: GivenCheck;
  check?: CheckResult;
  /** The fingerprint of the files that the check ran on. */
  checked?: string;
  /** The hosts that its commands reached. `*` stands for the whole network. */
  hosts?: string[];
  /** On an apply that landed pending commits, how it moved the project's git branch. A merge or a rewrite `reshapes` it. */
  landed?: { branch?: string; from?: string; to: string; reshapes?: boolean };
  /** The project's git HEAD. */
  head?: ProjectHead;
  /** On an apply, the commit of each repository inside the project that it wrote to, by directory; '' for none yet. */
  innerHeads?: Record<string, string>;
  /** The latest apply that the project holds at this turn, the turn's own aside. */
  onApply?: string;
  /** The apply, reject or edit that this turn takes back. */
  undoes?: string;
  /** On a merge from another plan, the turn that was merged. It is no parent, so a push does not carry that plan along. */
  merged?: string;
  /** On a turn that `land` made: what it shares with the others of that landing, and its place in their order. */
  landing?: { id: string; at: number };
  /** In a turn that holds one tool call and no messages, the changed paths that the call did not name. */
  unnamed?: string[];
}

export interface ContextItem {
  /** A `copy` is of a file outside the project, which is read only when it is loaded. */
  kind: 'file' | 'tree' | 'map' | 'url' | 'note' | 'piped' | 'copy';
  /** A project path, an address, or a label. */
  name: string;
  /** The hash of its content when it was last loaded or refreshed. */
  hash?: string;
  tokens: number;
  /** The document that holds its text, where the project does not. */
  document?: string;
  /** The most tokens that a map or a tree may take. */
  budget?: number;
}

/** An edit that waits for a build. `seen` holds the blob that a `write` started from, by its path. */
export interface Proposal extends ToolCall {
  seen?: Record<string, string>;
}

export interface Task {
  text: string;
  done: boolean;
}

/** A server whose counts are higher still is not believed, as nothing would fit. */
export const MOST_SCALE = 2;

/** How the last model's window is used, in tokens. */
export interface WindowUse {
  model: string;
  size: number;
  /** An estimate of the system prompt and the tools. */
  fixed: number;
  /** Where compaction starts. */
  limit: number;
  /** How many tokens the model counts for each one estimated. */
  scale: number;
  /** The window that the model was thought to have, if a refusal showed that `size` is less. `guessed`: it did not say. */
  refused?: { size: number; guessed: boolean };
}

/** `state.json`: what carries forward from turn to turn. Its records have no prototype. */
export interface State {
  config: Partial<PlanConfig>;
  context: ContextItem[];
  tasks: Task[];
  /** Edits that the model made under `--no-build`. */
  proposals: Proposal[];
  /** Set while plan mode holds changes back. `plan` is what awaits approval. */
  planMode?: { plan?: string };
  /** Set while work in a worktree is unfinished. `plan` is the worktree's plan in which it is pending. */
  worktree?: { name: string; plan?: string };
  window?: WindowUse;
  doubts?: Doubt[];
  /** For each file, the blob that the model last saw whole or wrote. */
  seen: Record<string, string>;
  /** Texts that are no project file, by name, as blobs. A name holds no `/`. */
  documents: Record<string, string>;
  /** Paths whose pending change takes back an apply. */
  undoing: string[];
}

/** A turn's whole content, before it has an id. */
export interface UnsavedTurn extends Pending {
  parent?: string;
  /** A second parent, which keeps an apply of another branch reachable from this one. */
  keeps?: string;
  record: TurnRecord;
  state: State;
  /** What this turn wrote to the project. */
  applied?: Changeset;
}

export interface StoredTurn extends UnsavedTurn {
  id: string;
}

/** The latest apply that the project holds once a turn has ended. */
export function applyAt({ id, record }: Pick<StoredTurn, 'id' | 'record'>): string | undefined {
  return record.kind === 'apply' ? id : record.onApply;
}

/** A state that shares nothing with `from`, and has every field. */
export function copyState(from: Partial<State> = {}): State {
  const { seen, documents, ...rest } = structuredClone(from);
  const dictionary = (entries: object | undefined): Record<string, string> =>
    Object.assign(Object.create(null), entries);
  const empty = { config: {}, context: [], tasks: [], proposals: [], undoing: [] };
  return { ...empty, ...rest, seen: dictionary(seen), documents: dictionary(documents) };
}
