import { type ChildProcess, fork } from 'node:child_process';
import type { Command } from '@oclif/core';
import { installedFile } from '../../config/paths.ts';
import { EXIT_CODES } from '../../errors.ts';
import type { CommandInfo, Listener, Runner } from '../../ui/repl/runner.ts';
import type { FromCommand, ToCommand } from './messages.ts';
import { type SharedFlags, TO_PLAN } from './shared-flags.ts';

/** Runs commands in `cwd`, each in a process of its own. `close` ends the one that is kept ready. */
export function processRunner(
  commands: readonly Command.Loadable[],
  { cwd, shared }: { cwd: string; shared: SharedFlags },
): Runner & { readonly hasRunTurn: boolean; close(): void } {
  const program = installedFile('dist/hosted.js');
  // In a session of its own, it is out of reach of a Ctrl-C meant for another command, and of a closing terminal.
  const unattached = (...args: string[]): ChildProcess =>
    fork(program, args, { cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] }).on('error', () => {});
  const listed = commands.filter(({ hidden, id }) => !hidden && id !== 'repl').map(describe);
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
      const continues = words[0] === 'btw' || (isInSession && !words.includes('--new'));
      const child = options.attached ? fork(program, { cwd }) : takeReady();
      const send = (message: ToCommand): void => void child.send(message, () => {});
      for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', listener.output);
      child.on('message', (message: FromCommand) => {
        const event = message.type === 'event' ? message.event : undefined;
        if (event?.type === 'turn.started' && event.plan) [hasRunTurn, isInSession] = [true, true];
        relay(message, listener, send);
      });
      send({ type: 'run', argv: shared.addTo(words), names, session: continues ? 'continues' : 'starts', ...options });
      const done = new Promise<number>((resolve, reject) => {
        child.on('error', reject).on('close', (code, signal) => {
          if (code === 0) shared.succeeded(words);
          if (code === 0 && TO_PLAN.includes(words[0] ?? '')) isInSession = false;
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

function relay(message: FromCommand, { user, event, output }: Listener, send: (message: ToCommand) => void): void {
  if (message.type === 'event') event(message.event);
  else if (message.type === 'notice') user.notice(message.text);
  else if (message.type === 'output') output(message.text);
  else if (message.type === 'question') {
    void user.confirm(message.text).then((yes) => send({ type: 'answer', id: message.id, yes }));
  } else if (message.type === 'progress') {
    const progress = user.progress(message.label, message.total, message.unit);
    if (message.done === undefined) progress.finish();
    else progress.update(message.done);
  }
}

function describe({ id, summary, description, args, flags }: Command.Loadable): CommandInfo {
  return {
    name: id.replaceAll(':', ' '),
    summary: summary ?? description ?? '',
    argument: Object.values(args)[0]?.description,
    flags: Object.values(flags)
      .filter(({ hidden }) => !hidden)
      .sort((a, b) => Number(!!a.helpGroup) - Number(!!b.helpGroup))
      .map(({ name, summary = '' }) => ({ name, summary })),
    runsModel: 'max-steps' in flags || id === 'connect',
  };
}
