// The throw-away servers of the `services` setting. Each sandbox starts its own, and they end with it.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Service } from '../../config/keys.ts';
import { PlankError } from '../../errors.ts';
import { listeningPorts } from '../network/preview.ts';
import type { Sandbox } from '../sandbox.ts';
import { type Started, track } from './started.ts';
import { withinGrace } from './wait.ts';

const DEFAULT_WAIT_SECS = 60;
const LOOK_EVERY_MS = 25;
const HELD_CHARACTERS = 3000;

interface Surroundings {
  sandbox: Sandbox;
  env: Readonly<Record<string, string>> | undefined;
  signal: AbortSignal | undefined;
}

/** Starts all the services at once, and settles when each is ready. */
export async function startServices(services: Readonly<Record<string, Service>>, around: Surroundings): Promise<void> {
  const results = await Promise.allSettled(
    Object.entries(services).map(([name, service]) => startService(name, service, around)),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

async function startService(name: string, service: Service, { sandbox, env, signal }: Surroundings): Promise<void> {
  const { port, ready, waitSecs = DEFAULT_WAIT_SECS } = service;
  const run = async (command: string): Promise<Started> => {
    const cwd = sandbox.layout.inside(sandbox.contents.root);
    const streams = { env, mergeOutput: true, heldCharacters: HELD_CHARACTERS };
    return track(command, await sandbox.supervisor.start(command, cwd, streams), sandbox);
  };
  const failure = (what: string, ...commands: (Started | undefined)[]): PlankError => {
    const printed = stripVTControlCharacters(
      commands.map((one) => one?.running.output.take().output ?? '').join(''),
    ).trim();
    for (const one of commands) one?.running.signal('KILL');
    return new PlankError(
      'failed',
      `The service ${name} did not start: ${what}.${printed && ` It printed:\n${printed}\n`}`,
      {
        next: 'Correct it in the "services" setting.',
      },
    );
  };
  // Tests would otherwise reach whatever is there, which may be the user's real database.
  if (sandbox.bridge?.ports.includes(port) || (await isListening(sandbox, port)))
    throw failure(`its port ${port} is in use already`);

  const server = await run(`export TMPDIR="$(mktemp -d "\${TMPDIR:-/tmp}/service.XXXXXX")"\n${service.command}`);
  let probe: Started | undefined;
  for (const deadline = Date.now() + waitSecs * 1000; !signal?.aborted; await sleep(LOOK_EVERY_MS)) {
    // One that ends well has left a daemon, if anything.
    const hasEnded = server.exitCode !== undefined && (server.exitCode !== 0 || !sandbox.supervisor.hasProcesses());
    if (hasEnded) throw failure(`its command exited with ${server.exitCode}`, server);
    const isOpen = await isListening(sandbox, port);
    if (isOpen && ready !== undefined && (!probe || probe.exitCode !== undefined)) probe = await run(ready);
    if (probe) await withinGrace(probe.running.exited);
    if (isOpen && (ready === undefined || probe?.exitCode === 0)) return;
    if (Date.now() < deadline) continue;
    const lacking = isOpen ? `\`${ready}\` did not succeed` : `nothing listened on port ${port}`;
    throw failure(`${lacking} within ${waitSecs} s`, server, probe);
  }
}

async function isListening(sandbox: Sandbox, port: number): Promise<boolean> {
  if (sandbox.bridge?.line !== undefined) return listeningPorts(sandbox).includes(port);
  const socket = connect({ host: 'localhost', port, autoSelectFamily: true });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
