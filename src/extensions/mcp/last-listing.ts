import { join } from 'node:path';
import { readJsonc } from '../../config/jsonc.ts';
import { logError } from '../../config/logs.ts';
import { plankHome, projectStateDir, sha256 } from '../../config/paths.ts';
import { saveFile } from '../../config/save.ts';
import type { ServerConfig } from './servers.ts';
import type { Listing } from './tools.ts';

/** What a server offered when it last started with the address that it has now. */
export function lastListing(server: ServerConfig, root: string): Listing | undefined {
  const { value } = readJsonc(listingFile(server, root));
  return value?.address === addressDigest(server) ? (value.listing as Listing | undefined) : undefined;
}

export function keepListing(server: ServerConfig, root: string, listing: Listing): void {
  if (JSON.stringify(lastListing(server, root)) === JSON.stringify(listing)) return;
  try {
    saveFile(listingFile(server, root), JSON.stringify({ address: addressDigest(server), listing }), 0o600);
  } catch (error) {
    logError(`Keeping the tools of the MCP server ${server.name}`, error);
  }
}

function listingFile({ name, source }: ServerConfig, root: string): string {
  return join(
    source === 'user' ? plankHome() : projectStateDir(root),
    'mcp-advert',
    `${encodeURIComponent(name)}.json`,
  );
}

function addressDigest({ address }: ServerConfig): string {
  return sha256(JSON.stringify(address));
}
