import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants, openSync, renameSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ifExists } from '../../errors.ts';
import { children, helperEnvironment, makeDirectory } from '../files.ts';
import { sandboxDir } from '../places.ts';

const MADE_AT_ONCE = 12;

export interface Pipe {
  name: string;
  reader: Socket;
  /** Keeps the reader from seeing an end before the command has opened the pipe. The caller closes it. */
  writer: number;
}

const spares = (root: string): string => makeDirectory(join(sandboxDir(root), 'fifos'));

/**
 * A sandbox's named pipes. Node's own pipes are sockets, through which Linux cannot open `/dev/stdout`, and cannot be
 * handed to a process that is already running. Making real ones takes a process, so they are used again.
 */
export class Pipes {
  readonly dir: string;
  readonly #root: string;
  readonly #free: string[];
  #made: number;

  constructor(root: string, dir: string) {
    this.dir = dir;
    this.#root = root;
    const take = (spare: string): true => {
      renameSync(join(spares(root), spare), this.dir);
      return true;
    };
    if (!children(spares(root)).some((spare) => ifExists(() => take(spare.name)))) makeDirectory(this.dir);
    this.#free = children(this.dir).flatMap((entry) => (entry.isFIFO() ? entry.name : []));
    this.#made = Math.max(0, ...this.#free.map(Number));
  }

  async makeIfNone(): Promise<void> {
    if (this.#free.length > 0) return;
    const names = Array.from({ length: MADE_AT_ONCE }, () => String(++this.#made));
    await promisify(execFile)('mkfifo', names, { cwd: this.dir, env: helperEnvironment() });
    this.#free.push(...names);
  }

  /** A pipe is free again once every process has closed it. */
  async open(): Promise<Pipe> {
    await this.makeIfNone();
    const name = this.#free.pop() ?? '';
    const fd = openSync(join(this.dir, name), constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(join(this.dir, name), 'w');
    const reader = new Socket({ fd, readable: true, writable: false });
    reader.on('close', () => reader.readableEnded && this.#free.push(name));
    return { name, reader, writer };
  }

  /** Only pipes that no process can still hold may be given back. */
  giveBack(): void {
    renameSync(this.dir, join(spares(this.#root), randomUUID()));
  }
}
