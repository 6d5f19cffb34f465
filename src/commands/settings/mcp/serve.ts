import { PlankCommand, switchFlag } from '../../../cli/command.ts';
import { sandboxFlags, sandboxOptions } from '../../../cli/sandbox-flags.ts';
import { plankVersion } from '../../../config/paths.ts';
import { serveWorkspace } from '../../../server/mcp/serve.ts';

export default class McpServe extends PlankCommand<typeof McpServe> {
  static override summary = 'Offer the workspace to another agent, as an MCP server';
  static override description =
    'It uses standard input and output, and runs no model. The agent gets the file tools, bash, diff, status, log, ' +
    'fork and rewind. Each of its changes is a turn, and stays pending until you apply it.';
  static override examples = ['plank mcp serve', 'plank mcp serve --chdir ~/shop --new --allow-apply'];
  static override flags = {
    'allow-apply': switchFlag('Let the agent write to the project, with apply and rewind'),
    new: switchFlag('Work in a new plan', { exclusive: ['plan', 'branch'] }),
    ...sandboxFlags,
  };

  async run(): Promise<void> {
    await serveWorkspace(await this.project(), {
      allowApply: this.flags['allow-apply'] === true,
      fresh: this.flags.new === true,
      sandbox: sandboxOptions(this.flags),
      version: plankVersion(),
    });
  }
}
