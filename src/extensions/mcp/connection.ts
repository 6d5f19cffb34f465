import { setMaxListeners } from 'node:events';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import {
  type CallToolResult,
  Client,
  OAuthError,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import { redact } from '../../config/filter.ts';
import { isObject, type JsonObject } from '../../config/jsonc.ts';
import { logError } from '../../config/logs.ts';
import { plankVersion } from '../../config/paths.ts';
import { describeError, hint, operation, PlankError } from '../../errors.ts';
import { fetchForSdk } from '../../http/request.ts';
import { lastByName } from '../definitions.ts';
import { QUIET, signedIn } from './oauth.ts';
import { blockText, type McpResult, resourceText, toResult } from './results.ts';
import { type Address, expandAddress, type ServerConfig } from './servers.ts';
import { ProcessTransport } from './stdio.ts';
import { type Listing, toServerPrompt, toServerTool } from './tools.ts';

const MAX_INSTRUCTIONS = 4000;
const MAX_PAGES = 1000;
const PAGE = z.looseObject({ nextCursor: z.nullish(z.string()) });
const GOODBYE_MS = 500;
/** Turns off the SDK's own timer, which starts afresh for each request. */
const NEVER_MS = 2 ** 31 - 1;

interface Session {
  client: Client;
  transport: ProcessTransport | StreamableHTTPClientTransport;
}

/** One server, from its start to its end. A failure is a `PlankError` that gives the reason on one line. */
export class Connection {
  /** Set when the server says that its tools have changed, until `describe` asks for them. */
  hasChanged = false;
  readonly #config: ServerConfig;
  readonly #root: string;
  readonly #timeoutSecs: number;
  #session: Session;
  /** Whether the server refused the older protocol, which is tried first since some older servers exit at anything else. */
  #isCurrent = false;
  #isClosed = false;
  /** Left open until the end, since other calls may still wait for their own 404. */
  readonly #dropped: Session[] = [];
  /** Settles when `#session` has been initialized. */
  #ready: Promise<void> = Promise.resolve();

  constructor(config: ServerConfig, root: string, timeoutSecs: number) {
    this.#config = config;
    this.#root = root;
    this.#timeoutSecs = timeoutSecs;
    this.#session = this.#open();
  }

  #open(): Session {
    const { source, address } = this.#config;
    const versionNegotiation = { mode: this.#isCurrent ? 'auto' : 'legacy' } as const;
    const options = { versionNegotiation, capabilities: { roots: {} }, logger: QUIET };
    const client = new Client({ name: 'plank', version: plankVersion() }, options);
    const roots = [{ uri: pathToFileURL(this.#root).href, name: basename(this.#root) }];
    client.setRequestHandler('roots/list', () => ({ roots }));
    client.setNotificationHandler('notifications/tools/list_changed', () => {
      this.hasChanged = true;
    });
    // An editor has filled in its own variables, so what looks like one is meant as it stands.
    return { client, transport: transportFor(source === 'editor' ? address : expandAddress(address), this.#root) };
  }

  /** Starts the server and asks what it offers, all within one deadline. */
  async start(signal?: AbortSignal): Promise<Listing> {
    signal?.throwIfAborted();
    this.#ready = this.#initialize();
    return this.describe(signal);
  }

  describe(signal?: AbortSignal): Promise<Listing> {
    return this.#within(signal, async (options) => {
      this.hasChanged = false;
      const { tools, prompts, resources } = this.#session.client.getServerCapabilities() ?? {};
      const [listed, listedPrompts] = await Promise.all([
        tools ? this.#list('tools/list', 'tools', options) : [],
        // The tools are of use without them.
        prompts ? this.#list('prompts/list', 'prompts', options).catch(() => []) : [],
      ]);
      return {
        tools: lastByName(listed.flatMap((tool) => toServerTool(tool) ?? [])),
        prompts: lastByName(listedPrompts.flatMap((prompt) => toServerPrompt(prompt) ?? [])),
        hasResources: Boolean(resources),
        instructions: this.#session.client.getInstructions()?.trim().slice(0, MAX_INSTRUCTIONS) || undefined,
      };
    });
  }

  getPrompt(name: string, args: Record<string, string>, signal?: AbortSignal): Promise<string> {
    return this.#within(signal, async (options) => {
      const { messages } = await this.#session.client.getPrompt({ name, arguments: args }, options);
      return messages.map(({ content }) => blockText(content)).join('\n\n');
    });
  }

  call(name: string, args: JsonObject, signal?: AbortSignal): Promise<McpResult> {
    return this.#within(signal, async (options, extend) => {
      const result = await this.#session.client.callTool({ name, arguments: args }, { ...options, onprogress: extend });
      return toResult(result as CallToolResult);
    });
  }

  listResources(signal?: AbortSignal): Promise<string> {
    return this.#within(signal, async (options) => {
      const resources = await this.#list('resources/list', 'resources', options);
      // A server need not have templates, and then answers with an error.
      const templates = await this.#list('resources/templates/list', 'resourceTemplates', options).catch(() => []);
      const lines = [...resources, ...templates].map(
        (one) => `${one.uri ?? one.uriTemplate}: ${one.description ?? one.name}`,
      );
      return [...new Set(lines)].join('\n') || '(no resources)';
    });
  }

  readResource(uri: string, signal?: AbortSignal): Promise<string> {
    return this.#within(signal, async (options) =>
      (await this.#session.client.readResource({ uri }, options)).contents.map(resourceText).join('\n'),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const { transport } = this.#session;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(GOODBYE_MS, null, { ref: false })]);
    }
    await Promise.all([...this.#dropped, this.#session].map((session) => session.transport.close()));
  }

  async #initialize(): Promise<void> {
    const { client, transport } = this.#session;
    try {
      // With no signal, since the protocol forbids cancelling this request. Closing the transport ends it.
      await client.connect(transport, { timeout: NEVER_MS });
    } catch (error) {
      const isRefusal = error instanceof ProtocolError || statusOf(error) === 400;
      if (this.#isCurrent || this.#isClosed || !isRefusal) throw error;
      this.#isCurrent = true;
      this.#reopen();
      return this.#initialize();
    }
    // In the current protocol, news comes only to a client that asks for it.
    if (client.getProtocolEra() === 'modern' && client.getServerCapabilities()?.tools?.listChanged) {
      await client
        .listen({ toolsListChanged: true })
        .catch((error) => logError(`MCP server ${this.#config.name}`, error));
    }
  }

  #reopen(): void {
    this.#dropped.push(this.#session);
    this.#session = this.#open();
  }

  /** An HTTP server answers 404 in a session that it has dropped. The request was not run, so a new session repeats it. */
  async #inSession<T>(work: () => Promise<T>): Promise<T> {
    await this.#ready;
    const session = this.#session;
    try {
      return await work();
    } catch (error) {
      const { transport } = session;
      const inSession = transport instanceof StreamableHTTPClientTransport && transport.sessionId !== undefined;
      if (!inSession || statusOf(error) !== 404) throw error;
      if (session === this.#session) {
        this.#reopen();
        this.#ready = this.#initialize();
      }
      await this.#ready;
      return work();
    }
  }

  /** Every page of a list. Entries are not checked here, since the SDK would refuse them all for one that is odd. */
  async #list(method: string, field: string, options: RequestOptions): Promise<JsonObject[]> {
    const entries: JsonObject[] = [];
    const asked = new Set<string | undefined>();
    for (let cursor: string | undefined; !asked.has(cursor) && asked.size < MAX_PAGES; ) {
      asked.add(cursor);
      const page = await this.#session.client.request({ method, params: { cursor } }, PAGE, options);
      entries.push(...[page[field]].flat().filter(isObject));
      cursor = page.nextCursor || undefined;
    }
    return entries;
  }

  /** Runs requests under the deadline, which `extend` starts afresh. */
  async #within<T>(
    signal: AbortSignal | undefined,
    work: (options: RequestOptions, extend: () => void) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const stop = new AbortController();
    // The SDK leaves a listener behind for each page of a list.
    setMaxListeners(0, stop.signal);
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, this.#timeoutSecs * 1000);
    signal?.addEventListener('abort', abort);
    const stopped = new Promise<never>((_, reject) => stop.signal.addEventListener('abort', reject));
    try {
      const options = { signal: stop.signal, timeout: NEVER_MS };
      return await Promise.race([stopped, this.#inSession(() => work(options, () => timer.refresh()))]);
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#failure(
        stop.signal.aborted ? `it did not answer within ${this.#timeoutSecs} s (mcp.timeoutSecs)` : error,
      );
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  #failure(error: unknown): PlankError {
    const { transport } = this.#session;
    const { ending, stderr = '' } = transport instanceof ProcessTransport ? transport : {};
    const { cause } = error as Error;
    const lines = stderr.trim().split('\n');
    const lastWords = lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1);
    const parts = ending ? [ending, lastWords] : [describeError(error), cause && describeError(cause)];
    const status = statusOf(error);
    const needsSignIn =
      signsIn(this.#config.address) &&
      (status === 401 || error instanceof UnauthorizedError || error instanceof OAuthError);
    const words = [status && `HTTP ${status}`, ...parts].filter(Boolean).join(': ');
    const reason = redact(words).replace(/\s+/g, ' ').slice(0, 500);
    logError(`MCP server ${this.#config.name}: ${reason}`, stderr || error);
    return new PlankError(
      'failed',
      needsSignIn ? hint`it needs a sign-in: run ${operation('mcp login')} ${this.#config.name}` : reason,
    );
  }
}

function transportFor(address: Address, root: string): ProcessTransport | StreamableHTTPClientTransport {
  if (address.kind === 'stdio') return new ProcessTransport(address, root);
  return new StreamableHTTPClientTransport(httpUrl(address.url), {
    fetch: fetchForSdk,
    requestInit: { headers: address.headers },
    authProvider: signsIn(address) ? signedIn(address.url) : undefined,
  });
}

function signsIn(address: Address): boolean {
  return address.kind === 'http' && !Object.keys(address.headers).some((name) => /^authorization$/i.test(name));
}

function statusOf(error: unknown): number | undefined {
  return error instanceof SdkHttpError ? error.status : undefined;
}

export function httpUrl(url: string): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new PlankError('failed', 'its url is not an http:// or https:// address');
}
