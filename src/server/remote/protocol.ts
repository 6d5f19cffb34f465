/** What the REPL shows besides its transcript. Texts may hold a terminal's colour codes, and no other escape. */
export interface Shown {
  /** What is still changing: an unfinished reply, the file list, the activity, the queue, a side answer. */
  live: string[];
  status: string;
  busy: boolean;
  question?: { id: number; text: string };
}

export type ToClient =
  /** Comes first, and again when the client is granted control. */
  | { type: 'access'; id: number; drives: boolean }
  | { type: 'lines'; lines: string[] }
  | ({ type: 'shown' } & Shown)
  | { type: 'refused'; reason: string };

export type FromClient =
  | { type: 'line'; text: string }
  | { type: 'interrupt' }
  /** Closes the side answer. */
  | { type: 'dismiss' }
  | { type: 'answer'; id: number; yes: boolean };
