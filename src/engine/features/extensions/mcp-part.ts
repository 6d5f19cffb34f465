import { isObject, parseJsonc } from '../../../config/jsonc.ts';
import type { Notice } from '../../../config/user-file.ts';
import { describeError, PlankError } from '../../../errors.ts';
import { catalogue, type McpTool } from '../../../extensions/mcp/catalogue.ts';
import { loadServers, type ServerConfig } from '../../../extensions/mcp/servers.ts';
import type { HostAddress } from '../../../extensions/mcp/session-host.ts';
import type { Server } from '../../../extensions/mcp/start.ts';
import { promptName } from '../../../extensions/mcp/tools.ts';
import { parseSlashLine } from '../../../extensions/slash.ts';
import { bindArguments } from '../../../extensions/templates.ts';
import type { ToolSpec } from '../../../models/types.ts';
import { readImage } from '../../agent/documents/image.ts';
import { refusePlaceholders } from '../../agent/tools/placeholders.ts';
import { type Input, type Tool, type ToolResult, toolSpec } from '../../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';

const MAX_LINE = 100;

/** Starts the trusted MCP servers and offers their tools and prompts. With none, the SDK is never loaded. */
export async function mcpPart(options: {
  root: string;
  given?: readonly ServerConfig[];
  /** The session that keeps them running between turns. */
  host?: HostAddress;
  timeoutSecs: number;
  notice: Notice;
  signal?: AbortSignal;
}): Promise<TurnPart> {
  const { root, host, notice, signal } = options;
  const configs = loadServers(root, notice, options.given).servers;
  if (configs.length === 0) return {};
  const joined =
    host && (await (await import('../../../extensions/mcp/session-client.ts')).joinServers(host, configs, options));
  const own = joined ? undefined : await import('../../../extensions/mcp/start.ts');
  const servers = joined ?? (await own?.startServers(configs, options)) ?? [];
  for (const server of servers) {
    if (server.state === 'ready' || signal?.aborted) continue;
    const outcome = server.listing ? 'Its tools stay listed, and a call to one will fail.' : 'It is left out.';
    notice(`The MCP server ${server.config.name} did not start: ${server.reason}. ${outcome}`);
  }
  const instructions = servers.flatMap(({ config, listing }) =>
    listing?.instructions ? `The MCP server ${config.name} says of its tools:\n${listing.instructions}` : [],
  );
  const part: TurnPart = {
    system: instructions.join('\n\n') || undefined,
    tools: mcpTools(catalogue(servers)),
    rewritePrompt: (text) => expandPrompt(servers, text, signal),
    async beforeStep() {
      for (const server of servers) {
        if (server.state !== 'ready' || !server.connection.hasChanged) continue;
        server.listing = await server.connection.describe(signal).catch(() => server.listing);
        part.tools = mcpTools(catalogue(servers));
      }
    },
    close: async () => own?.stopServers(servers),
  };
  return part;
}

/** The text of a server's prompt, if the line names one. */
async function expandPrompt(servers: readonly Server[], line: string, signal?: AbortSignal): Promise<string> {
  const { name = '', args = '' } = parseSlashLine(line) ?? {};
  const candidates = servers.filter(({ config }) => name.startsWith(promptName(config.name, '')));
  const offered = candidates.flatMap((server) =>
    (server.listing?.prompts ?? []).map((prompt) => ({
      server,
      prompt,
      name: promptName(server.config.name, prompt.name),
    })),
  );
  const { server = candidates[0], prompt } = offered.find((one) => one.name === name) ?? {};
  if (!server) return line;
  const about = `The MCP server ${server.config.name}`;
  if (server.state === 'failed') throw new PlankError('failed', `${about} did not start, so /${name} cannot be used.`);
  if (!prompt) {
    const next = `Its prompts are: ${offered.map((one) => `/${one.name}`).join(', ') || 'none'}.`;
    throw new PlankError('usage', `${about} has no prompt /${name}.`, { next });
  }
  const { values, rest } = bindArguments('prompt', name, prompt.parameters, args);
  const text = await server.connection.getPrompt(prompt.name, Object.fromEntries(values), signal).catch((error) => {
    signal?.throwIfAborted();
    throw new PlankError('failed', `${about} failed: ${describeError(error)}`);
  });
  return [text, rest].filter(Boolean).join('\n\n');
}

