import type { Settings } from '../config/settings.ts';
import type { User } from '../config/user.ts';
import type { Emit, TurnFinished } from '../engine/turn/events.ts';
import { STOP } from '../engine/turn/turn.ts';
import { EXIT_CODES } from '../errors.ts';
import { plainView } from '../ui/plain.ts';
import { openKeyboard } from '../ui/stream/keyboard.ts';
import type { TurnControls } from '../ui/stream/view.ts';
import { safe } from '../ui/text.ts';
import { jsonLine } from './command.ts';
import { currentHost } from './repl/host.ts';

export interface FollowOptions {
  json: boolean;
  settings: Settings;
  user: User;
  /** What the stream view's `b` does, if this turn can go on without it. `stop` ends the turn as `s` would. */
  onBackground?(stop: () => void): void;
}

interface View {
  emit: Emit;
  close?(): void;
}

/** What a followed turn is given. */
export interface Follower {
  emit: Emit;
  signal: AbortSignal;
  user: User;
}

/** Shows a running turn, and lets the user interrupt it. A second interrupt quits at once; the journal has the rest. */
export async function follow(
  options: FollowOptions,
  run: (follower: Follower) => Promise<TurnFinished>,
): Promise<TurnFinished> {
  const controller = new AbortController();
  const interrupt = (): void => (controller.signal.aborted ? process.exit(EXIT_CODES.interrupted) : controller.abort());
  const handlers = Object.entries({ SIGINT: interrupt, SIGTERM: interrupt, SIGHUP: () => {} });
  const stop = (): void => controller.abort(STOP);
  const { onBackground, user } = options;
  const view = await pickView(options, { stop, interrupt, background: onBackground && (() => onBackground(stop)) });
  const emit: Emit = (event) => {
    // Until the turn starts there is nothing to keep, so a signal ends the process in the usual way.
    if (event.type === 'turn.started')
      for (const [name, handler] of handlers) process.off(name, handler).on(name, handler);
    view.emit(event);
  };
  try {
    return await run({ emit, signal: controller.signal, user });
  } finally {
    view.close?.();
    for (const [name, handler] of handlers) process.off(name, handler);
  }
}

async function pickView({ json, settings }: FollowOptions, controls: TurnControls): Promise<View> {
  const host = currentHost();
  if (json) return { emit: jsonView };
  if (host?.shows) return host;
  const keyboard = openKeyboard();
  const view: View = keyboard
    ? (await import('../ui/stream/show.ts')).streamTurn(keyboard, settings, controls)
    : { emit: plainView(settings) };
  return host ? { ...view, emit: (event) => [view.emit(event), host.emit(event)] } : view;
}

const jsonView: Emit = (event) => {
  process.stdout.write(`${jsonLine(event)}\n`);
  if (event.type === 'turn.finished' && event.exitCode !== 0)
    process.stderr.write(`plank: ${safe(event.reason ?? '')}\n`);
};
