import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { hint, operation, word } from '../../errors.ts';
import { type ProjectHead, projectHead } from '../../git/head.ts';
import { findRepository, type Repository } from '../../git/repository.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { saveRecord } from '../files.ts';
import type { Written } from '../options.ts';
import type { Sandbox } from '../sandbox.ts';
import { pendingId } from '../sync/contents.ts';
import { findNestedRepositories } from '../sync/project-index.ts';
import { configurationFiles } from './configuration.ts';
import { followHead } from './follow.ts';
import { type SetAside, setAsideFile } from './set-aside.ts';
import { type Git, type GitState, gitStamp, readGitState } from './state.ts';
import { excludeStandIns, skipHidden, withholdCredentials } from './withhold.ts';

const GIT_SECS = 30;
const BEHIND = word([
  "Your commit or checkout did not reach the sandbox's git, so the pending changes may take yours back.",
  hint`Look at ${operation('diff')}. `,
]);

/** What a shell's commands have done to git, in the project's repository and in those inside it. */
export class GitWatch {
  readonly #root: string;
  readonly #scratchDir: string | undefined;
  readonly #repositories: { repository: Repository; stamp: string; state?: GitState }[];
  /** What the commands that stashed, or left for another commit, did to the workspace. */
  readonly #paths = new Set<string>();
  #hasRecord = false;
  #configuration: string[] | undefined;
  /** The user's HEAD as git's layer has it, and as it was last seen. */
  #followed: ProjectHead | undefined;
  #seen: ProjectHead | undefined;

  constructor(sandbox: Sandbox, scratchDir: string | undefined, head: ProjectHead | undefined) {
    this.#followed = this.#seen = head;
    const { root, index } = sandbox.contents;
    const found = ['', ...findNestedRepositories(index)].flatMap((path) => findRepository(join(root, path)) ?? []);
    this.#root = root;
    this.#scratchDir = scratchDir;
    this.#repositories = found.map((repository) => ({ repository, stamp: stampIn(sandbox, repository) }));
  }

  hasChanged(sandbox: Sandbox): boolean {
    return this.#repositories.some(({ repository, stamp }) => stamp !== stampIn(sandbox, repository));
  }

  /** Whether the user has made a commit or a checkout that git's layer lacks. */
  get isBehind(): boolean {
    return this.#followed?.commit !== this.#seen?.commit;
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

  /** Carries a move of the user's HEAD into git's layer, where commands have not moved that themselves. */
  async follow(sandbox: Sandbox): Promise<void> {
    const [watched, from] = [this.#repositories[0], this.#followed];
    const head = watched && from && (await projectHead(this.#root));
    if (!head || (head.commit === this.#seen?.commit && head.branch === this.#seen?.branch)) return;
    const { repository } = watched;
    const wasRead = watched.stamp === stampIn(sandbox, repository);
    this.#seen = head;
    if (await followHead(repository.workTree, gitIn(sandbox, repository), from, head)) this.#followed = head;
    if (wasRead) watched.stamp = stampIn(sandbox, repository);
  }

  /** Reads each repository that has changed, or with `again` each that ever has. Patches are saved at once. */
  async read(sandbox: Sandbox, again = false): Promise<void> {
    for (const watched of this.#repositories) {
      const { repository, state } = watched;
      const stamp = stampIn(sandbox, repository);
      if (stamp === watched.stamp && !(again && state)) continue;
      watched.stamp = stamp;
      watched.state = await readGitState(this.#root, repository, gitIn(sandbox, repository));
      const kept = watched.state.left.map(({ patch }) => patch);
      for (const { patch } of state?.left ?? []) if (!kept.includes(patch)) rmSync(patch, { force: true });
    }
  }

  /** The messages of the commits that commands made in the project's own repository. */
  get messages(): string[] {
    const [own] = this.#repositories;
    return own && !relative(own.repository.workTree, this.#root).startsWith('..') ? (own.state?.messages ?? []) : [];
  }

  /** What the model must do before it ends, if anything. */
  get advice(): string | undefined {
    const steps = this.#sentences(
      (where) => `Your stash${where} is lost when this turn ends: pop it, or drop it if that is meant.`,
      (where, _, branch) =>
        `Your commits on the branch ${branch}${where} are lost when this turn ends, since only the files are kept: check it out or merge it, or delete it if that is meant.`,
      (where, commit) =>
        `The files${where} are those of commit ${commit}, and would be left as pending changes: go back to where you started, and finish or abort any rebase or bisect.`,
    );
    return steps || undefined;
  }

  get warning(): string | undefined {
    const facts = this.#sentences(
      (where, restore) =>
        `A stash${where} was left unpopped. To get its changes back, run in the project's root: ${restore}\n`,
      (where, restore, branch) =>
        `The commits on the branch ${branch}${where} were left out of the pending changes. To get their changes back, run in the project's root: ${restore}\n`,
      (where, commit) =>
        `The workspace${where} was left on the files of commit ${commit}, so the pending changes include that switch.`,
    );
    return `${this.isBehind ? BEHIND : ''}${facts}`.trim() || undefined;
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
  ): string {
    return this.#repositories
      .flatMap(({ repository, state }) => {
        const within = relative(this.#root, repository.workTree);
        const where = within === '' || within.startsWith('..') ? '' : ` in ${within}`;
        return [
          ...(state?.elsewhere ? [moved(where, state.elsewhere)] : []),
          ...(state?.left ?? []).map(({ restore, branch }) =>
            branch ? branched(where, restore, branch) : stashed(where, restore),
          ),
        ];
      })
      .join(' ')
      .replaceAll('\n ', '\n');
  }
}

function stampIn({ supervisor, layout }: Sandbox, repository: Repository): string {
  return gitStamp(repository, (path) => supervisor.outside(layout.inside(path)));
}

function gitIn({ supervisor, layout }: Sandbox, { workTree }: Repository): Git {
  return async (args, input) => {
    const chunks: Buffer[] = [];
    const running = await supervisor.start(['git', ...args], layout.inside(workTree), {
      input,
      onBytes: (bytes) => chunks.push(bytes),
    });
    const timer = setTimeout(running.signal, GIT_SECS * 1000, 'KILL');
    const exitCode = await running.exited.finally(() => clearTimeout(timer));
    return Buffer.concat(exitCode === 0 ? chunks : []);
  };
}
