import type { Paint } from '../text.ts';
import type { Scene } from './scene.ts';

const SQUEEZE_SECS = 0.14;
const FADE_SECS = 0.2;

/** An old television being switched off: `picture` is squeezed into a line, and the line into a dot. */
export function crtOff(picture: readonly string[], paint: Paint): Scene {
  let time = 0;
  return {
    frame(width, height, seconds) {
      time += seconds;
      const tall = Math.round(picture.length * (1 - time / SQUEEZE_SECS));
      const wide = Math.round(width * Math.min(1, Math.max(0, 1 - (time - SQUEEZE_SECS) / FADE_SECS)) ** 3);
      const beam = ' '.repeat((width - Math.max(1, wide)) >> 1) + paint('bold', wide > 1 ? '━'.repeat(wide) : '•');
      const squeezed = (_: unknown, row: number): string => picture[Math.floor((row * picture.length) / tall)] ?? '';
      const rows = tall > 1 ? Array.from({ length: tall }, squeezed) : [beam];
      return Array.from({ length: height }, (_, row) => rows[row - ((height - rows.length) >> 1)] ?? '');
    },
    press: () => false,
    get over() {
      return time >= SQUEEZE_SECS + FADE_SECS;
    },
  };
}
