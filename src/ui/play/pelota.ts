import { type KeyId, matchesKey } from '@earendil-works/pi-tui';
import { fit, spread } from '../stream/lines.ts';
import type { Paint } from '../text.ts';
import { canvas, type Scene } from './scene.ts';

// The court is a unit square, so the game is the same at any size.
const REACH = 0.12;
const SERVE_SPEED = 0.45;
const TOP_SPEED = 1.3;
const RIVAL_SPEED = 0.42;
const KEY_STEP = 0.07;
const STILL_STEP_SECS = 0.08;

interface Game {
  ball: { x: number; y: number; dx: number; dy: number };
  /** The player's first, then Plank's. */
  paddles: [number, number];
  score: [number, number];
}

/** Pong. `news` is shown under the court. When `still`, the ball moves only as keys are pressed. */
export function pelota(paint: Paint, still: boolean, news: () => string): Scene {
  const game: Game = { ball: serve(1), paddles: [0.5, 0.5], score: [0, 0] };
  const keys = `↑↓ move  ${still ? 'space steps  ' : ''}Ctrl-C closes`;
  return {
    frame(width, height, seconds) {
      if (!still) play(game, seconds);
      const [right, bottom] = [width - 1, Math.max(0, height - 5)];
      const court = canvas(width, bottom + 1);
      for (let row = 0; row <= bottom; row++) {
        if (row % 2 === 0) court.put(right / 2, row, paint('dim', '┊'));
        for (const [side, at] of game.paddles.entries()) {
          if (Math.abs(row / bottom - at) <= REACH) court.put(side * right, row, paint(side ? 'cyan' : 'yellow', '█'));
        }
      }
      court.put(1 + game.ball.x * (right - 2), game.ball.y * bottom, paint('bold', '●'));
      const wall = paint('dim', '─'.repeat(width));
      const score = `you ${game.score[0]} : ${game.score[1]} plank`;
      const foot = fit(`${paint('dim', keys)}  ${news()}`, width);
      return [spread(paint('bold', 'pelota'), score, width), wall, ...court.rows(), wall, foot].slice(0, height);
    },
    press(key) {
      const is = (...names: KeyId[]): boolean => names.some((name) => matchesKey(key, name));
      const direction = Number(is('down', 'j', 's')) - Number(is('up', 'k', 'w'));
      game.paddles[0] = clamp(game.paddles[0] + direction * KEY_STEP, REACH, 1 - REACH);
      if (still) play(game, STILL_STEP_SECS);
      return !is('ctrl+c', 'escape', 'q');
    },
  };
}

function play(game: Game, seconds: number): void {
  const { ball, paddles } = game;
  ball.x += ball.dx * seconds;
  ball.y += ball.dy * seconds;
  if (ball.y < 0 || ball.y > 1) [ball.y, ball.dy] = [clamp(ball.y, 0, 1), -ball.dy];
  const chase = clamp((ball.dx > 0 ? ball.y : 0.5) - paddles[1], -RIVAL_SPEED * seconds, RIVAL_SPEED * seconds);
  paddles[1] = clamp(paddles[1] + chase, REACH, 1 - REACH);
  if (ball.x >= 0 && ball.x <= 1) return;

  const side = ball.x < 0 ? 0 : 1;
  const offCentre = (ball.y - paddles[side]) / REACH;
  if (Math.abs(offCentre) <= 1.2) {
    Object.assign(ball, {
      x: side,
      dx: clamp(-ball.dx * 1.08, -TOP_SPEED, TOP_SPEED),
      dy: ball.dy / 2 + offCentre * 0.7,
    });
  } else {
    game.score[side === 0 ? 1 : 0]++;
    game.ball = serve(side === 0 ? -1 : 1);
  }
}

function serve(towards: number): Game['ball'] {
  return { x: 0.5, y: 0.5, dx: towards * SERVE_SPEED, dy: (Math.random() - 0.5) * 0.8 };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value));
}
