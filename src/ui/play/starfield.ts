import type { Paint } from '../text.ts';
import { canvas, type Scene } from './scene.ts';

const STARS = 160;
/** The share of the way from the horizon that a star comes in a second. */
const SPEED = 0.22;

/** Stars that fly past. Any key ends it. */
export function starfield(paint: Paint, still: boolean): Scene {
  const born = (depth: number) => ({ x: Math.random() * 2 - 1, y: Math.random() * 2 - 1, depth });
  const stars = Array.from({ length: STARS }, () => born(Math.random()));
  const glyphs = [paint('bold', '*'), '+', '·', paint('dim', '·'), paint('dim', '.')];
  return {
    frame(width, height, seconds) {
      const sky = canvas(width, height);
      for (const star of stars) {
        if (!still) star.depth -= SPEED * seconds;
        if (star.depth <= 0.02) Object.assign(star, born(1));
        const project = (at: number, size: number): number => size / 2 + (at / star.depth) * size * 0.2;
        sky.put(project(star.x, width), project(star.y, height), glyphs[Math.floor(star.depth * 4.99)] ?? '.');
      }
      return sky.rows();
    },
    press: () => false,
  };
}
