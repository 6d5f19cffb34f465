import type { Interfaces } from '@oclif/core';
import type { Emit } from '../../engine/project.ts';
import type { HostAddress } from '../../extensions/mcp/session-host.ts';

/** The REPL that this process runs a command for. */
export interface Host {
  session: 'starts' | 'continues';
  mcpHost?: HostAddress;
  /** Takes every event of a turn. */
  emit: Emit;
  /** Whether the REPL shows them. Otherwise this process has the terminal. */
  shows: boolean;
  /** Has the REPL show why the command failed, unless this process has the terminal. */
  fail?(text: string): Promise<void>;
  /** The REPL's own flags, for a command that was `given` these arguments. */
  sharedArguments(command: { flags: Interfaces.FlagInput }, given: readonly string[]): string[];
}

let host: Host | undefined;

export function setHost(repl: Host): void {
  host = repl;
}

export function currentHost(): Host | undefined {
  return host;
}
