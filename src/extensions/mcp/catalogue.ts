import type { JsonObject } from '../../config/jsonc.ts';
import { describeError, PlankError } from '../../errors.ts';
import type { McpResult } from './results.ts';
import type { Server, ServerConnection } from './start.ts';
import { qualifiedName, type ServerTool } from './tools.ts';

/** A tool under the name that the model knows it by. */
export interface McpTool extends ServerTool {
  server: string;
  /** Whether its schema goes into the prompt. */
  primary: boolean;
  call(args: JsonObject, signal?: AbortSignal): Promise<McpResult>;
}

type Offer = ServerTool & {
  primary: boolean;
  send(connection: ServerConnection, args: JsonObject, signal?: AbortSignal): Promise<McpResult>;
};

/** Without `primaryTools`, a larger server's tools are deferred. So are any beyond the total, as OpenAI takes at most 128. */
const MOST_PRIMARY = { ofOneServer: 40, total: 100 };

const textResult = (text: string): McpResult => ({ text, failed: false, images: [] });

const RESOURCE_TOOLS: readonly Offer[] = [
  {
    name: 'list_resources',
    description: "List this server's resources",
    parameters: { type: 'object', properties: {} },
    readOnly: true,
    primary: false,
    send: async (connection, _, signal) => textResult(await connection.listResources(signal)),
  },
  {
    name: 'read_resource',
    description: 'Read a resource by its uri',
    parameters: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
    readOnly: true,
    primary: false,
    send: async (connection, { uri }, signal) => textResult(await connection.readResource(String(uri), signal)),
  },
];

/** The tools of all servers, in a fixed order. */
export function catalogue(servers: readonly Server[]): McpTool[] {
  const tools = new Map<string, McpTool>();
  for (const server of servers) {
    const room = MOST_PRIMARY.total - [...tools.values()].filter(({ primary }) => primary).length;
    for (const { send, ...tool } of offersOf(server, Math.min(room, MOST_PRIMARY.ofOneServer))) {
      const name = qualifiedName(server.config.name, tool.name, tools);
      const call = async (args: JsonObject, signal?: AbortSignal): Promise<McpResult> => {
        const about = `the MCP server ${server.config.name}`;
        if (server.state === 'failed') throw new PlankError('failed', `${about} did not start: ${server.reason}.`);
        return send(server.connection, args, signal).catch((error) => {
          signal?.throwIfAborted();
          throw new PlankError('failed', `${about} failed: ${describeError(error)}`);
        });
      };
      tools.set(name, { ...tool, name, server: server.config.name, call });
    }
  }
  return [...tools.values()];
}

function offersOf({ config, listing }: Server, room: number): Offer[] {
  const fits = (listing?.tools.length ?? 0) <= room;
  const own = (listing?.tools ?? []).map(
    (tool): Offer => ({
      ...tool,
      primary: config.primaryTools?.includes(tool.name) ?? fits,
      send: (connection, args, signal) => connection.call(tool.name, args, signal),
    }),
  );
  return listing?.hasResources ? [...own, ...RESOURCE_TOOLS] : own;
}
