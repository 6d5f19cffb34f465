import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { initProject } from '../../engine/settings.ts';
import { typed } from '../../ui/terms.ts';

export default class Init extends PlankCommand<typeof Init> {
  static override summary = 'Write a starter AGENTS.md, as a pending change';
  static override description =
    "It lists the commands and layout found in the project's manifests and directories. No model is run.";
  static override examples = ['plank init && plank diff'];
  static override flags = {
    force: switchFlag('Write it even if there is an AGENTS.md or a CLAUDE.md'),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const written = await initProject(await this.project(), this.flags.force === true);
    this.report(
      written,
      () => `A starter ${written.path} is pending. See it with ${typed('diff')}, and write it with ${typed('apply')}.`,
    );
  }
}
