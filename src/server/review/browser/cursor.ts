import { type Card, cardAt, isLarge, load, shownCards } from './cards.ts';
import { all } from './dom.ts';

/** Where the keys act: a file, one of its hunks, and perhaps one of that hunk's cells of code. */
const cursor: { path?: string; hunk: number; line?: string } = { hunk: 0 };

export function current(): { card?: Card; hunk?: HTMLElement; cell?: HTMLElement } {
  const card = cardAt(cursor.path);
  const hunks = card ? hunksOf(card) : [];
  const hunk = hunks[Math.min(cursor.hunk, hunks.length - 1)];
  const cell = hunk && all(`[data-line="${cursor.line}"]`, hunk).at(-1);
  return { card, hunk, cell };
}

export function point(card: Card | undefined, hunk = 0, line?: string): void {
  Object.assign(cursor, { path: card?.file.path, hunk, line });
  markCursor();
  document.querySelector('.leaf.cursor')?.scrollIntoView({ block: 'nearest' });
}

/** Marks the cursor again, after the page was redrawn. */
export function markCursor(): void {
  for (const element of all('.cursor')) element.classList.remove('cursor');
  const { card, hunk, cell } = current();
  const leaf = card && document.querySelector(`.leaf[data-path="${encodeURIComponent(card.file.path)}"]`);
  for (const element of [card?.element, hunk, cell, leaf]) element?.classList.add('cursor');
}

export async function goToFile(card: Card | undefined, hunk: 'first' | 'last' = 'first'): Promise<void> {
  if (!card) return;
  if (!isLarge(card)) await load(card);
  point(card, hunk === 'last' ? Math.max(0, hunksOf(card).length - 1) : 0);
  ((hunk === 'last' && current().hunk) || card.element).scrollIntoView({ block: 'start' });
}

/** The place of the cursor's file among those shown, or -1. */
export function fileIndex(): number {
  return shownCards().findIndex(({ file }) => file.path === cursor.path);
}

export function moveByFile(step: 1 | -1, hunk?: 'last'): Promise<void> {
  const index = fileIndex();
  return goToFile(shownCards()[index === -1 ? 0 : index + step], hunk);
}

export async function moveByHunk(step: 1 | -1): Promise<void> {
  const { card, hunk } = current();
  const index = Number(hunk?.dataset.index) + step;
  const next = card && !card.element.hidden && hunksOf(card)[index];
  if (!next) return moveByFile(step, step === -1 ? 'last' : undefined);
  point(card, index);
  next.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? 'start' : 'center' });
}

/** Moves through the file's lines. The first move goes to the hunk's first changed line. */
export function moveByLine(step: 1 | -1): void {
  const { card, hunk, cell } = current();
  if (!card || !hunk) return;
  const cells = [...new Map(all('[data-line]', card.element).map((each) => [each.dataset.line, each])).values()];
  const next = cell ? cells[cells.indexOf(cell) + step] : firstChange(hunk);
  if (!next) return;
  point(card, Number(next.closest<HTMLElement>('.hunk')?.dataset.index), next.dataset.line);
  next.scrollIntoView({ block: 'nearest' });
}

export function firstChange(hunk: HTMLElement): HTMLElement | undefined {
  return all('.code.added', hunk)[0] ?? all('.code.removed', hunk)[0];
}

function hunksOf({ element }: Card): HTMLElement[] {
  return element.classList.contains('folded') ? [] : all('.hunk', element);
}
