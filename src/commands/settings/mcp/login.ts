import { PlankCommand, requiredArg } from '../../../cli/command.ts';
import { mcpLogin } from '../../../engine/mcp.ts';
import { openBrowser } from '../../../server/web/open-browser.ts';
import { safeLine } from '../../../ui/text.ts';

export default class McpLogin extends PlankCommand<typeof McpLogin> {
  static override summary = 'Sign in to a remote MCP server';
  static override description = 'The sign-in is by OAuth, in your browser. Plank keeps the tokens and refreshes them.';
  static override examples = ['plank mcp login tracker'];
  static override args = { server: requiredArg('Its name in .mcp.json') };
  static override flags = {};

  async run(): Promise<void> {
    await mcpLogin(this.root, this.args.server, this.user.notice, (link) => {
      this.user.notice(`Sign in at ${link}`);
      openBrowser(link);
    });
    this.print(`Signed in to ${safeLine(this.args.server)}.`);
  }
}
