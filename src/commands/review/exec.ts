import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { commandArg, inSandbox, requireCommand, sandboxFlags } from '../../cli/sandbox-flags.ts';
import { findPlace } from '../../engine/project.ts';
import { cleanScratch, execOnWorkspace } from '../../engine/shell.ts';
import { listed } from '../../sandbox/notes.ts';

export default class Exec extends PlankCommand<typeof Exec> {
  static override summary = 'Run a command on the pending changes, without touching the project';
  static override traits = { startsWork: true };
  static override description =
    'The command runs in the sandbox, where it also sees hidden files. Plank exits with its exit code. What it ' +
    'writes is discarded, except for ignored files such as build output, which later commands can use.';
  static override usage = 'exec [flags] -- <command>';
  static override examples = [
    'plank exec -- npm test',
    "plank exec -- 'make && ./app --version'",
    'plank exec --keep --allow-host registry.example.com -- npm install left-pad',
    'plank exec --clean',
  ];
  static override args = { command: commandArg };
  static override flags = {
    keep: switchFlag('Record what the command writes as a turn'),
    clean: switchFlag(
      'First delete what earlier commands on this plan branch installed, built or wrote to the home directory',
    ),
    ...sandboxFlags,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { keep, clean, json } = this.flags;
    const command = clean && this.words.length === 0 ? '' : requireCommand(this.words, 'exec');
    const project = await this.project();
    const cleaned = clean ? cleanScratch(findPlace(project) ?? project) : undefined;
    if (cleaned) {
      this.user.notice(
        cleaned.length > 0 ? `Removed from the scratch layer: ${listed(cleaned)}.` : 'The scratch layer is empty.',
      );
    }
    if (!command) return this.report({ cleaned });

    const result = await inSandbox(this.flags, (sandbox) =>
      execOnWorkspace(project, command, { ...sandbox, keep, interactive: !json }),
    );
    const { exitCode, stdout, stderr, written, kept, scratch } = result;
    this.report({ exitCode, stdout, stderr, changes: written, kept, scratch, cleaned });
    process.exitCode = exitCode;
  }
}
