import { type KeyId, matchesKey } from '@earendil-works/pi-tui';
import { type Line, wrap } from './lines.ts';

/** For each way to move, its keys and how many rows it goes on a page of `height`. */
const MOVES: [keys: KeyId[], rows: (height: number) => number][] = [
  [['j', 'down'], () => 1],
  [['k', 'up'], () => -1],
  [['d', 'ctrl+d'], (height) => Math.ceil(height / 2)],
  [['u', 'ctrl+u'], (height) => -Math.ceil(height / 2)],
  [['pageDown', 'ctrl+f', 'space'], (height) => height],
  [['pageUp', 'ctrl+b'], (height) => -height],
  [['g', 'home'], () => Number.NEGATIVE_INFINITY],
  [['shift+g', 'end'], () => Number.POSITIVE_INFINITY],
];

/** How many rows a key moves on a page of `height`, if it is one that moves. */
export function distanceOf(key: string, height: number): number | undefined {
  return MOVES.find(([keys]) => keys.some((name) => matchesKey(key, name)))?.[1](height);
}

/** Text that grows at its end, seen through a window that follows the end until the user scrolls away. */
export interface Scroll {
  append(lines: readonly Line[]): void;
  /** Exactly `height` rows, with `tail` after the text, and how many rows lie below them. */
  page(tail: readonly Line[], width: number, height: number): { rows: string[]; below: number };
  press(key: string): void;
}

export function newScroll(): Scroll {
  const lines: Line[] = [];
  let rows: string[] = [];
  /** The first row of each line that has been wrapped. */
  let starts: number[] = [];
  let size = { width: 0, height: 0 };
  let lastTop = 0;
  /** `undefined` while following the end. */
  let top: number | undefined;

  function wrapTo(width: number): void {
    const reading = width !== size.width && top !== undefined ? starts.findLastIndex((row) => row <= (top ?? 0)) : -1;
    if (width !== size.width) [rows, starts] = [[], []];
    for (const line of lines.slice(starts.length)) {
      starts.push(rows.length);
      for (const row of wrap(line, width)) rows.push(row);
    }
    top = starts[reading] ?? top;
  }

  return {
    append(more) {
      for (const line of more) lines.push(line);
    },
    page(tail, width, height) {
      wrapTo(width);
      size = { width, height };
      const after = tail.flatMap((line) => wrap(line, width));
      lastTop = Math.max(0, rows.length + after.length - height);
      const first = Math.min(top ?? lastTop, lastTop);
      const row = (index: number): string => rows[index] ?? after[index - rows.length] ?? '';
      return { rows: Array.from({ length: height }, (_, index) => row(first + index)), below: lastTop - first };
    },
    press(key) {
      const distance = distanceOf(key, size.height);
      if (distance === undefined) return;
      const next = Math.max(0, (top ?? lastTop) + distance);
      top = distance > 0 && next >= lastTop ? undefined : next;
    },
  };
}
