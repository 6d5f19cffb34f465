import type { Settings } from '../config/settings.ts';
import type { User } from '../config/user.ts';
import type { Emit, TurnFinished } from '../engine/turn/events.ts';
import { EXIT_CODES } from '../errors.ts';
import { plainView } from '../ui/plain.ts';
import { safe } from '../ui/text.ts';
import { jsonLine } from './command.ts';

export interface FollowOptions {
  json: boolean;
  settings: Settings;
  user: User;
}

/** What a followed turn is given. */
export interface Follower {
  emit: Emit;
  signal: AbortSignal;
  user: User;
}

/** Shows a running turn, and lets the user interrupt it. A second interrupt quits at once; the journal has the rest. */
export async function follow(
  { json, settings, user }: FollowOptions,
  run: (follower: Follower) => Promise<TurnFinished>,
): Promise<TurnFinished> {
  const controller = new AbortController();
  const interrupt = (): void => (controller.signal.aborted ? process.exit(EXIT_CODES.interrupted) : controller.abort());
  const handlers = Object.entries({ SIGINT: interrupt, SIGTERM: interrupt, SIGHUP: () => {} });
  const show = json ? jsonView : plainView(settings);
  const emit: Emit = (event) => {
    // Until the turn starts there is nothing to keep, so a signal ends the process in the usual way.
    if (event.type === 'turn.started') for (const [name, handler] of handlers) process.on(name, handler);
    show(event);
  };
  try {
    return await run({ emit, signal: controller.signal, user });
  } finally {
    for (const [name, handler] of handlers) process.off(name, handler);
  }
}

const jsonView: Emit = (event) => {
  process.stdout.write(`${jsonLine(event)}\n`);
  if (event.type === 'turn.finished' && event.exitCode !== 0)
    process.stderr.write(`plank: ${safe(event.reason ?? '')}\n`);
};
