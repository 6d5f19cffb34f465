import { PlankCommand, requiredArg } from '../../../cli/command.ts';
import { mcpLogout } from '../../../engine/mcp.ts';
import { safeLine } from '../../../ui/text.ts';

export default class McpLogout extends PlankCommand<typeof McpLogout> {
  static override summary = 'Forget the sign-in to a remote MCP server';
  static override args = { server: requiredArg('Its name in .mcp.json') };
  static override flags = {};

  async run(): Promise<void> {
    const wasSignedIn = mcpLogout(this.root, this.args.server, this.user.notice);
    this.print(`${wasSignedIn ? 'Signed out of' : 'You were not signed in to'} ${safeLine(this.args.server)}.`);
  }
}
