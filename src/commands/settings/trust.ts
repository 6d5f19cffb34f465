import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { type GuardedFile, grantTrust, guardedFiles, personalFiles, revokeTrust } from '../../engine/settings.ts';
import { safeLine } from '../../ui/text.ts';

export default class Trust extends PlankCommand<typeof Trust> {
  static override summary = "Allow the project's hooks, MCP servers and model settings";
  static override description = 'If one of those files changes, you must trust it again.';
  static override examples = ['plank trust --list', 'plank trust'];
  static override flags = {
    list: switchFlag('Show what the files would do, and change nothing'),
    revoke: switchFlag('Stop trusting the files', { exclusive: ['list'] }),
    personal: switchFlag("Act on the hooks and MCP servers of your own Claude Code, not the project's"),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { list, revoke, personal } = this.flags;
    const answer = revoke ? 'declined' : 'agreed';
    const files = personal ? personalFiles(this.root, list ? undefined : answer) : await this.projectFiles();
    const none = personal ? 'Your Claude Code has no hooks or MCP servers.' : 'Nothing in this project needs trust.';
    this.report({ files }, () => (files.length > 0 ? files.flatMap((file) => this.describe(file)) : none));
  }

  private async projectFiles(): Promise<GuardedFile[]> {
    const { list, revoke } = this.flags;
    if (revoke) revokeTrust(this.root);
    const found = await guardedFiles(this.root, this.user.notice);
    const grants = !list && !revoke;
    if (grants) grantTrust(this.root, found);
    return found.map((file) => ({ ...file, trusted: grants || file.trusted }));
  }

  private describe({ path, trusted, allows }: GuardedFile): string[] {
    const state = trusted ? this.paint('green', 'Trusted') : this.paint('yellow', 'Not trusted');
    return [`${state}: ${safeLine(path)}`, ...allows.map((line) => `  ${safeLine(line)}`)];
  }
}
