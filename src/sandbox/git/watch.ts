import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { hint, operation, word } from '../../errors.ts';
import { type ProjectHead, projectHead } from '../../git/head.ts';
import { operationKindIn } from '../../git/operation.ts';
import { findRepository, type Repository } from '../../git/repository.ts';
import { splitRecords } from '../../git/run.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { contains } from '../confine/paths.ts';
import { lstat, saveRecord } from '../files.ts';
import type { ShellOptions, Written } from '../options.ts';
import type { Sandbox } from '../sandbox.ts';
import { pendingId } from '../sync/contents.ts';
import { findNestedRepositories } from '../sync/project-index.ts';
import { SandboxBranch } from './branch.ts';
import { configurationFiles } from './configuration.ts';
import { type SetAside, setAsideFile } from './set-aside.ts';
import { type Git, type GitState, gitStamp, readGitState } from './state.ts';
import { excludeStandIns, skipHidden, withholdCredentials } from './withhold.ts';

const GIT_SECS = 30;
const BEHIND = word([
  "Your commit or checkout did not reach the sandbox's git, so the pending changes may take yours back.",
  hint`Look at ${operation('diff')}. `,
]);

interface Watched {
  repository: Repository;
  stamp: string;
  state?: GitState;
  /** Set for the project's own repository. */
  branch?: SandboxBranch;
}

/** What a shell's commands have done to git, in the project's repository and in those inside it. */
export class GitWatch {
  readonly #root: string;
  readonly #scratchDir: string | undefined;
  readonly #keeps: boolean;
  readonly #repositories: Watched[];
  /** What the commands that stashed, or left for another commit, did to the workspace. */
  readonly #paths = new Set<string>();
  #hasRecord = false;
  #configuration: string[] | undefined;
  #sparse: Set<string> | undefined;

