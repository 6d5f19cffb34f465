import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { readJsonc } from '../../config/jsonc.ts';
import { plankHome, sha256 } from '../../config/paths.ts';
import { saveFile } from '../../config/save.ts';
import { ifExists } from '../../errors.ts';

/** All that a sign-in leaves behind. */
export interface Credentials {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** By address and not by name, so that a project cannot take a token by giving its server the name of another. */
function credentialsFile(url: string): string {
  return join(plankHome(), 'mcp-auth', `${sha256(url).slice(0, 32)}.json`);
}

function readCredentials(url: string): Credentials | undefined {
  return readJsonc(credentialsFile(url)).value as Credentials | undefined;
}

export function saveCredentials(url: string, credentials: Credentials): void {
  saveFile(credentialsFile(url), JSON.stringify(credentials), 0o600);
}

/** Whether there were any. */
export function forgetCredentials(url: string): boolean {
  return ifExists(() => rmSync(credentialsFile(url)) ?? true) ?? false;
}

/** What the SDK's OAuth client reads and writes. `get` is called each time, since another process may have refreshed a token. */
export function oauthProvider(
  { get, set }: { get(): Credentials; set(changed: Credentials): void },
  authorize: (url: URL) => void,
  scope?: string,
): OAuthClientProvider {
  const state = randomUUID();
  const { redirectUrl } = get();
  let verifier = '';
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'Plank',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
      scope,
    },
    sdkLogger: QUIET,
    state: () => state,
    clientInformation: () => get().client,
    saveClientInformation: (client) => set({ ...get(), client }),
    tokens: () => get().tokens,
    saveTokens: (tokens) => set({ ...get(), tokens }),
    discoveryState: () => get().discovery,
    saveDiscoveryState: (discovery) => set({ ...get(), discovery }),
    codeVerifier: () => verifier,
    saveCodeVerifier(given) {
      verifier = given;
    },
    redirectToAuthorization: authorize,
  };
}

/** The SDK would otherwise write to the console. What matters also comes as an error. */
export const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

/** Refreshes the tokens of an earlier sign-in, and never starts a new one. */
export function signedIn(url: string): OAuthClientProvider | undefined {
  const stored = readCredentials(url);
  if (!stored?.tokens) return undefined;
  const get = (): Credentials => readCredentials(url) ?? { redirectUrl: stored.redirectUrl };
  return oauthProvider({ get, set: (changed) => saveCredentials(url, changed) }, () => {});
}
