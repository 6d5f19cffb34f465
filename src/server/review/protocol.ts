// What the review page and its server say to each other.

import type { Overview } from '../../engine/review-page.ts';
import type { Markup } from '../../render/markup.ts';

export type { Comparison } from '../../engine/changes.ts';
export type { TreeRow } from '../../engine/history.ts';
export type * from '../../engine/review-page.ts';
export type { DiffLine, Section } from '../../render/file-diff.ts';

/** The last long task that a page started: a turn that answers its comments, or the check. */
export interface Activity {
  /** Counts the tasks, so that a page can tell its own from the one before. */
  number: number;
  kind?: 'turn' | 'check';
  running: boolean;
  /** Why it did not finish. */
  failure?: string;
}

/** What the running check asks. `POST /answer` takes its `id`, and `yes`. */
export interface Question {
  id: number;
  text: string;
}

/** `GET /status`, which the page polls. */
export interface Status extends Activity {
  /** Changes when a branch moves, or a file of the last overview changes, or the check goes out of date. */
  stamp: string;
  /** Changes with the comments and the viewed files. */
  revision: number;
  /** The length of all that the last check printed. `GET /output` gives its end. */
  printed: number;
  /** The turn whose result that output belongs to. */
  printedFor?: string;
  question?: Question;
}

/** Any verdict may be answered with a question. Nothing was done: send it back in `agreed` to go ahead. */
export interface Asked {
  question?: string;
}

/** `POST /overview`. */
export interface PageData extends Overview {
  stamp: string;
  answer?: Markup;
}
