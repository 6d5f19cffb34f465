// Another process asks a turn to stop by leaving a file beside its journal. A signal would reach the wrong turn in a
// process that runs several, and would kill one that has just finished.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from '../../store/store.ts';
import { removeFile } from '../../vfs/disk.ts';
import { STOP } from '../base/events.ts';

const POLL_MS = 100;

function requestPath({ stateDir }: Store, runId: string): string {
  return join(stateDir, 'runs', `${runId}.stop`);
}

export function requestStop(store: Store, runId: string): void {
  writeFileSync(requestPath(store, runId), '', { mode: 0o600 });
}

export function isStopRequested(store: Store, runId: string): boolean {
  return existsSync(requestPath(store, runId));
}

export function dropStopRequest(store: Store, runId: string): void {
  removeFile(requestPath(store, runId));
}

/** A signal that follows `outer`, and also aborts with `STOP` when another process asks. */
export function watchForStop(store: Store, runId: string, outer: AbortSignal): { signal: AbortSignal; close(): void } {
  const controller = new AbortController();
  const timer = setInterval(() => isStopRequested(store, runId) && controller.abort(STOP), POLL_MS).unref();
  return {
    signal: AbortSignal.any([outer, controller.signal]),
    close() {
      clearInterval(timer);
      dropStopRequest(store, runId);
    },
  };
}
