import { optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { interruptible } from '../../cli/interruptible.ts';
import { namePaths, requirePlace } from '../../engine/project.ts';
import { type OpenFolder, withFolder } from '../../engine/shell.ts';
import { EXIT_CODES } from '../../errors.ts';
import { runEditor } from '../../ui/editor.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine } from '../../ui/text.ts';
import { divertUser } from '../../ui/user.ts';

/** An editor's command that ends sooner than this, with nothing saved, has only opened a window. */
const LAUNCH_MS = 3000;

export default class Open extends PlankCommand<typeof Open> {
  static override summary = 'Edit the pending work in your own editor, in a real folder';
  static override traits = { needsTerminal: { why: 'it starts an editor there' }, completes: 'plan' } as const;
  static override description =
    'It starts $VISUAL or $EDITOR on a copy of the project with the pending changes. Your saves there become pending, ' +
    'and later turns show up there. It ends with the editor, or with Ctrl-C if the editor has a window of its own.';
  static override examples = ['plank open', 'VISUAL=code plank open fast-path'];
  static override args = { name: optionalArg('The plan, or plan/branch. Default: the current one') };
  static override flags = { 'no-editor': switchFlag("Print the folder's path, and keep it in step until Ctrl-C") };

  async run(): Promise<void> {
    const project = await this.project();
    const [plan = project.asked.plan, ...rest] = this.args.name?.split('/') ?? [];
    const place = requirePlace({ ...project, asked: { plan, branch: rest.join('/') || project.asked.branch } });
    const name = `${place.plan}/${place.branch}`;
    await withFolder(place, (folder) =>
      interruptible(async (signal) => {
        this.print(safeLine(folder.path));
        if (this.flags['no-editor'] || (await this.edit(folder, signal))) {
          this.user.notice(`Saves in that folder become pending on ${name}. Press Ctrl-C when you are done.`);
          await folder.follow(signal);
        }
        const waiting = await folder.finish(signal);
        if (folder.saved.size > 0)
          this.user.notice(`Added to ${name}: your changes to ${namePaths([...folder.saved].sort(), 10)}.`);
        if (waiting.length === 0) return;
        this.user.notice(
          `Your saves of ${namePaths(waiting, 10)} are not pending yet. To add them: ${typed('open')} ${name}`,
        );
        process.exitCode = EXIT_CODES.unfinished;
      }),
    );
  }

  /** Follows the folder while the editor's command runs, and says whether the editor seems to live on. */
  private async edit(folder: OpenFolder, signal: AbortSignal): Promise<boolean> {
    const [began, savedBefore, closed] = [Date.now(), folder.saves(), new AbortController()];
    // The editor may have the screen, so what there is to say waits for its end.
    const notices: string[] = [];
    const restoreUser = divertUser({ notice: (text) => notices.push(text) });
    try {
      const editing = runEditor(folder.path, folder.path).finally(() => closed.abort());
      const [edited, followed] = await Promise.allSettled([
        editing,
        folder.follow(AbortSignal.any([signal, closed.signal])),
      ]);
      if (edited.status === 'rejected') throw edited.reason;
      if (followed.status === 'rejected') throw followed.reason;
      return edited.value && !signal.aborted && Date.now() - began < LAUNCH_MS && folder.saves() === savedBefore;
    } finally {
      restoreUser();
      for (const text of notices) this.user.notice(text);
    }
  }
}
