// Verdicts name the versions that were drawn when they were asked for. They go to the server one at a time, in order.

import { keptLines } from '../../../render/conflict-choice.ts';
import { counted } from '../../../render/text.ts';
import type { Asked, Choice, ConflictHunk, ListedFile, Part, Verdict } from '../protocol.ts';
import { call } from './api.ts';
import { current, goToFile, nextShownCard, point, reveal } from './cursor.ts';
import {
  byId,
  type Card,
  type Hunk,
  isFolded,
  openConflicts,
  type Request,
  redraw,
  sameVersions,
  say,
  sayFailure,
  shownCards,
  state,
  visibleHunks,
} from './state.ts';
import { cancelRefresh, fetchAndShow, markFresh } from './sync.ts';

const WORDS = { apply: { verb: 'Apply', done: 'Applied' }, reject: { verb: 'Reject', done: 'Rejected' } };

/** The turns of this page's own verdicts, for the key that undoes the last. */
const given: string[] = [];
let isSending = false;

/** The card at the cursor, if a key may settle it now. Otherwise says why not, or scrolls to it. */
function cardForKey(selector: string): Card | undefined {
  const { card } = current();
  if (!card || location.hash || state.hash) return undefined;
  if (state.fresh.has(card.file.path))
    return void say({ text: `${card.file.path} changed just now, so nothing was done.` });
  const target = document.querySelector(selector) ?? document.querySelector('.file.cursor');
  const [outer, inner] = [byId('main').getBoundingClientRect(), target?.getBoundingClientRect()];
  if (inner && inner.top < outer.bottom && inner.bottom > outer.top) return card;
  return void target?.scrollIntoView();
}

/** Whether a click may settle something. The second half of a double click would hit what slid under the pointer. */
export function mayClick({ detail }: MouseEvent): boolean {
  if (state.shifted) say({ text: 'The page changed just now, so nothing was done.' });
  return !state.shifted && detail <= 1;
}

export function settleAtCursor(verdict: Verdict, extent: 'hunk' | 'file'): void {
  const card = cardForKey(`.${extent}.cursor`);
  const { hunk } = current();
  if (!card) return;
  const { path, sections, divisible } = { ...card.file, ...card.review?.diff };
  if (extent === 'file' || (sections?.length === 0 && !isFolded(card))) settle(verdict, card);
  else if (!hunk) say({ text: `No hunk of ${path} is shown yet, so nothing was done.` });
  else if (divisible || sections?.length === 1) settle(verdict, card, hunk);
  else say({ text: `${path} can only be taken whole, with A or R.` });
}

/** Applies or rejects a hunk, or with none, the file. The cursor goes on to what follows it. */
export function settle(verdict: Verdict, card: Card, hunk?: Hunk): void {
  const { path, versions } = card.file;
  const hunks = visibleHunks(card);
  const edits = hunk && hunks.length > 1 ? hunk.section.edits : undefined;
  const done = `${WORDS[verdict].done} ${edits ? 'a hunk of ' : ''}${path}.`;
  enqueue({ route: verdict, parts: new Map([[path, { path, versions, edits }]]), done });
  const index = hunks.findIndex(({ key }) => key === hunk?.key);
  state.cursor = { path, hunk: index };
  if (edits && index < hunks.length - 1) point(card, index);
  else {
    const next = nextShownCard();
    point(next, next === card ? index - 1 : 0);
  }
  if (!reveal('.hunk.cursor .hunk-head', 'nearest')) reveal('.file.cursor .file-head', 'nearest');
}

/** Asks, then applies or rejects every file that the filter showed when it asked. */
export async function settleAll(verdict: Verdict): Promise<void> {
  const parts = new Map(shownCards().map(({ file: { path, versions } }) => [path, { path, versions }]));
  const { verb, done } = WORDS[verdict];
  const files = counted(parts.size, 'file');
  if (!(await agrees(`${verb} the changes to ${files}?`, verb))) return;
  enqueue({ route: verdict, parts, done: `${done} ${files}.` });
  redraw();
}

export function settleConflict(
  { file: { path, versions } }: Card,
  hunk: ConflictHunk | undefined,
  choice: Choice,
): void {
  // The edit tells later choices how far this one moves their lines.
  const edits = hunk && [{ start: 0, end: keptLines(hunk, choice).length, newStart: hunk.start, newEnd: hunk.end }];
  const parts = new Map([[path, { path, versions, edits }]]);
  enqueue({ route: 'conflict', parts, body: { choice }, done: `Settled a conflict in ${path}.` });
  redraw();
}

export function settleFirstConflict(choice: Choice): void {
  const card = cardForKey('.file.cursor .conflict');
  const open = card ? openConflicts(card) : [];
  if (card && open.length > 0) settleConflict(card, open[0], choice);
}

/** Takes back a verdict, or with none named, the last one that this page gave. */
export function undo(turn?: string): void {
  enqueue({ route: 'undo', parts: new Map(), body: turn === undefined ? undefined : { turn }, done: 'Undone.' });
}

function enqueue(request: Request): void {
  state.requests.push(request);
  if (!isSending) void sendAll();
}