/** Primary tools are offered whole. The others get a line each, and are reached through two tools. */
function mcpTools(all: readonly McpTool[]): Tool<Turn>[] {
  const primary = all.filter((tool) => tool.primary).map(directTool);
  return primary.length < all.length ? [...primary, describeTool(all), callTool(all)] : primary;
}

/** The tool and the input that a call comes down to, seeing through `mcp_call`. */
export function innerCall(name: string, input: Input): { name: string; input: Input } {
  if (name !== 'mcp_call') return { name, input };
  const given = typeof input.arguments === 'string' ? parseJsonc(input.arguments).value : input.arguments;
  if (isObject(given) || (input.arguments ?? null) === null)
    return { name: String(input.name), input: (given ?? {}) as Input };
  throw new PlankError('failed', 'mcp_call needs arguments to be a JSON object.');
}

function directTool(tool: McpTool): Tool<Turn> {
  return {
    spec: { name: tool.name, description: tool.description, parameters: tool.parameters as ToolSpec['parameters'] },
    effect: tool.readOnly ? 'reads' : 'runs',
    parallel: tool.readOnly ? 'reads' : undefined,
    run: (input, turn) => send(tool, input, turn),
  };
}

function describeTool(all: readonly McpTool[]): Tool<Turn> {
  const line = ({ name, description }: McpTool): string =>
    `- ${name}: ${[...(description.split(/\n|(?<=\.) /, 1)[0] ?? '')].slice(0, MAX_LINE).join('')}`;
  const deferred = all.filter((tool) => !tool.primary).map(line);
  const description = ['Get the schema of one of these tools, to run it with mcp_call.', ...deferred].join('\n');
  return {
    spec: toolSpec('mcp_describe', description, { name: 'string' }),
    effect: 'reads',
    async run(input) {
      const { name, description, parameters } = findTool(all, String(input.name));
      return JSON.stringify({ name, description, parameters });
    },
  };
}

function callTool(all: readonly McpTool[]): Tool<Turn> {
  const properties = { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: true } };
  return {
    spec: {
      name: 'mcp_call',
      description: 'Run a tool that mcp_describe lists.',
      parameters: { type: 'object', properties, required: ['name'] },
    },
    // What it may change depends on the tool that it names, so the check is made below.
    effect: 'reads',
    async run(outer, turn) {
      const { name, input } = innerCall('mcp_call', outer);
      const tool = findTool(all, name);
      if (!tool.readOnly && (turn.request.mode === 'chat' || turn.state.planMode)) {
        const mode = turn.request.mode === 'chat' ? 'chat' : 'plan mode';
        throw new PlankError('failed', `${name} is not marked read-only, so ${mode} does not allow it.`);
      }
      return send(tool, input, turn);
    },
  };
}

function findTool(all: readonly McpTool[], name: string): McpTool {
  const tool = all.find((one) => one.name === name);
  if (tool) return tool;
  const meant = all.find((one) => one.name.endsWith(`__${name}`));
  const next = meant ? `Did you mean ${meant.name}?` : 'Use a name that mcp_describe lists.';
  throw new PlankError('failed', `There is no MCP tool named ${name}.`, { next });
}

async function send(tool: McpTool, input: Input, turn: Turn): Promise<ToolResult> {
  if (!tool.readOnly) refusePlaceholders(turn.place.root, JSON.stringify(input));
  const { text, failed, images } = await tool.call(input, turn.signal);
  if (failed) return { content: `Tool error: ${text}`, failed };
  // An image that a provider refuses would stay in the conversation, and end every later request too.
  const read = (base64: string) => readImage(turn, `the image from ${tool.name}`, Buffer.from(base64, 'base64'));
  const shown = images.flatMap((base64) => read(base64)?.images ?? []);
  return { content: text, ...(shown.length > 0 && { images: shown }) };
}
