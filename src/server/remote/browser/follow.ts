// The transcript follows its end until the reader scrolls away from it. A change of size never counts as scrolling.

/** A position this near the end is the end, in pixels. */
const NEAR = 4;
/** How much of something must show for it to be in sight. */
const VISIBLE = 24;

let follows = true;
let lastTop = 0;

const main = (): HTMLElement => document.querySelector('main') as HTMLElement;
const isAtEnd = (): boolean => main().scrollHeight - main().scrollTop - main().clientHeight < NEAR;

export function watchScrolling(): void {
  main().addEventListener('scroll', () => {
    follows = isAtEnd() || (follows && main().scrollTop >= lastTop);
    lastTop = main().scrollTop;
  });
  new ResizeObserver(keepFollowing).observe(main());
}

export function keepFollowing(): void {
  if (follows) main().scrollTop = main().scrollHeight;
  lastTop = main().scrollTop;
}

export function follow(): void {
  follows = true;
  keepFollowing();
}

/** Brings the start of an element into sight, wherever the reader was. */
export function showFromStart(element: Element | null): void {
  if (!element) return;
  element.scrollIntoView();
  follows = isAtEnd();
}

export function isInSight(element: Element): boolean {
  const [outer, inner] = [main().getBoundingClientRect(), element.getBoundingClientRect()];
  return Math.min(outer.bottom, inner.bottom) - Math.max(outer.top, inner.top) >= VISIBLE;
}
