import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { environment } from '../../../config/environment.ts';
import { plankHome } from '../../../config/paths.ts';
import { SETTING_KEYS } from '../../../config/setting-keys.ts';
import type { User } from '../../../config/user.ts';
import { hint, option, PlankError } from '../../../errors.ts';
import type { LocalOptions, Reply } from '../../types.ts';
import type { Emit, Engine, EngineInfo, EngineSpec } from '../engine.ts';
import { exchange, type Listening } from '../exchange.ts';
import { type EngineStatus, engineKey, GONE, type ResidentSetup, residentProgram, socketPath } from './protocol.ts';

const MAX_STARTS = 5;
const MAX_LOG_BYTES = 1024 * 1024;

/** The resident engine, which is started, or put in place of another, whenever a request finds it missing. */
export async function connectResident(spec: EngineSpec, local: LocalOptions, user: User): Promise<Engine> {
  const { idleMins = SETTING_KEYS['engine.idleMins'].default, joins = false } = local;
  const setup: ResidentSetup = { spec, key: engineKey(spec), idleMins, joins };
  const notify: Emit = (event) => event.type === 'notice' && user.notice(event.text);
  return {
    info: await ask<EngineInfo>(setup, '/load', {}, { emit: notify }),
    run: (request, tuning, emit, signal) => ask<Reply>(setup, '/respond', { request, tuning }, { emit, signal }),
    close: async () => {},
  };
}

async function ask<T>(setup: ResidentSetup, path: string, body: object, listening: Listening): Promise<T> {
  for (let starts = 0, crashes = 0; starts < MAX_STARTS; ) {
    const outcome = await exchange<T>(routeTo(path), { ...body, ...setup }, listening);
    if (outcome.kind === 'result' && outcome.value !== GONE) return outcome.value;
    if (outcome.kind === 'dropped') {
      if (crashes++ > 0) throw engineFailure(`The local engine crashed twice with ${setup.spec.name}.`);
      listening.emit?.({ type: 'retry', reason: 'The local engine crashed.', waitMs: 0 });
    } else if (outcome.kind !== 'result') {
      starts++;
      await start(setup, listening.signal);
    }
  }
  throw engineFailure('The local engine did not start.');
}

/** Starts an engine, and waits until it listens or has found that another does. */
async function start(setup: ResidentSetup, signal: AbortSignal | undefined): Promise<void> {
  mkdirSync(plankHome(), { recursive: true });
  const isFull = (statSync(logPath(), { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
  const log = openSync(logPath(), isFull ? 'w' : 'a', 0o600);
  // It outlives this command, and has no use for anybody's keys.
  const variables = Object.entries(environment()).filter(([name]) => !/(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name));
  const child = spawn(process.execPath, [residentProgram(), JSON.stringify(setup)], {
    cwd: '/',
    env: { ...Object.fromEntries(variables), PLANK_HOME: plankHome() },
    detached: true,
    stdio: ['ignore', log, log, 'pipe'],
  });
  closeSync(log);
  child.on('error', () => {}).unref();
  const ready = (child.stdio[3] as Readable).resume();
  await once(ready, 'close', { signal }).catch(() => signal?.throwIfAborted());
}

function logPath(): string {
  return join(plankHome(), 'engine.log');
}

function engineFailure(message: string): PlankError {
  return new PlankError('failed', message, {
    next: hint`See ${logPath()}, and try ${option('backend')} cpu or ${option('no-daemon')}.`,
  });
}

// Each of these gives `undefined` if no engine is running, and starts none.

export function engineStatus(): Promise<EngineStatus | undefined> {
  return command('/status', {});
}

export function setPower(percent: number): Promise<EngineStatus | undefined> {
  return command('/power', { percent });
}

/** Ends its requests, and waits until it has saved its state and gone. Gives its last status. */
export function stopEngine(): Promise<EngineStatus | undefined> {
  return command('/stop', {});
}

async function command(path: string, body: object): Promise<EngineStatus | undefined> {
  const outcome = await exchange<EngineStatus>(routeTo(path), body, {});
  return outcome.kind === 'result' ? outcome.value : undefined;
}

function routeTo(path: string): { url: URL; socketPath: string } {
  return { url: new URL(path, 'http://localhost'), socketPath: socketPath() };
}
