import { jsonFlag, PlankCommand, switchFlag } from '../../../cli/command.ts';
import { mcpStatus, type ServerStatus } from '../../../engine/mcp.ts';
import { linesOf, plural, safeLine, table } from '../../../ui/text.ts';

const COLOURS = { ready: 'green', failed: 'red', untrusted: 'yellow' } as const;

export default class Mcp extends PlankCommand<typeof Mcp> {
  static override summary = 'Show the state of each MCP server';
  static override description =
    "Servers are listed in ~/.plank/.mcp.json and the project's .mcp.json. Each trusted one is started, and stopped again.";
  static override examples = ['plank mcp', 'plank mcp --tools'];
  static override flags = { tools: switchFlag("List each server's tools and prompts"), ...jsonFlag };

  async run(): Promise<void> {
    const servers = await mcpStatus(this.root, this.user.notice);
    this.report({ servers }, () => {
      if (servers.length === 0) return "There are no MCP servers. Add them to .mcp.json at the project's root.";
      const rows = table(servers.map((server) => this.row(server)));
      return servers.flatMap((server, index) => [rows[index] ?? '', ...this.details(server)]);
    });
  }

  private row({ name, state, source, tools, address }: ServerStatus): string[] {
    const count = state === 'ready' ? plural(tools.length, 'tool') : '';
    return [safeLine(name), this.paint(COLOURS[state], state), count, source, this.paint('dim', safeLine(address))];
  }

  private details({ reason, tools, prompts }: ServerStatus): string[] {
    const standIn =
      tools.length > 0 ? ` The list of ${plural(tools.length, 'tool')} from its last start is shown instead.` : '';
    const rows = tools.map(({ name, primary, readOnly }) => [
      name,
      this.paint('dim', [readOnly && 'read-only', !primary && 'on demand'].filter(Boolean).join(', ')),
    ]);
    const offered = this.flags.tools && [table(rows), prompts.map((name) => `/${safeLine(name)}`)];
    return linesOf([reason && `Did not start: ${safeLine(reason)}.${standIn}`, offered]).map((line) => `  ${line}`);
  }
}
