import { loadSettings } from '../../config/settings.ts';
import type { Notice } from '../../config/user-file.ts';
import { hint, operation, PlankError, unknownName } from '../../errors.ts';
import { catalogue } from '../../extensions/mcp/catalogue.ts';
import { forgetCredentials } from '../../extensions/mcp/oauth.ts';
import {
  describeAddress,
  expandAddress,
  type HttpAddress,
  loadServers,
  type ServerConfig,
} from '../../extensions/mcp/servers.ts';
import { startServers, stopServers } from '../../extensions/mcp/start.ts';
import { promptName } from '../../extensions/mcp/tools.ts';

export interface ServerStatus {
  name: string;
  source: ServerConfig['source'];
  /** As written, with no variable filled in. */
  address: string;
  state: 'ready' | 'failed' | 'untrusted';
  reason?: string;
  /** For a server that failed, those of its last good start. */
  tools: { name: string; description: string; primary: boolean; readOnly: boolean }[];
  /** By the names of their slash commands. */
  prompts: string[];
}

/** Starts each trusted server, asks what it offers, and stops it again. */
export async function mcpStatus(root: string, notice: Notice): Promise<ServerStatus[]> {
  const timeoutSecs = loadSettings(root, notice)['mcp.timeoutSecs'];
  const { servers: configs, untrusted } = loadServers(root, notice);
  const servers = await startServers(configs, { root, timeoutSecs, notice });
  await stopServers(servers);
  const tools = catalogue(servers);
  const about = ({ name, source, address }: ServerConfig) => ({ name, source, address: describeAddress(address) });
  return [
    ...servers.map((server) => ({
      ...about(server.config),
      state: server.state,
      ...(server.state === 'failed' && { reason: server.reason }),
      tools: tools
        .filter((tool) => tool.server === server.config.name)
        .map(({ name, description, primary, readOnly }) => ({ name, description, primary, readOnly })),
      prompts: (server.listing?.prompts ?? []).map(({ name }) => promptName(server.config.name, name)),
    })),
    ...untrusted.map((config): ServerStatus => ({ ...about(config), state: 'untrusted', tools: [], prompts: [] })),
  ];
}

/** Signs in to a remote server. `show` gets the link for the user's browser. */
export async function mcpLogin(
  root: string,
  name: string,
  notice: Notice,
  show: (link: string) => void,
): Promise<void> {
  const address = remoteAddress(root, name, notice);
  const { logIn } = await import('../../extensions/mcp/login.ts');
  await logIn(address, loadSettings(root, notice)['mcp.timeoutSecs'], show);
}

/** Whether there was a sign-in to forget. */
export function mcpLogout(root: string, name: string, notice: Notice): boolean {
  return forgetCredentials(remoteAddress(root, name, notice).url);
}

function remoteAddress(root: string, name: string, notice: Notice): HttpAddress {
  const { servers, untrusted } = loadServers(root, notice);
  const { address } = servers.find((server) => server.name === name) ?? {};
  if (address?.kind === 'http') return expandAddress(address);
  if (address)
    throw new PlankError('usage', `The MCP server ${name} is a program on this machine, and has no sign-in.`);
  if (untrusted.some((server) => server.name === name)) {
    throw new PlankError('failed', `The MCP server ${name} is not trusted.`, {
      next: hint`Read .mcp.json, then run ${operation('trust')}.`,
    });
  }
  const names = servers.map((server) => server.name);
  throw unknownName('MCP server', name, names, 'Add it to .mcp.json, or to ~/.plank/.mcp.json.');
}
