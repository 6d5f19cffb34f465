// Keeps the state in step with the plan, whoever moves it.
import type { Comparison, FileReview, ListedFile, PageData, Status } from '../protocol.ts';
import { call } from './api.ts';
import { current, lineKey, nextShownCard, reveal } from './cursor.ts';
import { openComments, save, takeComments } from './drafts.ts';
import { byId, type Card, isFolded, isSame, redraw, say, state, visibleHunks } from './state.ts';

/** A file with more changed lines than this is drawn only when asked for. */
const LARGE = 1500;
/** A verdict that comes this soon after a change was meant for what was there before. */
const FRESH_MS = 800;

export function isLarge({ file }: Card): boolean {
  return file.added + file.removed > LARGE;
}

export function load(card: Card, comparison = state.data?.comparison): Promise<void> {
  const { path, versions } = card.file;
  card.loading ??= call<FileReview>('file', { path, versions, comparison })
    .then(
      (review) => Object.assign(card, { review, keys: sectionKeys(review), failure: undefined }),
      (error: Error) => Object.assign(card, { loading: undefined, failure: error.message }),
    )
    .then(() => {
      if (state.cards.get(path) === card) redraw();
    });
  return card.loading;
}

function sectionKeys({ diff }: FileReview): string[] {
  const counts = new Map<string, number>();
  return diff.sections.map(({ lines }) => {
    const text = lines.map(({ sign, spans }) => sign + spans.map((span) => span.text).join('')).join('\n');
    counts.set(text, (counts.get(text) ?? 0) + 1);
    return `${counts.get(text)} ${text}`;
  });
}

const near = new Set<Element>();
let watcher: IntersectionObserver | undefined;

/** Has a card's lines fetched whenever it is near the screen. */
export function watchCard(element: Element | undefined): void {
  watcher ??= new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        near[isIntersecting ? 'add' : 'delete'](target);
        if (!target.isConnected) watcher?.unobserve(target);
      }
      loadNearCards();
    },
    { root: byId('main'), rootMargin: '1200px' },
  );
  if (element) watcher.observe(element);
}

function pathOf(element: Element): string {
  return (element as HTMLElement).dataset.path ?? '';
}

export function loadNearCards(): void {
  for (const path of [state.cursor.path ?? '', ...[...near].map(pathOf)]) {
    const card = state.cards.get(path);
    if (card && !card.failure && !isLarge(card) && !isFolded(card)) void load(card);
  }
}

/** The names in an address such as `#main..retry`. */
export function endsIn(hash: string): Comparison | undefined {
  const [from, to] = hash.slice(1).split('..').map(decodeURIComponent);
  return from && to ? { from, to } : undefined;
}

let latest = 0;

/** Drops the answer to any refresh that is under way. */
export function cancelRefresh(): void {
  latest++;
}

/** Draws the plan as it is now. While verdicts are under way it does nothing, since the last of them ends with one. */
export async function refresh(): Promise<void> {
  if (state.requests.length === 0) await fetchAndShow(() => () => false);
}

/**
 * Fetches the plan and the lines of the open files that changed, and then shows it all in one step. `adopt` runs at that
 * step, and gives the test for a file that the page itself changed.
 */
