// A command that a shell has started, and its result.

import { denialNotes } from '../confine/denials.ts';
import type { Command, Effects, Note, Outcome, RunResult } from '../options.ts';
import type { Sandbox } from '../sandbox.ts';
import type { Running } from './supervisor.ts';
import { withinGrace } from './wait.ts';

/** A command that was started, and may have ended. */
export interface Started {
  command: Command;
  running: Running;
  sandbox: Sandbox;
  exitCode?: number;
  /** Whether anything still has its outputs open. */
  isOpen: boolean;
}

export function track(command: Command, running: Running, sandbox: Sandbox): Started {
  const started: Started = { command, running, sandbox, isOpen: true };
  void running.exited.then((exitCode) => Object.assign(started, { exitCode }));
  void running.closed.then(() => Object.assign(started, { isOpen: false }));
  return started;
}

export async function stopProcess({ running }: Started): Promise<void> {
  for (const signal of ['TERM', 'KILL'] as const) {
    running.signal(signal);
    await withinGrace(Promise.all([running.exited, running.closed]));
  }
}

/** Takes the output so far. `said` holds the shell's own notes, and `all` what was collected while the command ran. */
export function resultOf(
  { running, sandbox, exitCode = 0 }: Started,
  ending: Outcome['ending'],
  said: readonly Note[],
  all: readonly Effects[],
): RunResult {
  const outcome = {
    ending,
    exitCode: { exited: exitCode, timeout: 124, aborted: 130, running: 0 }[ending],
    ...running.output.take(),
  };
  return {
    ...outcome,
    written: [...new Map(all.flatMap(({ written }) => written.map((one) => [one.path, one] as const))).values()],
    kept: all.some(({ kept }) => kept),
    scratch: [...new Set(all.flatMap(({ scratch }) => scratch))],
    notes: [...said, ...denialNotes(outcome, sandbox.limits, said), ...all.flatMap(({ notes }) => notes)],
  };
}
