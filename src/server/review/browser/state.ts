// All that the page shows. Whatever changes it calls `redraw`; the templates in view/ only read it.
import type {
  Activity,
  ConflictHunk,
  FileReview,
  ListedFile,
  PageData,
  Part,
  PlacedComment,
  Question,
  Section,
} from '../protocol.ts';

export type Layout = 'split' | 'unified';

/** One version of a file's change. Its diff is fetched when it comes near the screen. */
export interface Card {
  file: ListedFile;
  review?: FileReview;
  /** For each section, a key that stays the same while its lines do. */
  keys?: string[];
  loading?: Promise<void>;
  failure?: string;
}

/** A verdict, or the undoing of one, from when it is asked for until its result is drawn. */
export interface Request {
  route: 'apply' | 'reject' | 'conflict' | 'undo';
  /** What it acts on, by path, as that was drawn. An apply or a reject hides them at once. */
  parts: Map<string, Part>;
  /** The same, as they were by the time that it was sent. */
  sent?: Map<string, Part>;
  body?: object;
  /** What to say when it is done. */
  done: string;
  result?: { turn?: string; left?: [string, Part['versions']][]; paths?: string[] };
}

interface State {
  data?: PageData;
  /** The part of the address, after the `#`, that `data` was fetched for. */
  hash: string;
  cards: Map<string, Card>;
  comments: Map<string, PlacedComment>;
  /** The id of the comment whose box has the focus. It is drawn whatever happens to its file. */
  editing?: string;
  viewed: Map<string, string>;
  /** Files that were folded or opened by hand. */
  folded: Map<string, boolean>;
  /** Where the keys act: a file, one of its visible hunks, and perhaps a line such as `new:12`. */
  cursor: { path?: string; hunk: number; line?: string };
  requests: Request[];
  /** Files that something else changed a moment ago. `shifted` is set for as long, whatever it was that changed. */
  fresh: Set<string>;
  shifted: boolean;
  filter: string;
  layout: Layout;
  /** Whether the trees cover a narrow screen. */
  drawer: boolean;
  activity?: Activity;
  /** What the check has printed, and what it asks. */
  output: string;
  /** The turn whose result the output belongs to. */
  printedFor?: string;
  checkQuestion?: Question;
  offline?: string;
  toast?: { text: string; failed?: boolean; undo?: () => void };
  question?: { text: string; verb: string };
}

export const state: State = {
  hash: '',
  cards: new Map(),
  comments: new Map(),
  viewed: new Map(),
  folded: new Map(),
  cursor: { hunk: 0 },
  requests: [],
  fresh: new Set(),
  shifted: false,
  filter: '',
  layout: 'split',
  drawer: false,
  output: '',
};

/** Draws the state before it returns, so that the next key meets what this one did. */
export function redraw(): void {
  document.dispatchEvent(new Event('redraw'));
}

const TOAST_MS = 10_000;
const FAILURE_MS = 15_000;
let toastTimer = 0;

/** Says something for a few seconds, or with nothing, takes that away. */
export function say(toast?: State['toast']): void {
  state.toast = toast;
  clearTimeout(toastTimer);
  if (toast) toastTimer = window.setTimeout(() => say(), toast.failed ? FAILURE_MS : TOAST_MS);
  redraw();
}

export function sayFailure(error: unknown): void {
  say({ text: (error as Error).message, failed: true });
}

export function matchesFilter(path: string): boolean {
  const plain = (text: string): string => text.normalize().toLowerCase();
  return state.filter === '' || plain(path).includes(plain(state.filter.trim()));
}

export function isShown(card: Card): boolean {
  return matchesFilter(card.file.path) && !settlingParts(card).some(({ edits }) => !edits);
}

export function shownCards(): Card[] {
  return [...state.cards.values()].filter(isShown);
}

/** What a mark of "viewed" is tied to. Applying a hunk leaves it as it is. */
export function viewedVersion({ versions: { base, file } }: ListedFile): string {
  return file ? `${file.mode} ${file.oid}` : `deleted ${base?.oid}`;
}

export function isViewed({ file }: Card): boolean {
  return !state.data?.comparison && state.viewed.get(file.path) === viewedVersion(file);
}

export function isFolded(card: Card): boolean {
  return state.folded.get(card.file.path) ?? isViewed(card);
}

export function isConflicted({ file }: Card): boolean {
  return state.data?.conflicts.includes(file.path) === true;
}

export interface Hunk {
  section: Section;
  /** Its place among all of the file's sections. */
  index: number;
  key: string;
}

export function visibleHunks(card: Card): Hunk[] {
  if (!card.review || isFolded(card)) return [];
  const settling = settlingParts(card);
  return card.review.diff.sections
    .map((section, index) => ({ section, index, key: card.keys?.[index] ?? '' }))
    .filter(({ section }) => !settling.some(({ edits }) => isSame(edits, section.edits)));
}

/** The conflicts for which no choice has been given. `undefined` stands for a conflict over the whole file. */
export function openConflicts(card: Card): (ConflictHunk | undefined)[] {
  if (!card.review || !isConflicted(card)) return [];
  const chosen = settlingParts(card, ['conflict']).map(({ edits }) => edits?.[0]?.newStart);
  const { conflicts } = card.review;
  return (conflicts.length > 0 ? conflicts : [undefined]).filter((hunk) => !chosen.includes(hunk?.start));
}

function settlingParts({ file }: Card, routes: Request['route'][] = ['apply', 'reject']): Part[] {
  return state.requests.flatMap(({ route, parts }) => {
    const part = routes.includes(route) && parts.get(file.path);
    return part && sameVersions(part.versions, file.versions) ? part : [];
  });
}

export function sameVersions(a: Part['versions'], b: Part['versions']): boolean {
  const named = ({ from, base, file }: typeof a): unknown[] => [from, base?.oid, base?.mode, file?.oid, file?.mode];
  return isSame(named(a), named(b));
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}
