import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { pageFlags, uiFlag } from '../../cli/review-flags.ts';
import {
  agentsBehind,
  describeChanges,
  isRange,
  listChanges,
  pendingCommits,
  readCommitByCommit,
  readDiff,
} from '../../engine/changes.ts';
import {
  type Changeset,
  findPlace,
  namePaths,
  noticeOtherPlan,
  type Place,
  type Project,
} from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { renderCommit, showPatches } from '../../ui/diff.ts';
import { typed } from '../../ui/terms.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class Diff extends PlankCommand<typeof Diff> {
  static override summary = 'Show the pending changes, or compare two turns';
  static override traits = { runsBeside: true, printsPatch: true, inEditor: [] };
  static override description =
    'On a terminal, the patch is highlighted and paged. In a pipe, it is plain and works with git apply. ' +
    'A..B compares two plan branches, checkpoints or turns; write plan/branch for another plan. ' +
    'A missing A or B means the current turn. ' +
    'The model and sandbox flags are for the turns that answer comments from --ui.';
  static override usage = 'diff [A..B] [PATHS...]';
  static override examples = ['plank diff', 'plank diff --stat src', 'plank diff main..retry', 'plank diff --ui'];
  static override strict = false;
  static override flags = {
    stat: switchFlag('Count the changed lines of each file', { exclusive: ['name-only'] }),
    'name-only': switchFlag('List the changed files'),
    commits: switchFlag('Show each pending git commit, without changes that only came in by a merge or rebase', {
      exclusive: ['name-only', 'ui'],
    }),
    'exit-code': switchFlag('Exit with 1 if anything differs'),
    ...jsonFlag,
    ...uiFlag,
    ...pageFlags,
  };

  async run(): Promise<void> {
    const { flags, words, editor } = this;
    if (flags.ui) return (await import('../../cli/review-page.ts')).ReviewPage.run(this.argv);
    const unused = Object.keys(pageFlags).find((name) => name in flags && !editor);
    if (unused) throw new PlankError('usage', `--${unused} needs --ui.`);

    const range = words[0] !== undefined && isRange(words[0], this.cwd) ? words[0] : undefined;
    const paths = words.slice(range ? 1 : 0);

    const project = await this.project();
    if (flags.commits && range)
      throw new PlankError('usage', '--commits is for the pending changes, and takes no range.');
    if (flags.commits) return this.showCommits(project, paths);
    const { changes, conflicts } = await readDiff(project, range, paths);
    const place = findPlace(project);
    const agents = place && !range && !flags.json ? await agentsBehind(place, changes) : [];
    if (agents.length > 0) this.user.notice(`This holds work by ${agents.join(', ')}.`);
    if (!editor) await this.show(project, changes, conflicts);
    else if (changes.size > 0)
      await editor.showChanges(`${plural(changes.size, 'file')} ${range ? `changed in ${range}` : 'pending'}`, changes);
    const commits = place && !range && !flags.json ? await pendingCommits(place) : undefined;
    if (commits) {
      const mixed = commits.required ? ' These files include what that brings along.' : '';
      this.user.notice(`The plan ${commits.summary}.${mixed} See each commit with ${typed('diff')} --commits.`);
    }
    if (conflicts.length > 0) this.user.notice(`In conflict: ${namePaths(conflicts)}. Run ${typed('resolve')}.`);
    const nothing = `Nothing ${range ? 'differs' : 'is pending'}${paths.length > 0 ? ` at ${namePaths(paths)}` : ''}.`;
    if (changes.size === 0 && !commits && (editor || process.stdout.isTTY)) this.print(safeLine(nothing));
    if (changes.size === 0 && !range) noticeOtherPlan(project);
    if (flags['exit-code'] && changes.size > 0) process.exitCode = 1;
  }

  async showCommits(project: Project, paths: string[]): Promise<void> {
    const { json, stat, 'exit-code': exitCode } = this.flags;
    const { blobs } = project.store;
    const diffs = await readCommitByCommit(project, paths);
    if (exitCode && diffs.length > 0) process.exitCode = 1;
    if (json) {
      const commits = diffs.map(async (diff) => ({
        ...diff,
        changes: await describeChanges(diff.changes, blobs, !stat),
      }));
      return this.report({ commits: await Promise.all(commits) });
    }
    const patches = diffs.map((diff, at) => ({
      ...diff,
      heading: [...(at > 0 ? [''] : []), ...renderCommit(diff, this.paint)],
    }));
    await showPatches(patches, blobs, stat);
  }

  async show({ store: { blobs } }: Pick<Place, 'store'>, changes: Changeset, conflicts: string[]): Promise<void> {
    const { json, stat, 'name-only': nameOnly } = this.flags;
    if (nameOnly) {
      const listed = listChanges(changes);
      this.report({ changes: listed, conflicts }, () => listed.map(({ path }) => safeLine(path)));
    } else if (json) this.report({ changes: await describeChanges(changes, blobs, !stat), conflicts });
    else await showPatches([{ changes }], blobs, stat);
  }
}
