import * as Flags from '@oclif/core/flags';
import { PlankCommand } from '../../cli/command.ts';
import { commandArg, inSandbox, requireCommand, sandboxFlags } from '../../cli/sandbox-flags.ts';
import { preview } from '../../engine/shell.ts';

export default class Preview extends PlankCommand<typeof Preview> {
  static override summary = 'Run a dev server on the pending changes, to see them in a browser';
  static override description =
    'The server runs in the sandbox, and its ports are forwarded to this machine. It sees each turn, rewind and ' +
    'save as it happens. Other commands can run beside it, and what it writes is discarded.';
  static override usage = 'preview [flags] -- <command>';
  static override examples = ['plank preview --port 5173 -- npm run dev', 'plank preview -- python3 -m http.server'];
  static override args = { command: commandArg };
  static override flags = {
    port: Flags.integer({
      summary: 'A port to forward. Default: every port that the command listens on',
      helpValue: '<n>',
      min: 1,
      max: 65_535,
      multiple: true,
      multipleNonGreedy: true,
    }),
    ...sandboxFlags,
  };

  async run(): Promise<void> {
    const command = requireCommand(this.words, 'preview', '-- npm run dev');
    const project = await this.project();
    const ports = this.flags.port ?? [];
    process.exitCode = await inSandbox(this.flags, (sandbox) => preview(project, command, { ...sandbox, ports }));
  }
}
