import { once } from 'node:events';
import { type FSWatcher, readFileSync, watch } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { errorCode, PlankError } from '../../errors.ts';
import { childPath, ifReadable } from '../files.ts';
import type { Sandbox } from '../sandbox.ts';
import type { ProjectIndex } from '../sync/project-index.ts';

const LISTENING = '0A';

/** Ports of the user's loopback that lead to the same ports in a sandbox. */
export class PortForwards {
  readonly #servers = new Map<number, Server>();
  readonly #handIn: (socket: Socket, port: number) => void;

  constructor(handIn: (socket: Socket, port: number) => void) {
    this.#handIn = handIn;
  }

  /** Gives whether the port is a new one. One that cannot be had is refused once. */
  async add(port: number): Promise<boolean> {
    if (this.#servers.has(port)) return false;
    const server = createServer({ pauseOnConnect: true }, (socket) =>
      this.#handIn(
        socket.on('error', () => {}),
        port,
      ),
    );
    this.#servers.set(port, server);
    await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
      const why = errorCode(cause) === 'EADDRINUSE' ? 'is in use' : 'cannot be opened';
      throw new PlankError('failed', `Port ${port} ${why} on this machine.`, {
        next: 'Give the server another one.',
        cause,
      });
    });
    return true;
  }

  close(): void {
    for (const server of this.#servers.values()) server.close();
  }
}

/** The ports on which a sandbox's commands listen. */
export function listeningPorts({ supervisor, bridge }: Sandbox): number[] {
  const tables = ['tcp', 'tcp6'].map(
    (name) => ifReadable(() => readFileSync(supervisor.outside(`/proc/1/net/${name}`), 'latin1')) ?? '',
  );
  const rows = tables.flatMap((table) => table.split('\n').map((row) => row.trim().split(/\s+/)));
  const ports = rows.flatMap(([, address = '', , state]) =>
    state === LISTENING ? Number.parseInt(address.split(':')[1] ?? '', 16) : [],
  );
  return [...new Set(ports)].filter((port) => !bridge?.ports.includes(port));
}

/** Notes the files that the user saves in the project. */
export class SaveWatcher {
  /** Set once the system has refused to watch one more directory. */
  isIncomplete = false;
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #saved = new Set<string>();

  /** Watches the directories of this index, and no others. */
  follow({ root, listings }: ProjectIndex): void {
    const wanted = new Map([...listings].map(([directory, { inode }]) => [`${inode}:${directory}`, directory]));
    for (const [key, watcher] of this.#watchers) {
      if (wanted.has(key)) continue;
      watcher.close();
      this.#watchers.delete(key);
    }
    for (const [key, directory] of wanted) {
      if (this.#watchers.has(key)) continue;
      try {
        const watcher = watch(join(root, directory), (_, name) => name && this.#saved.add(childPath(directory, name)));
        this.#watchers.set(
          key,
          watcher.on('error', () => {}),
        );
      } catch (error) {
        this.isIncomplete ||= errorCode(error) !== 'ENOENT';
      }
    }
  }

  take(): string[] {
    const saved = [...this.#saved];
    this.#saved.clear();
    return saved;
  }

  close(): void {
    for (const watcher of this.#watchers.values()) watcher.close();
  }
}
