import { PlankCommand } from '../../../cli/command.ts';
import { listWorktrees, type WorktreeState } from '../../../engine/worktrees.ts';
import { typed } from '../../../ui/terms.ts';
import { plural, safeLine, table } from '../../../ui/text.ts';

export default class WorktreeList extends PlankCommand<typeof WorktreeList> {
  static override summary = 'List the worktrees, and any work that exists only there';

  async run(): Promise<void> {
    const worktrees = await listWorktrees(this.root, this.user);
    this.report({ worktrees }, () =>
      worktrees.length === 0
        ? `There are no worktrees. Start one with ${typed('tell')} --worktree <name>.`
        : table(worktrees.map((one) => [one.name, holdings(one), this.paint('dim', safeLine(one.path))])),
    );
  }
}

function holdings({ running, uncommitted, pending, commits, unknown }: WorktreeState): string {
  const counts = { 'pending change': pending, 'uncommitted file': uncommitted, 'unmerged commit': commits };
  const held = Object.entries(counts).flatMap(([noun, all]) => (all.length > 0 ? plural(all.length, noun) : []));
  return [...(running ? ['running'] : []), ...held, ...(unknown ? ['git cannot tell'] : [])].join(', ') || 'clean';
}
