import type { Settings } from '../config/settings.ts';
import { type Emit, inTerms, type Project, STOP, steererOf, turnNotifier } from '../engine/project.ts';
import { plainView } from '../ui/plain.ts';
import { openKeyboard } from '../ui/stream/keyboard.ts';
import type { TurnControls } from '../ui/stream/view.ts';
import { currentTerms } from '../ui/terms.ts';
import { safe } from '../ui/text.ts';
import { divertUser } from '../ui/user.ts';
import { printJson } from './command.ts';
import { turnInterrupts } from './interruptible.ts';
import { currentHost } from './repl/host.ts';

export interface FollowOptions {
  json?: boolean;
  settings: Settings;
  /** Whether the turn can go on without its view. */
  canLeave?: boolean;
  /** Where the turn runs, if the stream view may steer it. */
  project?: Project;
}

interface View {
  emit: Emit;
  close?(): Promise<void>;
  hasKeys?: boolean;
}

/** What a followed turn is given. */
export interface Follower {
  emit: Emit;
  signal: AbortSignal;
  /** Only the stream view has this. It aborts on `b`, and when the terminal closes. */
  leave?: AbortSignal;
}

/** Shows a running turn, and lets the user interrupt it. */
export async function follow<T>(options: FollowOptions, run: (follower: Follower) => Promise<T>): Promise<T> {
  const [controller, leaving] = [new AbortController(), new AbortController()];
  const background = (): void => leaving.abort();
  const { interrupt, listen, close } = turnInterrupts(controller, background);
  const stop = (): void => controller.abort(STOP);
  const { canLeave, project } = options;
  const steer: TurnControls['steer'] = project && ((turn, text) => steererOf(project, turn)(text) !== undefined);
  const view = await pickView(options, { stop, interrupt, steer, background: canLeave ? background : undefined });
  const notifier = turnNotifier(options.settings, (codes) => process.stderr.isTTY && process.stderr.write(codes));
  const restoreUser = divertUser({ asks: notifier.asks });
  const emit: Emit = (event) => {
    notifier.note(event);
    if (event.type === 'turn.started') listen();
    view.emit(inTerms(event, currentTerms()));
  };
  try {
    return await run({ emit, signal: controller.signal, leave: view.hasKeys ? leaving.signal : undefined });
  } finally {
    close();
    await view.close?.();
    restoreUser();
  }
}

async function pickView({ json, settings }: FollowOptions, controls: TurnControls): Promise<View> {
  const host = currentHost();
  if (json) return { emit: jsonView };
  if (host?.shows) return host;
  const keyboard = openKeyboard();
  const view: View = keyboard
    ? { ...(await import('../ui/stream/show.ts')).streamTurn(keyboard, settings, controls), hasKeys: true }
    : { emit: plainView(settings) };
  return host ? { ...view, emit: (event) => [view.emit(event), host.emit(event)] } : view;
}

const jsonView: Emit = (event) => {
  printJson(event);
  if (event.type === 'turn.finished' && event.exitCode !== 0)
    process.stderr.write(`plank: ${safe(event.reason ?? '')}\n`);
};
