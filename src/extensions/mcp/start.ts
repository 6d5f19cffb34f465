import type { Notice } from '../../config/user-file.ts';
import { describeError } from '../../errors.ts';
import { Connection } from './connection.ts';
import { keepListing, lastListing } from './last-listing.ts';
import type { ServerConfig } from './servers.ts';
import type { Listing } from './tools.ts';

/** What a turn needs of a connection, whether this process holds it or a session's does. */
export type ServerConnection = Omit<Connection, 'start'>;

/** A server that failed may still have a `listing`: its last one, which keeps the prompt as it was. */
export type Server = { config: ServerConfig } & (
  | { state: 'ready'; listing: Listing; connection: ServerConnection }
  | { state: 'failed'; listing?: Listing; reason: string }
);

export interface StartOptions {
  root: string;
  timeoutSecs: number;
  notice: Notice;
  signal?: AbortSignal;
}

/** Starts servers side by side. Each that fails is stopped before this returns; pass the rest to `stopServers`. */
export function startServers(configs: readonly ServerConfig[], options: StartOptions): Promise<Server[]> {
  return Promise.all(configs.map((config) => startServer(config, options)));
}

export async function stopServers(servers: readonly Server[]): Promise<void> {
  await Promise.all(servers.map((server) => server.state === 'ready' && server.connection.close()));
}

export async function startServer(config: ServerConfig, options: StartOptions): Promise<Server> {
  const { root, timeoutSecs, notice, signal } = options;
  let connection: Connection | undefined;
  try {
    connection = new Connection(config, root, timeoutSecs);
    const listing = await connection.start(signal);
    keepListing(config, root, listing);
    const unknown = config.primaryTools?.filter((name) => !listing.tools.some((tool) => tool.name === name)) ?? [];
    if (unknown.length > 0)
      notice(`The MCP server ${config.name} has no ${unknown.join(', ')}, which its primaryTools names.`);
    return { config, state: 'ready', listing, connection };
  } catch (error) {
    await connection?.close();
    const listing = config.source === 'user' ? lastListing(config, root) : undefined;
    return { config, state: 'failed', listing, reason: describeError(error).replace(/\.$/, '') };
  }
}