async function sendAll(): Promise<void> {
  isSending = true;
  cancelRefresh();
  const waiting = (): Request | undefined => state.requests.find(({ result }) => !result);
  while (waiting()) {
    let last: Request | undefined;
    try {
      for (let next = waiting(); next; next = waiting()) {
        next.result = await send(next);
        last = next;
      }
    } catch (error) {
      // Those behind it were aimed at a page on which it had worked.
      const dropped = state.requests.filter(({ result }) => !result);
      state.requests = state.requests.filter(({ result }) => result);
      const later = dropped.length > 1 ? ` Not done either: ${counted(dropped.length - 1, 'later action')}.` : '';
      const card = state.cards.get([...(dropped[0]?.parts.keys() ?? [])][0] ?? '');
      if (card && !state.editing) state.cursor = { path: card.file.path, hunk: 0 };
      if (card) markFresh([card.file.path]);
      last = undefined;
      await fetchAndShow(adoptResults).catch(() => {});
      say({ text: (error as Error).message + later, failed: true });
      continue;
    }
    await fetchAndShow(adoptResults).then(() => report(last), sayFailure);
  }
  // Only if the server could not be reached are any left.
  state.requests = [];
  isSending = false;
  redraw();
}

function report(request: Request | undefined): void {
  const { turn, paths } = request?.result ?? {};
  if (request) say({ text: request.done, undo: request.route === 'undo' || !turn ? undefined : () => undo(turn) });
  if (paths && !state.editing && state.requests.length === 0)
    goToFile(paths.map((path) => state.cards.get(path)).find(Boolean));
}

async function send(request: Request): Promise<NonNullable<Request['result']>> {
  const { route } = request;
  request.sent = rebasedParts(request);
  const body = bodyOf(request, [...request.sent.values()]);
  for (const agreed: string[] = []; ; ) {
    const { question, ...result } = await call<Asked & { turn?: string; verdict?: { id: string; summary: string } }>(
      route,
      { ...body, agreed },
    );
    if (question === undefined) {
      if (!result.verdict) given.push(result.turn ?? '');
      else if (given.includes(result.verdict.id)) given.splice(given.indexOf(result.verdict.id), 1);
      if (result.verdict) request.done = `Undid: ${result.verdict.summary}.`;
      return result;
    }
    if (!(await agrees(question, 'Go ahead'))) throw new Error('Nothing was changed.');
    agreed.push(question);
  }
}

function bodyOf({ route, body }: Request, parts: Part[]): object {
  if (route === 'undo') return body ?? { turn: lastGiven() };
  return route === 'conflict' ? { ...body, ...parts[0], start: parts[0]?.edits?.[0]?.newStart } : { parts };
}

function lastGiven(): string {
  const turn = given.at(-1);
  if (!turn)
    throw new Error(
      "Nothing has been applied or rejected on this page. The plan's tree has an Undo beside earlier ones.",
    );
  return turn;
}

/** A part as it is after the hunks of its file that were settled since it was drawn. */
function rebased(drawn: Part): Part {
  let part = drawn;
  for (const { route, result, sent } of state.requests) {
    const [settled, left] = [sent?.get(part.path), result?.left?.find(([path]) => path === part.path)?.[1]];
    if (!settled?.edits || !left || !sameVersions(settled.versions, part.versions)) continue;
    const above = settled.edits;
    const edits = part.edits?.map(({ start, end, newStart, newEnd }) => {
      const grown = above.reduce(
        (sum, e) => sum + (e.newStart < newStart ? e.newEnd - e.newStart - (e.end - e.start) : 0),
        0,
      );
      return route === 'apply'
        ? { start: start + grown, end: end + grown, newStart, newEnd }
        : { start, end, newStart: newStart - grown, newEnd: newEnd - grown };
    });
    part = { ...part, versions: left, edits };
  }
  return part;
}

/** Forgets the requests that are done, as their results are about to be drawn. Gives the test for a file that they changed. */
function adoptResults(): (path: string, file?: ListedFile) => boolean {
  const expected = new Map<string, Part['versions'] | undefined>();
  for (const { parts, result } of state.requests) {
    for (const path of result ? [...parts.keys(), ...(result.paths ?? [])] : []) expected.set(path, undefined);
    for (const [path, versions] of result?.left ?? []) expected.set(path, versions);
  }
  const waiting = state.requests.filter(({ result }) => !result);
  for (const request of waiting) request.parts = rebasedParts(request);
  state.requests = waiting;
  return (path, file) => {
    const versions = expected.get(path);
    return expected.has(path) && (!versions || (file !== undefined && sameVersions(versions, file.versions)));
  };
}

function rebasedParts({ parts }: Request): Map<string, Part> {
  return new Map([...parts].map(([path, part]) => [path, rebased(part)]));
}

async function agrees(text: string, verb: string): Promise<boolean> {
  // A question that took the focus from a box would be answered by the next space.
  while (document.activeElement?.matches('textarea, input[type=search]') || document.querySelector('dialog[open]')) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  state.question = { text, verb };
  redraw();
  const dialog = Object.assign(byId<HTMLDialogElement>('confirm'), { returnValue: '' });
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener('close', resolve, { once: true }));
  return dialog.returnValue === 'agreed';
}