  /** `head` is the user's, as git's layer has it. */
  constructor(sandbox: Sandbox, options: ShellOptions, head: ProjectHead | undefined, note: (text: string) => void) {
    const { root, index } = sandbox.contents;
    const found = ['', ...findNestedRepositories(index)].flatMap((path) => findRepository(join(root, path)) ?? []);
    this.#root = root;
    this.#scratchDir = options.scratchDir;
    this.#keeps = Boolean(options.keep) && !options.role;
    this.#repositories = found.map((repository, at) => {
      const isOwn = at === 0 && head && contains(repository.workTree, root);
      const watched = { repository, branch: isOwn ? new SandboxBranch(root, head, note) : undefined };
      return { ...watched, stamp: stampIn(sandbox, watched) };
    });
  }

  hasChanged(sandbox: Sandbox): boolean {
    return this.#repositories.some((watched) => watched.stamp !== stampIn(sandbox, watched));
  }

  /** Whether the user has made a commit or a checkout that git's layer lacks. */
  get isBehind(): boolean {
    return this.#repositories[0]?.branch?.isBehind === true;
  }

  /** Whether commands have merged or rebased the project's branch, or are doing so. */
  get hasMerged(): boolean {
    const [{ branch, state } = {}] = this.#repositories;
    return branch !== undefined && (branch.bringsOthers || state?.unfinished !== undefined);
  }

  /** A sentence about the pending commits, if commands have changed them. */
  get summary(): string | undefined {
    return this.#repositories[0]?.branch?.summary;
  }

  /** Keeps git in a sandbox from showing credentials, and the text of hidden files. Call it before each command. */
  async withhold(sandbox: Sandbox): Promise<void> {
    if (sandbox.contents.showsHidden) return;
    const repositories = this.#repositories.map(({ repository }) => repository);
    this.#configuration ??= repositories.flatMap(({ commonDir }) => configurationFiles(commonDir));
    withholdCredentials(sandbox, this.#configuration);
    if (repositories[0]) excludeStandIns(sandbox, repositories[0]);
    await skipHidden(sandbox, repositories, (repository) => gitIn(sandbox, repository));
  }

  /** Shows git's layer the user's HEAD and the pending commits, where commands have not moved it themselves. */
  async follow(sandbox: Sandbox, workspace: Workspace): Promise<void> {
    const [watched] = this.#repositories;
    const head = watched?.branch && (await projectHead(this.#root));
    if (!head || !watched.branch || watched.branch.shows(head, workspace)) return;
    // A running program's latest commits must be carried over too.
    if (watched.branch.holds(workspace)) await this.read(sandbox, workspace);
    const wasRead = watched.stamp === stampIn(sandbox, watched);
    await watched.branch.show(gitIn(sandbox, watched.repository), head, workspace);
    if (wasRead) watched.stamp = stampIn(sandbox, watched);
  }

  /**
   * Reads each repository that has changed, or with `again` each that ever has. New commits become pending, and patches are
   * saved, at once. A shell that drops its writes reads nothing.
   */
  async read(sandbox: Sandbox, workspace: Workspace, again = false): Promise<void> {
    for (const watched of this.#keeps ? this.#repositories : []) {
      const { repository, state, branch } = watched;
      const stamp = stampIn(sandbox, watched);
      if (stamp === watched.stamp && !(again && state)) continue;
      watched.stamp = stamp;
      const git = gitIn(sandbox, repository);
      watched.state = await readGitState(this.#root, repository, git, {
        shown: branch?.shown ?? (await projectHead(repository.workTree)) ?? {},
        keepsCommits: branch !== undefined,
        operation: operationKindIn(pathIn(sandbox, repository.gitDir)),
      });
      await branch?.keep(git, watched.state, workspace);
      const kept = watched.state.left.map(({ patch }) => patch);
      for (const { patch } of state?.left ?? []) if (!kept.includes(patch)) rmSync(patch, { force: true });
    }
  }

  /** The project's files that a sparse checkout leaves out of the sandbox. Once that has ended, those that it last did. */
  async findSparse(sandbox: Sandbox): Promise<ReadonlySet<string> | undefined> {
    if (!sandbox.supervisor.isAlive) return this.#sparse;
    this.#sparse = new Set();
    for (const { repository } of this.#repositories) {
      if (!lstat(pathIn(sandbox, join(repository.gitDir, 'info/sparse-checkout')))) continue;
      for (const record of splitRecords(await gitIn(sandbox, repository)(['ls-files', '-t', '-z']))) {
        if (record.startsWith('S ')) this.#sparse.add(relative(this.#root, join(repository.workTree, record.slice(2))));
      }
    }
    return this.#sparse;
  }

  /** What the model must do before it ends, if anything. */
  get advice(): string | undefined {
    const steps = this.#sentences(
      (where) => `Your stash${where} is lost when this turn ends: pop it, or drop it if that is meant.`,
      (where, _, branch) =>
        `Your commits on the branch ${branch}${where} are lost when this turn ends, since only the current branch is kept: merge it, or delete it if that is meant.`,
      (where, commit) =>
        `The files${where} are those of commit ${commit}, and would be left as pending changes: go back to the branch where you started, which is the only one that is kept.`,
      (where, kind) =>
        `The ${kind}${where} is not finished, and cannot be carried on in a later turn: finish it or abort it.`,
    );
    return steps || undefined;
  }

  get warning(): string | undefined {
    const facts = this.#sentences(
      (where, restore) =>
        `A stash${where} was left unpopped. To get its changes back, run in the project's root: ${restore}\n`,
      (where, restore, branch) =>
        `The commits on the git branch ${branch}${where} were left out of the pending changes. To get their changes back, run in the project's root: ${restore}\n`,
      (where, commit) =>
        `The workspace${where} was left on the files of commit ${commit}, so the pending changes include that switch.`,
      (where, kind) => `A ${kind}${where} was left unfinished, so the pending changes hold only a part of it.`,
    );
    return `${this.isBehind ? BEHIND : ''}${this.#repositories[0]?.branch?.failure ?? ''}${facts}`.trim() || undefined;
  }

  /** Keeps the warning beside the branch's scratch layer, so that it outlasts this turn and a crash. */
  record(workspace: Workspace, written: readonly Written[] = []): void {
    const { warning } = this;
    if (!this.#scratchDir || (!warning && !this.#hasRecord)) return;
    this.#hasRecord = warning !== undefined;
    if (!warning) {
      this.#paths.clear();
      rmSync(setAsideFile(this.#scratchDir), { force: true });
      return;
    }
    for (const { path } of written) this.#paths.add(path);
    const changes = [...this.#paths].map((path) => [path, pendingId(workspace, path)] as const);
    saveRecord(setAsideFile(this.#scratchDir), { warning, changes } satisfies SetAside);
  }

  #sentences(
    stashed: (where: string, restore: string) => string,
    branched: (where: string, restore: string, branch: string) => string,
    moved: (where: string, commit: string) => string,
    stopped: (where: string, kind: string) => string,
  ): string {
    return this.#repositories
      .flatMap(({ repository, state }) => {
        const within = relative(this.#root, repository.workTree);
        const where = within === '' || within.startsWith('..') ? '' : ` in ${within}`;
        return [
          ...(state?.elsewhere ? [moved(where, state.elsewhere)] : []),
          ...(state?.unfinished ? [stopped(where, state.unfinished)] : []),
          ...(state?.left ?? []).map(({ restore, branch }) =>
            branch ? branched(where, restore, branch) : stashed(where, restore),
          ),
        ];
      })
      .join(' ')
      .replaceAll('\n ', '\n');
  }
}

function pathIn({ supervisor, layout }: Sandbox, path: string): string {
  return supervisor.outside(layout.inside(path));
}

function stampIn(sandbox: Sandbox, { repository, branch }: Omit<Watched, 'stamp'>): string {
  return gitStamp(repository, branch?.shown.branch, (path) => pathIn(sandbox, path));
}

function gitIn({ supervisor, layout }: Sandbox, { workTree }: Repository): Git {
  return async (args, input) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const running = await supervisor.start(['git', ...args], layout.inside(workTree), {
      input,
      onBytes: (bytes) => {
        size += bytes.length;
        if (size <= LIMITS.changedFileBytes) chunks.push(bytes);
      },
    });
    const timer = setTimeout(running.signal, GIT_SECS * 1000, 'KILL');
    const exitCode = await running.exited.finally(() => clearTimeout(timer));
    return Buffer.concat(exitCode === 0 && size <= LIMITS.changedFileBytes ? chunks : []);
  };
}
