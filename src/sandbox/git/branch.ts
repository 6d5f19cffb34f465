import { describeError, PlankError } from '../../errors.ts';
import { type ProjectHead, projectHead } from '../../git/head.ts';
import type { BranchMove } from '../../git/pending.ts';
import type { OpenRepository, PendingCommits } from '../../git/repository.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { endOperation, followHead } from './follow.ts';
import type { Git, GitState } from './state.ts';

/** A turn with no commit never loads these. */
const load = async (): Promise<typeof import('../../git/pending.ts') & typeof import('../../git/history.ts')> => ({
  ...(await import('../../git/pending.ts')),
  ...(await import('../../git/history.ts')),
});

const keyOf = (commits: PendingCommits | undefined): string => `${commits?.base} ${commits?.tip} ${commits?.concludes}`;

/** The user's git branch in a sandbox. It is given the pending commits, and what commands do to it becomes pending. */
export class SandboxBranch {
  readonly #root: string;
  readonly #note: (text: string) => void;
  /** The user's HEAD as git's layer has it, and as it was last seen. */
  #followed: ProjectHead;
  #seen: ProjectHead;
  /** The pending commits that the layer was last given, or that were taken from it. */
  #key = keyOf(undefined);
  #concluded: string | undefined;
  /** The branch and its commit in the layer, when it was last looked at. */
  shown: ProjectHead;
  /** What commands have made of the pending commits, and why those could not be kept. */
  summary: string | undefined;
  failure: string | undefined;
  /** Whether those include a merge or a rebase. */
  bringsOthers = false;

  constructor(root: string, head: ProjectHead, note: (text: string) => void) {
    this.#root = root;
    this.#note = note;
    this.#followed = this.#seen = this.shown = head;
  }

  get isBehind(): boolean {
    return this.#followed.commit !== this.#seen.commit;
  }

  /** Whether nothing but this sandbox has changed the pending commits. */
  holds({ commits }: Workspace): boolean {
    return this.#key === keyOf(commits);
  }

  shows(head: ProjectHead, workspace: Workspace): boolean {
    return head.commit === this.#seen.commit && head.branch === this.#seen.branch && this.holds(workspace);
  }

  /** Moves the layer to the user's `head`, with the pending commits on top if they fit there. */
  async show(inside: Git, head: ProjectHead, { blobs, commits }: Workspace): Promise<void> {
    const { packOf, usersTips, withObjects, withPendingCommits } = await load();
    this.#seen = head;
    this.#key = keyOf(commits);
    const moveTo = async (repository: OpenRepository, move?: BranchMove): Promise<void> => {
      const { concludes, tip = head.commit, branch = head.branch } = move ?? {};
      // A mirror lacks what the user has committed since it was copied.
      const known = head.commit === this.#followed.commit ? await usersTips(repository) : [this.#followed.commit];
      const pack = tip ? await packOf(repository, tip, known) : Buffer.alloc(0);
      const to = { branch, commit: tip };
      const isMoved =
        concludes && tip && concludes.id !== this.#concluded
          ? await endOperation(inside, pack, concludes, tip)
          : await followHead(inside, pack, this.shown, to);
      if (isMoved) [this.#followed, this.shown, this.#concluded] = [head, to, concludes?.id];
    };
    const leaveOut = (why: string): false => {
      this.#note(`Git here lacks the pending commits, and has only their files. ${why}`);
      return false;
    };
    const isShown =
      commits &&
      (await withPendingCommits(this.#root, blobs, commits, async (move) => {
        if (move?.obstacle) return leaveOut(`They cannot be applied: ${move.obstacle}.`);
        if (move) await moveTo(move.repository, move);
        return move !== undefined;
      }).catch((error: unknown) => (error instanceof PlankError ? leaveOut(error.message) : Promise.reject(error))));
    // If git cannot do this, the layer stays behind, and the user is warned of that.
    if (!isShown)
      await withObjects(this.#root, [], moveTo).catch(
        (error: unknown) => error instanceof PlankError || Promise.reject(error),
      );
  }

  /** Makes pending where commands have moved the branch. */
  async keep(inside: Git, { tip, concludes }: GitState, workspace: Workspace): Promise<void> {
    this.failure = undefined;
    if (!tip || (tip === this.shown.commit && concludes === this.#concluded)) return;
    const { needsCommits, storeCommits, summarize, withPendingCommits } = await load();
    const { blobs } = workspace;
    try {
      const base = await this.#findBase(inside, tip);
      const commits =
        tip === base && !concludes
          ? undefined
          : await storeCommits(this.#root, blobs, { base, tip, concludes }, workspace.commits, (known) =>
              packInside(inside, tip, known),
            );
      const move = commits && (await withPendingCommits(this.#root, blobs, commits, async (opened) => opened));
      this.summary = move && `In git, the plan now ${summarize(move)}.`;
      this.bringsOthers = move !== undefined && needsCommits(move);
      workspace.commits = commits;
      [this.#key, this.#concluded, this.shown] = [keyOf(commits), concludes, { ...this.shown, commit: tip }];
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      this.failure = `The commits could not be kept, so only their files are pending. ${describeError(error)} `;
      this.#note(this.failure.trim());
    }
  }

  /** Through an overlay, a move that the user makes during a command may show at once, and be built on. */
  async #findBase(inside: Git, tip: string): Promise<string | undefined> {
    const [old, now] = [this.#followed.commit, (await projectHead(this.#root))?.commit];
    if (!now || now === old || now === tip) return now ?? old;
    const isAncestor = async (older: string, newer: string): Promise<boolean> =>
      String(await inside(['merge-base', older, newer])).trim() === older;
    return (!old || (await isAncestor(old, now))) && (await isAncestor(now, tip)) ? now : old;
  }
}

/** The only way out of the sandbox's repository: a pack that its own git writes. */
async function packInside(inside: Git, tip: string, known: readonly string[]): Promise<Buffer> {
  const range = Buffer.from([tip, ...known.map((id) => `^${id}`), ''].join('\n'));
  const objects = await inside(['rev-list', '--objects', '--ignore-missing', '--stdin'], range);
  const pack = await inside(['pack-objects', '--stdout', '--quiet'], objects);
  if (pack.length === 0) throw new PlankError('failed', 'Git could not pack them within the limit of 64 MiB.');
  return pack;
}
