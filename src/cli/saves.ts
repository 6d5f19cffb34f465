import { unwatchFile, watchFile } from 'node:fs';

/** Polling also sees a file that an editor replaces, and works on every file system. */
const POLL_MS = 150;

export interface Saves {
  /** Waits until the file has been saved since the last call, and gives whether it was; `signal` ends the wait. */
  next(signal: AbortSignal): Promise<boolean>;
  close(): void;
}

export function watchSaves(path: string): Saves {
  let isSaved = false;
  let wake = (): void => {};
  watchFile(path, { interval: POLL_MS }, ({ nlink }) => {
    if (nlink === 0) return;
    isSaved = true;
    wake();
  });
  return {
    async next(signal) {
      if (!isSaved) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          signal.addEventListener('abort', () => resolve(), { once: true });
        });
      }
      isSaved = false;
      return !signal.aborted;
    },
    close: () => unwatchFile(path),
  };
}