export async function fetchAndShow(adopt: () => (path: string, file?: ListedFile) => boolean): Promise<void> {
  const [request, { hash }, asked] = [++latest, location, new Map(state.comments)];
  const data = await call<PageData>('overview', { comparison: endsIn(hash), drafts: openComments() }).catch((error) => {
    if (!hash || error.status !== 400) throw error;
    history.replaceState(null, '', '.');
    say({ text: error.message, failed: true });
  });
  if (!data) return fetchAndShow(adopt);
  const old = hash === state.hash ? state.cards : new Map<string, Card>();
  const cardFor = (file: ListedFile): Card => {
    const card = old.get(file.path);
    return card && isSame(card.file, file) ? card : { file };
  };
  const cards = new Map(data.files.map((file) => [file.path, cardFor(file)]));
  const reloaded = [...cards.values()].filter((card) => !card.review && old.get(card.file.path)?.review);
  await Promise.all(reloaded.map((card) => load(card, data.comparison)));
  await composed;
  if (request !== latest) return;

  const [earlier, was, isNewView] = [state.data, current(), hash !== state.hash || !state.data];
  const isOwn = adopt();
  takeComments(data, asked);
  Object.assign(state, { data, hash, cards, viewed: new Map(data.viewed) });
  const changed = [...new Set([...old.keys(), ...cards.keys()])].filter((path) => old.get(path) !== cards.get(path));
  const foreign = isNewView ? [] : changed.filter((path) => !isOwn(path, cards.get(path)?.file));
  for (const path of foreign) state.folded.delete(path);
  if (isNewView) state.cursor = { hunk: 0 };
  followCursor(was, foreign);
  if (foreign.length > 0 || (!isNewView && !isSame(earlier?.latest, data.latest))) markFresh(foreign);
  document.title = `${data.plan} · Plank review`;
  redraw();
  if (isNewView) byId('main').scrollTo(0, 0);
  if (!earlier) reveal('#plan-tree .current', 'nearest');
}

/** Keeps the cursor on its hunk and line. A file that takes the cursor over unasked is added to `foreign`. */
function followCursor(was: ReturnType<typeof current>, foreign: string[]): void {
  const { cursor } = state;
  const { card } = current();
  if (!card) {
    const next = nextShownCard()?.file.path;
    if (next !== undefined && foreign.includes(cursor.path ?? '')) foreign.push(next);
    state.cursor = { path: next, hunk: 0 };
  } else if (card !== was.card && was.hunk) {
    const hunks = visibleHunks(card);
    const same = hunks.findIndex(({ key }) => key === was.hunk?.key);
    if (same !== -1 && foreign.includes(card.file.path)) cursor.hunk = same;
    const line = was.line && hunks[same]?.section.lines[was.hunk.section.lines.indexOf(was.line)];
    cursor.line = line && lineKey(line);
  }
}

let freshTimer = 0;

/** Holds verdicts back for a moment. */
export function markFresh(paths: readonly string[]): void {
  for (const path of paths) state.fresh.add(path);
  state.shifted = true;
  clearTimeout(freshTimer);
  freshTimer = window.setTimeout(() => {
    state.fresh.clear();
    state.shifted = false;
    redraw();
  }, FRESH_MS);
}

let composed: Promise<unknown> | undefined;

/** An input method loses its half-written word if its box is replaced, so new data waits for the word's end. */
export function holdWhileComposing({ target }: Event): void {
  composed = new Promise((resolve) => {
    for (const ending of ['compositionend', 'blur'])
      target?.addEventListener(ending, () => setTimeout(resolve), { once: true });
  });
}

let printed = 0;

/** Asks what has changed, fetches that, and says how a turn or a check ended. */
export async function catchUp(): Promise<void> {
  const before = state.activity;
  const polled = (): string =>
    JSON.stringify([state.activity, state.output, state.printedFor, state.checkQuestion, state.offline]);
  const drawn = polled();
  try {
    void save();
    const status = await call<Status>('status');
    const { number, kind, running, failure, printedFor } = status;
    if (status.printed !== printed || (kind === 'check' && number !== before?.number)) {
      state.output = (await call<{ text: string }>('output')).text;
      printed = status.printed;
    }
    if (status.stamp !== state.data?.stamp || status.revision !== state.data.revision) await refresh();
    // A task that this page started meanwhile is newer than the answer.
    if (state.activity !== before) return;
    Object.assign(state, { activity: { number, kind, running, failure }, printedFor, offline: undefined });
    if (status.question && status.question.id !== state.checkQuestion?.id) markFresh([]);
    state.checkQuestion = status.question;
    const hasEnded = before && !running && (before.running || before.number !== number);
    if (hasEnded && failure)
      say({ text: kind === 'turn' ? `${failure} Your comments are kept.` : failure, failed: true });
    else if (hasEnded && kind === 'turn') say({ text: 'The model has answered.' });
  } catch (error) {
    Object.assign(state, { activity: undefined, checkQuestion: undefined, offline: (error as Error).message });
  }
  if (polled() !== drawn) redraw();
}
