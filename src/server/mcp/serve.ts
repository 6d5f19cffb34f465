import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { LIMITS } from '../../config/limits.ts';
import { slots } from '../../config/queue.ts';
import {
  callServedTool,
  McpSession,
  type McpSessionOptions,
  type ServedTool,
  type ToolResult,
} from '../../engine/mcp.ts';
import type { Emit, Invocation } from '../../engine/project.ts';
import { describeError, PlankError } from '../../errors.ts';
import { servedTools } from './tools.ts';

/** Room for the largest file that may be edited, once it is escaped as JSON. */
const MESSAGE_BYTES = 2 * LIMITS.readBytes;

const INSTRUCTIONS =
  "These tools work on the user's project seen through pending changes. Edits and what commands write stay pending, bash runs in a sandbox that sees them, and each change is a turn that fork and rewind can go back over. Tools of your own do not see pending changes. The user reviews them with plank diff, and writes them with plank apply.";

export interface ServeOptions extends McpSessionOptions {
  version: string;
}

/** Offers the workspace on standard input and output, until the input ends and the calls in it are answered. */
export async function serveWorkspace(invocation: Invocation, options: ServeOptions): Promise<void> {
  const session = new McpSession(invocation, options);
  const tools = servedTools(options);
  // The SDK's `McpServer` takes only zod schemas, and these tools have JSON ones.
  const server = new Server(
    { name: 'plank', version: options.version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  const inOrder = slots(1);

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map((tool) => describe(tool, options)) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
    const tool = tools.find(({ spec }) => spec.name === params.name);
    if (!tool) {
      const why = params.name === 'apply' ? ' The user offers it with plank mcp serve --allow-apply.' : '';
      throw new McpError(ErrorCode.InvalidParams, `There is no tool named ${params.name}.${why}`);
    }
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const emit: Emit = (event) => {
      if (event.type === 'notice') invocation.user.notice(event.text);
      if (event.type !== 'output' || progressToken === undefined) return;
      sendNotification({ method: 'notifications/progress', params: { progressToken, progress: ++progress } }).catch(
        () => {},
      );
    };
    return inOrder(() => callServedTool(session, tool, params.arguments ?? {}, { signal, emit })).then(toMcp);
  });

  server.onerror = (error) =>
    invocation.user.notice(`A message was dropped: ${describeError(error).replace(/\s+/g, ' ').slice(0, 200)}`);
  const ended = new Promise<void>((resolve, reject) => {
    // The SDK does not notice the end of the input, and closes by itself only when a message is too long.
    process.stdin.on('end', () => setImmediate(resolve));
    server.onclose = () =>
      reject(new PlankError('failed', `A message is over the limit of ${MESSAGE_BYTES / 2 ** 20} MiB.`));
  });
  await server.connect(new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MESSAGE_BYTES }));
  await ended.finally(() => {
    process.stdin.destroy();
    return inOrder(() => session.close());
  });
}

function describe({ spec, effect }: ServedTool, { sandbox }: McpSessionOptions): Tool {
  const reachesOut = effect === 'runs' && Boolean(sandbox.network || sandbox.unconfined || sandbox.allowHosts?.length);
  return {
    name: spec.name,
    description: spec.description,
    inputSchema: spec.parameters as Tool['inputSchema'],
    annotations: {
      readOnlyHint: effect === 'reads',
      destructiveHint: effect === 'applies' || reachesOut,
      openWorldHint: reachesOut,
    },
  };
}

function toMcp({ content, images = [], failed = false }: ToolResult): CallToolResult {
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: 'image' as const,
    mimeType: mediaType,
    data: base64,
  }));
  return { content: [{ type: 'text', text: content }, ...pictures], isError: failed };
}
