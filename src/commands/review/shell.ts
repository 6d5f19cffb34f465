import { PlankCommand, switchFlag } from '../../cli/command.ts';
import { inSandbox, sandboxFlags } from '../../cli/sandbox-flags.ts';
import { execOnWorkspace } from '../../engine/shell.ts';
import { isInteractive } from '../../ui/user.ts';

/** Debian's and Ubuntu's prompts show `debian_chroot`; any other can be made to show `PLANK_SHELL`. */
const ENVIRONMENT = { PLANK_SHELL: '1', debian_chroot: 'plank', HISTFILE: '/dev/null' };

export default class Shell extends PlankCommand<typeof Shell> {
  static override summary = 'Open a shell on the pending changes, to try or edit them';
  static override traits = { startsWork: true, needsTerminal: { why: 'it reads the keyboard there. Use /exec' } };
  static override description =
    'Your $SHELL runs in the sandbox, and the project stays as it is. When you leave it, Plank asks whether to keep ' +
    'what you changed as a turn.';
  static override examples = ['plank shell', 'plank shell --no-keep --network'];
  static override flags = {
    keep: switchFlag('Keep or drop what you change, without being asked', { allowNo: true }),
    ...sandboxFlags,
  };

  async run(): Promise<void> {
    const project = await this.project();
    const keep = this.flags.keep ?? 'ask';
    const options = { keep, interactive: true, env: ENVIRONMENT, summary: 'Edit in a shell' } as const;
    if (isInteractive())
      this.user.notice('This shell sees the pending changes, and cannot change the project. Leave it with exit.');
    const shell = [process.env.SHELL || '/bin/sh'];
    const result = await inSandbox(this.flags, (sandbox) =>
      execOnWorkspace(project, shell, { ...sandbox, ...options }),
    );
    process.exitCode = result.exitCode;
  }
}
