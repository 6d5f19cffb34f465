import { type ChildProcess, fork } from 'node:child_process';
import { installedFile } from '../../config/paths.ts';
import { talkToChild } from '../../engine/project.ts';
import { EXIT_CODES } from '../../errors.ts';
import type { HostAddress } from '../../extensions/mcp/session-host.ts';
import type { CommandInfo, Runner, RunOptions } from '../../ui/repl/state.ts';
import type { Listed } from '../help.ts';
import { EVERYDAY } from '../topics.ts';
import type { SharedFlags } from './shared-flags.ts';

export interface CommandTask extends RunOptions {
  argv: string[];
  flags: SharedFlags;
  names: string[];
  session: 'starts' | 'continues';
  mcpHost?: HostAddress;
}

/** Runs commands in `cwd` and on the plan of `session`, each in a process of its own. `close` ends the one that is kept ready. */
export function processRunner(
  commands: readonly Listed[],
  { cwd, shared, session, mcpHost }: { cwd: string; shared: SharedFlags; session: string; mcpHost?: HostAddress },
): Runner & { readonly hasRunTurn: boolean; close(): void } {
  const program = installedFile('dist/repl-command.js');
  const env = { ...process.env, PLANK_SESSION: session };
  // In a session of its own, it is out of reach of a Ctrl-C meant for another command, and of a closing terminal.
  const unattached = (...args: string[]): ChildProcess =>
    fork(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] }).on('error', () => {});
  const listed = commands.filter(({ hidden, traits }) => !hidden && !traits?.notInRepl).map(describe);
  const names = [...new Set(listed.map(({ name }) => name.split(' ')[0] ?? ''))].sort();
  let ready: ChildProcess | undefined = unattached('ahead');
  let hasRunTurn = false;
  /** Whether the current plan has had the `SessionStart` hooks. */
  let isInSession = false;
  let isClosed = false;

  function takeReady(): ChildProcess {
    const child = ready?.connected ? ready : unattached();
    ready = undefined;
    return child.once('close', () => {
      if (!isClosed) ready ??= unattached('ahead');
    });
  }

  return {
    commands: listed,
    names,
    get hasRunTurn() {
      return hasRunTurn;
    },
    start(words, listener, options = {}) {
      const { aside, movesTo } = listed.find(({ name }) => name === words[0]) ?? {};
      const continues = aside || (isInSession && !words.includes('--new'));
      const child = options.attached ? fork(program, { cwd }) : takeReady();
      for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', listener.output);
      const session = continues ? 'continues' : 'starts';
      const task: CommandTask = { argv: [...words], flags: shared, names, session, mcpHost, ...options };
      talkToChild(child, task, {
        ...listener,
        event(event) {
          if (event.type === 'turn.started' && event.plan) [hasRunTurn, isInSession] = [true, true];
          listener.event(event);
        },
      });
      const done = new Promise<number>((resolve, reject) => {
        child.on('error', reject).on('close', (code, signal) => {
          if (code === 0 && movesTo === 'plan') isInSession = false;
          if (signal && signal !== 'SIGINT') listener.user.notice(`The command was ended by ${signal}.`);
          resolve(code ?? EXIT_CODES.interrupted);
        });
      });
      return { done, interrupt: () => void child.kill('SIGINT') };
    },
    close() {
      isClosed = true;
      ready?.kill();
    },
  };
}

function describe({ id, summary, description, flags, traits }: Listed): CommandInfo {
  return {
    ...traits,
    name: id.replaceAll(':', ' '),
    summary: summary ?? description ?? '',
    flags: Object.values(flags)
      .filter(({ hidden }) => !hidden)
      .sort((a, b) => Number(!!a.helpGroup) - Number(!!b.helpGroup))
      .map(({ name, summary = '' }) => ({ name, summary })),
    everyday: EVERYDAY.includes(id),
    runsModel: 'max-steps' in flags || traits?.followsTurn === true,
  };
}
