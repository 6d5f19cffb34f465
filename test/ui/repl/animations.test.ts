import { pelota } from '../../../src/ui/play/pelota.ts';
import { playExit, screensaver } from '../../../src/ui/repl/animations.ts';
import { until } from '../../support/project.ts';

const paint = (_, text) => text;

/** The scenes that a REPL in this state plays once it has been left alone for a while. */
async function playedAfter(seconds, state = {}, settings = {}) {
  const played = [];
  const screen = { covered: false, play: (scene) => new Promise(() => played.push(scene)) };
  const repl = { screen, paint, questions: {}, settings: { 'ui.screensaver': '1m', ...settings }, ...state };
  await import('../../../src/ui/play/scene.ts');
  import.meta.jest.useFakeTimers();
  screensaver(() => repl).reset();
  await import.meta.jest.advanceTimersByTimeAsync(seconds * 1000);
  import.meta.jest.useRealTimers();
  await import('../../../src/ui/play/scene.ts');
  return played;
}

test('the starfield starts after the set time, moves, and ends at any key', async () => {
  expect(await playedAfter(59)).toEqual([]);
  const played = await playedAfter(60);
  const stars = await until(() => played[0]);
  expect(stars.frame(80, 24, 0.5)).not.toEqual(stars.frame(80, 24, 0.5));
  expect(stars.press('x')).toBe(false);
});

test('it never starts in a turn, over a question, or when it is off', async () => {
  expect(await playedAfter(600, { busy: true })).toEqual([]);
  expect(await playedAfter(600, { questions: { current: { id: 1, text: 'Run it?' } } })).toEqual([]);
  expect(await playedAfter(600, {}, { 'ui.screensaver': 'never' })).toEqual([]);
});

test('reduced motion stills the stars and the ball, and skips the exit animation', async () => {
  const played = await playedAfter(60, {}, { 'ui.reducedMotion': true });
  for (const scene of [await until(() => played[0]), pelota(paint, true, () => '')]) {
    scene.frame(80, 24, 0);
    expect(scene.frame(80, 24, 0.5)).toEqual(scene.frame(80, 24, 0.5));
  }
  const exits = [];
  const screen = { recent: () => [{ text: 'a' }, { text: 'b' }], play: async (scene) => exits.push(scene) };
  await playExit({ screen, paint, settings: { 'ui.crtOff': true, 'ui.reducedMotion': true } });
  await playExit({ screen, paint, settings: { 'ui.crtOff': false } });
  expect(exits).toEqual([]);
  await playExit({ screen, paint, settings: { 'ui.crtOff': true } });
  expect(exits[0].frame(9, 3, 1)).toEqual(['', '    •', '']);
  expect(exits[0].over).toBe(true);
});

test('pelota scores against a player who leaves the court', () => {
  const game = pelota(paint, false, () => '');
  const frames = Array.from({ length: 3000 }, () => game.press('k') && game.frame(40, 12, 0.05));
  expect(frames.at(-1)[0]).toMatch(/: [1-9]\d* plank$/);
  expect(frames.every((rows) => rows.length === 12 && rows.join('').includes('●'))).toBe(true);
});
