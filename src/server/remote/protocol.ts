// docs/formats.md describes these messages, which are a contract.

/** What a line was before it was styled for a terminal, so that a page can lay it out for its own screen. */
export interface Source {
  /** `output` is a command's, and `none` a line that the page has no use for. */
  kind: 'markdown' | 'patch' | 'output' | 'none';
  text: string;
  /** Whether a block that can be read without the lines before it starts here. */
  starts?: boolean;
}

export interface PageLine {
  text: string;
  source?: Source;
}

/** What the REPL shows besides its transcript. Texts may hold a terminal's colour codes, and no other escape. */
export interface Shown {
  /** What is still changing: an unfinished reply, the file list, the activity, the queue, a side answer. */
  live: string[];
  /** The same, with its parts apart. */
  parts: { reply: PageLine[]; rows: string[]; aside?: { question: string; answer: PageLine[]; done: boolean } };
  status: string;
  busy: boolean;
  /** Tells the running command from any other. */
  activity?: number;
  /** Whether a prompt would steer the running turn. */
  steers: boolean;
  /** `plan` is the Markdown that the question is about, if it asks to approve one. `text` holds it too. */
  question?: { id: number; text: string; plan?: string };
}

/** A text that keeps this many characters at the start and at the end of the one before it. */
export type Edit = [head: number, middle: string, tail: number];

export type ToClient =
  /** Comes first, and again when the client is granted control. */
  | { type: 'access'; id: number; drives: boolean }
  /** `end` counts the transcript's lines up to the last of these. */
  | { type: 'lines'; lines: string[]; sources: (Source | null)[]; end: number }
  | ({ type: 'shown' } & Shown)
  /** In place of `shown`, for the page: an edit to each of the texts that `toTexts` gives. */
  | { type: 'edits'; edits: Edit[] }
  | { type: 'refused'; reason: string }
  | { type: 'ack'; seq: number; refused?: string }
  | { type: 'pong' };

export type Command =
  | { type: 'line'; text: string; waits?: boolean }
  | { type: 'interrupt'; activity?: number }
  /** Closes the side answer. */
  | { type: 'dismiss' }
  | { type: 'answer'; id: number; yes: boolean };

/** A command with a `seq` is acknowledged, and is carried out once however often it is sent. */
export type FromClient = (Command & { seq?: number }) | { type: 'ping' };

/** The codes with which the server closes a socket for good. The close frame's reason is for the user. */
export const CLOSED = { ended: 1001, replaced: 4000 };
