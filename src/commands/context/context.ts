import { PlankCommand } from '../../cli/command.ts';
import { listTeamFiles, reportWindow } from '../../engine/context.ts';
import { findPlace } from '../../engine/project.ts';
import { renderTeamFiles, renderWindow } from '../../ui/context.ts';

export default class Context extends PlankCommand<typeof Context> {
  static override traits = { runsBeside: true };
  static override summary = 'Show what fills the context window, and what extensions are loaded';

  async run(): Promise<void> {
    const project = await this.project();
    const report = await reportWindow(findPlace(project));
    const loaded = await listTeamFiles(project);
    this.report({ ...report, loaded }, () => [
      ...renderWindow(report, this.paint),
      ...renderTeamFiles(loaded, this.paint),
    ]);
  }
}
