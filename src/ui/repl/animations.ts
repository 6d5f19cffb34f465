import { terminalSize } from '../stream/terminal.ts';
import type { Repl } from './state.ts';

const MINUTE_MS = 60_000;

/** Starts the starfield once the REPL has been idle for `ui.screensaver`. Each call of `reset` starts the wait again. */
export function screensaver(current: () => Repl): { reset(): void } {
  let timer: NodeJS.Timeout | undefined;
  let showing = false;

  async function start(): Promise<void> {
    const { starfield } = await import('../play/scene.ts');
    const { screen, busy, aside, questions, settings, paint } = current();
    if (busy || aside || questions.current || screen.covered) return;
    showing = true;
    await screen.play(starfield(paint, settings['ui.reducedMotion']));
    showing = false;
    reset();
  }

  function reset(): void {
    const { screen, settings, quitting } = current();
    const minutes = Number.parseInt(settings['ui.screensaver'], 10);
    clearTimeout(timer);
    if (showing) screen.endScene();
    if (minutes > 0 && !quitting) timer = setTimeout(start, minutes * MINUTE_MS).unref();
  }

  return { reset };
}

export async function playExit({ screen, settings, paint }: Repl): Promise<void> {
  if (!settings['ui.crtOff'] || settings['ui.reducedMotion']) return;
  const { crtOff } = await import('../play/scene.ts');
  const picture = screen.recent().map(({ text }) => text);
  await screen.play(crtOff(picture.slice(-terminalSize().height), paint));
}
