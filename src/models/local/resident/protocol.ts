import { lstatSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { installedFile, plankHome, sha256 } from '../../../config/paths.ts';
import { either, hint, option, PlankError } from '../../../errors.ts';
import type { EngineInfo, EngineSpec } from '../engine.ts';

/** What the resident engine is started with. */
export interface ResidentSetup {
  spec: EngineSpec;
  key: string;
  idleMins: number;
  joins: boolean;
}

export interface EngineStatus extends Partial<EngineInfo> {
  pid: number;
  model: string;
  state: 'loading' | 'idle' | 'busy';
  /** The requests that are running or waiting. */
  jobs: number;
  /** The length of the conversation that it holds. */
  tokens: number;
  power: number;
  idleMins: number;
  memoryBytes: number;
}

/** The answer of an engine that is not the one asked for, or is leaving. It is given as the engine exits. */
export const GONE = 'gone';

/** macOS takes 104 bytes, and an engine adds its pid to the name at first. */
const MAX_SOCKET_BYTES = 90;

export function residentProgram(): string {
  return installedFile('dist/resident.js');
}

/** Differs for other weights and for another build of Plank. */
export function engineKey({ path }: EngineSpec): string {
  const { size, mtimeMs } = statSync(path);
  return sha256(
    JSON.stringify([path, size, mtimeMs, residentProgram(), readFileSync(residentProgram(), 'utf8')]),
  ).slice(0, 16);
}

/** Whether the engine that was started with `own` takes a request, or must make way for another. */
export function suits(own: ResidentSetup, asked: ResidentSetup): boolean {
  return asked.key === own.key && (asked.joins || isDeepStrictEqual(asked.spec, own.spec));
}

/** The socket of this home's engine, in a folder that only the user can enter. */
export function socketPath(): string {
  const usual = join(plankHome(), 'engine', 'socket');
  const fits = Buffer.byteLength(usual) <= MAX_SOCKET_BYTES;
  const dir = fits ? join(usual, '..') : `/tmp/plank-${process.getuid?.()}`;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const stats = lstatSync(dir);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
    throw new PlankError('failed', `${dir} is open to other users, so the engine's socket cannot be there.`, {
      next: either('Remove it', hint`pass ${option('no-daemon')}`),
    });
  }
  return fits ? usual : join(dir, sha256(usual).slice(0, 16));
}
