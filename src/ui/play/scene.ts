/** Something that covers the whole screen for a while. */
export interface Scene {
  /** Moves it on by some seconds, and gives its rows. */
  frame(width: number, height: number, seconds: number): string[];
  /** Says whether it goes on after this key. */
  press(key: string): boolean;
  /** Whether it has ended by itself. */
  readonly over?: boolean;
}

/** A screen of single-column cells to draw on. What falls outside it is not drawn. */
export function canvas(
  width: number,
  height: number,
): { put(x: number, y: number, cell: string): void; rows(): string[] } {
  const cells = Array.from({ length: height }, () => Array<string>(width).fill(' '));
  return {
    put(x, y, cell) {
      const [row, column] = [cells[Math.round(y)], Math.round(x)];
      if (row && column >= 0 && column < width) row[column] = cell;
    },
    rows: () => cells.map((row) => row.join('').trimEnd()),
  };
}
