import { environment } from '../../config/environment.ts';
import { isObject, type JsonObject, parseJsonc } from '../../config/jsonc.ts';
import { personalPrograms } from '../../config/personal.ts';
import { isStrings } from '../../config/sandbox.ts';
import { isTrusted, mcpPlaces } from '../../config/trust.ts';
import { type ConfigPlace, type Notice, readUserFile } from '../../config/user-file.ts';
import { PlankError } from '../../errors.ts';
import { lastByName } from '../definitions.ts';

export interface HttpAddress {
  kind: 'http';
  url: string;
  headers: Record<string, string>;
  /** For a server at which Plank cannot register by itself. */
  oauth?: { clientId?: string; clientSecret?: string; callbackPort?: number; scopes?: string };
}

export type Address = { kind: 'stdio'; command: string; args: string[]; env: Record<string, string> } | HttpAddress;

export interface ServerConfig {
  name: string;
  source: ConfigPlace['source'] | 'editor';
  /** As written: its variables are not expanded, so it is fit to show. */
  address: Address;
  primaryTools?: string[];
}

/** The servers that may start, and those of a project that is not trusted. By name, the project's wins, and `given` ones lose. */
export function loadServers(
  root: string,
  notice: Notice,
  given: readonly ServerConfig[] = [],
): { servers: ServerConfig[]; untrusted: ServerConfig[] } {
  const personal = personalPrograms(root, 'servers').filter(({ state }) => state === 'agreed');
  const servers = [
    ...given,
    ...personal.flatMap(({ path, text }) => parseServers({ source: 'user', path }, text, notice)),
  ];
  const untrusted: ServerConfig[] = [];
  for (const place of mcpPlaces(root)) {
    const { value: text, problem } = readUserFile(place.path);
    if (problem) notice(`${place.path} is ignored: ${problem}.`);
    if (text === undefined) continue;
    if (isTrusted(root, place, text)) servers.push(...parseServers(place, text, notice));
    else untrusted.push(...parseServers(place, text, () => {}));
  }
  return { servers: lastByName(servers), untrusted };
}

/** The sound servers in a file's text. Each of the others gets a notice. */
export function parseServers({ source, path }: ConfigPlace, text: string, notice: Notice): ServerConfig[] {
  const { value: file = {}, problem } = parseJsonc(text);
  if (!isObject(file.mcpServers)) {
    if (problem || Object.keys(file).length > 0) notice(`${path} is ignored: ${problem ?? 'it needs "mcpServers"'}.`);
    return [];
  }
  return Object.entries(file.mcpServers).flatMap(([name, entry]) => {
    const ignore = (reason: string): never[] => {
      notice(`${path}: the server ${JSON.stringify(name)} is ignored: ${reason}.`);
      return [];
    };
    const fields = isObject(entry) ? entry : {};
    if (fields.disabled === true) return [];
    const address = parseAddress(fields);
    const { primaryTools } = fields;
    if (typeof address === 'string') return ignore(address);
    if (primaryTools !== undefined && !isStrings(primaryTools)) return ignore('"primaryTools" must be a list of names');
    return [{ name, source, address, primaryTools }];
  });
}

/** An address with each `${VAR}` and `${VAR:-default}` filled in. */
export function expandAddress<A extends Address>(address: A): A {
  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const value = environment()[name] || (fallback ?? environment()[name]);
      if (value === undefined) throw new PlankError('failed', `the variable ${name} is not set`);
      return value;
    });
  const expandAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));
  if (address.kind === 'http') {
    const { callbackPort, ...texts } = address.oauth ?? {};
    const oauth = { ...expandAll(texts), callbackPort };
    return { ...address, url: expand(address.url), headers: expandAll(address.headers), oauth };
  }
  return { ...address, command: expand(address.command), args: address.args.map(expand), env: expandAll(address.env) };
}

export function describeAddress(address: Address): string {
  return address.kind === 'http' ? address.url : [address.command, ...address.args].join(' ');
}

/** The address, or what is wrong with it. */
function parseAddress({ type, command, args = [], env = {}, url, headers = {}, oauth }: JsonObject): Address | string {
  const kind = type ?? (url === undefined ? 'stdio' : 'http');
  if (kind === 'http' || kind === 'streamable-http') {
    if (typeof url !== 'string') return 'it needs a "url"';
    if (!isTextMap(headers)) return 'each of its "headers" must be text';
    return { kind: 'http', url, headers, oauth: isObject(oauth) ? parseOauth(oauth) : undefined };
  }
  if (kind !== 'stdio') return 'its "type" must be "stdio" or "http"';
  if (typeof command !== 'string' || !command.trim()) return 'it needs a "command" or a "url"';
  if (!isStrings(args)) return 'its "args" must be a list of text';
  return isTextMap(env) ? { kind, command, args, env } : 'each value in its "env" must be text';
}

function parseOauth({ clientId, clientSecret, scopes, callbackPort }: JsonObject): HttpAddress['oauth'] {
  const texts = { clientId, clientSecret, scopes: isStrings(scopes) ? scopes.join(' ') : scopes };
  const given = Object.entries(texts).filter(([, value]) => typeof value === 'string');
  return { ...Object.fromEntries(given), callbackPort: Number(callbackPort) || undefined };
}

function isTextMap(value: unknown): value is Record<string, string> {
  return isObject(value) && isStrings(Object.values(value));
}

export function describeServer({ name, address }: ServerConfig): string {
  return `${name} ${address.kind === 'http' ? 'connects to' : 'runs'} ${describeAddress(address)}`;
}
