import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { type CallToolResult, PaginatedResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { isObject, type JsonObject, readJsonc } from '../../config/jsonc.ts';
import { logError } from '../../config/logs.ts';
import { installedFile } from '../../config/paths.ts';
import { redact } from '../../config/redact.ts';
import { describeError, PlankError } from '../../errors.ts';
import { lastByName } from '../definitions.ts';
import { type McpResult, resourceText, toResult } from './results.ts';
import { type Address, expandAddress, type ServerConfig } from './servers.ts';
import { ProcessTransport } from './stdio.ts';
import { type Advert, toServerTool } from './tools.ts';

const MAX_PAGES = 1000;
const GOODBYE_MS = 500;
/** Turns off the SDK's own timer, which starts afresh for each request. */
const NEVER_MS = 2 ** 31 - 1;

/** One server, from its start to its end. A failure is a `PlankError` that gives the reason on one line. */
export class Connection {
  readonly #name: string;
  readonly #timeoutSecs: number;
  readonly #transport: ProcessTransport | StreamableHTTPClientTransport;
  readonly #client: Client;

  constructor({ name, address }: ServerConfig, root: string, timeoutSecs: number) {
    this.#name = name;
    this.#timeoutSecs = timeoutSecs;
    this.#transport = transportFor(expandAddress(address), root);
    this.#client = new Client({
      name: 'plank',
      version: String(readJsonc(installedFile('package.json')).value?.version),
    });
  }

  /** Starts the server and asks what it offers, all within one deadline. */
  start(signal?: AbortSignal): Promise<Advert> {
    return this.#within(signal, async (options) => {
      await this.#client.connect(this.#transport, options);
      const { tools, resources } = this.#client.getServerCapabilities() ?? {};
      const listed = tools ? await this.#list('tools/list', 'tools', options) : [];
      return {
        tools: lastByName(listed.flatMap((tool) => toServerTool(tool) ?? [])),
        hasResources: Boolean(resources),
      };
    });
  }

  call(name: string, args: JsonObject, signal?: AbortSignal): Promise<McpResult> {
    return this.#within(signal, async (options, extend) => {
      const result = await this.#client.callTool({ name, arguments: args }, undefined, {
        ...options,
        onprogress: extend,
      });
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
      (await this.#client.readResource({ uri }, options)).contents.map(resourceText).join('\n'),
    );
  }

  async close(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([this.#transport.terminateSession().catch(() => {}), sleep(GOODBYE_MS, null, { ref: false })]);
    }
    await this.#transport.close();
  }

  /** Every page of a list. Entries are not checked here, since the SDK would refuse them all for one that is odd. */
  async #list(method: string, field: string, options: RequestOptions): Promise<JsonObject[]> {
    const entries: JsonObject[] = [];
    const asked = new Set<string | undefined>();
    for (let cursor: string | undefined; !asked.has(cursor) && asked.size < MAX_PAGES; ) {
      asked.add(cursor);
      const page = await this.#client.request({ method, params: { cursor } }, PaginatedResultSchema, options);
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
      return await Promise.race([stopped, work({ signal: stop.signal, timeout: NEVER_MS }, () => timer.refresh())]);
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
    const { ending, stderr = '' } = this.#transport instanceof ProcessTransport ? this.#transport : {};
    const { cause, code } = error as { cause?: unknown; code?: unknown };
    const lines = stderr.trim().split('\n');
    const lastWords = lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1);
    const parts = ending ? [ending, lastWords] : [describeError(error), cause && describeError(cause)];
    const status = typeof code === 'number' && code >= 400 && code < 600 ? `HTTP ${code}: ` : '';
    const reason = redact(status + parts.filter(Boolean).join(': '))
      .replace(/\s+/g, ' ')
      .slice(0, 500);
    logError(`MCP server ${this.#name}: ${reason}`, stderr || error);
    return new PlankError('failed', reason);
  }
}

function transportFor(address: Address, root: string): ProcessTransport | StreamableHTTPClientTransport {
  if (address.kind === 'stdio') return new ProcessTransport(address, root);
  if (!/^https?:\/\//i.test(address.url) || !URL.canParse(address.url)) {
    throw new PlankError('failed', 'its url is not an http:// or https:// address');
  }
  return new StreamableHTTPClientTransport(new URL(address.url), { requestInit: { headers: address.headers } });
}
