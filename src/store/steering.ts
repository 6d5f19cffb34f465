// Lines for a running turn wait as files in a directory beside its journal, so any process can leave one. Whoever
// removes a file has the line. The turn closes by removing the directory, which fails while a line is in it.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { errorCode, ifExists } from '../errors.ts';
import { newRunId } from './runs.ts';
import type { Store } from './store.ts';

export interface SteeringLine {
  id: string;
  text: string;
}

let sent = 0;

/** The lines that wait for one run of a turn. */
export class Steering {
  readonly #dir: string;

  constructor({ stateDir }: Store, runId: string) {
    this.#dir = join(stateDir, 'runs', `${runId}.steering`);
  }

  open(): void {
    fs.mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
  }

  /** Gives the line's id, or nothing if the turn takes no more. */
  send(text: string): string | undefined {
    // One process may send several within a millisecond.
    const id = `${Date.now()}-${String(sent++).padStart(6, '0')}-${newRunId()}`;
    const temporary = `${this.#dir}.${id}`;
    try {
      fs.writeFileSync(temporary, text, { mode: 0o600 });
      return ifExists(() => {
        fs.renameSync(temporary, join(this.#dir, id));
        return id;
      });
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }

  /** Whether the line was still waiting. */
  withdraw(id: string): boolean {
    return ifExists(() => [fs.unlinkSync(join(this.#dir, id))]) !== undefined;
  }

  /** Removes the lines that wait, and gives them, oldest first. */
  take(): SteeringLine[] {
    return (ifExists(() => fs.readdirSync(this.#dir)) ?? []).sort().flatMap((id) => {
      const text = ifExists(() => fs.readFileSync(join(this.#dir, id), 'utf8'));
      return text !== undefined && this.withdraw(id) ? [{ id, text }] : [];
    });
  }

  /** Takes the lines that wait. If there are none, no more are accepted. */
  takeOrClose(): SteeringLine[] {
    try {
      ifExists(() => fs.rmdirSync(this.#dir));
      return [];
    } catch (error) {
      if (errorCode(error) !== 'ENOTEMPTY') throw error;
      const lines = this.take();
      return lines.length > 0 ? lines : this.takeOrClose();
    }
  }

  /** Accepts no more, and gives those that still waited. */
  close(): SteeringLine[] {
    const lines = this.takeOrClose();
    return lines.length > 0 ? [...lines, ...this.close()] : [];
  }
}
