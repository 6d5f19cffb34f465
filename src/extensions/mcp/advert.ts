import { join } from 'node:path';
import { readJsonc } from '../../config/jsonc.ts';
import { logError } from '../../config/logs.ts';
import { plankHome } from '../../config/paths.ts';
import { saveFile } from '../../config/save.ts';
import { digestOf } from '../../config/trust.ts';
import type { ServerConfig } from './servers.ts';
import type { Advert } from './tools.ts';

/** What a user-level server offered when it last started with the address that it has now. */
export function lastAdvert(server: ServerConfig): Advert | undefined {
  const { value } = server.source === 'user' ? readJsonc(advertFile(server)) : {};
  if (value?.address !== addressDigest(server) || !Array.isArray(value.tools)) return undefined;
  return { tools: value.tools, hasResources: value.hasResources === true };
}

export function keepAdvert(server: ServerConfig, advert: Advert): void {
  if (server.source !== 'user' || JSON.stringify(lastAdvert(server)) === JSON.stringify(advert)) return;
  try {
    saveFile(advertFile(server), JSON.stringify({ address: addressDigest(server), ...advert }), 0o600);
  } catch (error) {
    logError(`Keeping the tools of the MCP server ${server.name}`, error);
  }
}

function advertFile({ name }: ServerConfig): string {
  return join(plankHome(), 'mcp-advert', `${encodeURIComponent(name)}.json`);
}

function addressDigest({ address }: ServerConfig): string {
  return digestOf(JSON.stringify(address));
}
