import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isExcluded, loadSandboxConfig, type SandboxConfig, userHome } from '../config/sandbox.ts';
import { PlankError } from '../errors.ts';
import { hiddenRules } from '../vfs/hidden.ts';
import { withinProject } from '../vfs/paths.ts';
import type { Workspace } from '../vfs/workspace.ts';
import { type Backend, chooseBackend } from './backend.ts';
import { commandLine, commandText } from './command-line.ts';
import { removeTree } from './files.ts';
import { findHidden, findHiddenAround } from './hidden-files.ts';
import { findChanges, hasRoom, keepDirectories, makePending, storeOutput } from './keep-writes.ts';
import { denialNotes, droppedNotes, listed } from './notes.ts';
import type { Command, RunOptions, RunResult, SandboxOptions } from './options.ts';
import { giveBackPipes, takePipes } from './pipes.ts';
import { createRunDir } from './places.ts';
import { runProcess } from './process.ts';
import { contains, environmentWithoutKeys, reachFor } from './reach.ts';
import { Scratch } from './scratch.ts';
import { sortWrites } from './sort-writes.ts';
import { withStage } from './stage.ts';
import { buildView, type View, type Writes } from './view.ts';

/**
 * Runs a command on the workspace, and leaves the project as it is. Ignored output goes to the scratch layer; the rest
 * becomes pending if `keep` says so. A command that fails, times out or is aborted is a result, not an error.
 */
export async function runCommand(workspace: Workspace, command: Command, options: RunOptions = {}): Promise<RunResult> {
  const { root } = workspace;
  const cwd = withinProject(root, options.cwd ?? '');
  if (cwd === undefined) throw new PlankError('usage', `${options.cwd} is outside the project.`);
  const config = loadSandboxConfig(root, options.notice);
  const backend = await backendFor(root, config, options, commandText(command));
  const runDir = createRunDir(root);
  try {
    const startedMs = statSync(runDir).ctimeMs;
    const scratchDir = options.scratchDir ?? join(runDir, 'scratch');
    const around = options.showHidden ? [] : findHiddenAround(root);
    const network = config.network || options.network === true;
    const reach = reachFor(root, { ...config, network }, { hidden: around, readable: options.readable });
    const hidden = options.showHidden ? [] : findHidden(root);
    const { view, gaveWay } = await buildView(workspace, new Scratch(scratchDir, root), {
      paths: [...hidden, ...reach.private.flatMap((path) => withinProject(root, path) || [])],
      matches: options.showHidden || workspace.changes.size === 0 ? () => false : hiddenRules(root),
    });

    const setting = { backend, reach, hidden, showsHidden: options.showHidden === true, runDir, scratchDir };
    return await withStage(view, setting, async (stage) => {
      const inherited = backend.confiner === 'none' && isExcluded(config, commandText(command));
      const briefed = { ...options, ...options.brief?.(stage.root) };
      const pipes = await takePipes(root, runDir);
      const outcome = await runProcess(
        {
          argv: [...stage.prefix, ...commandLine(command, join(stage.root, cwd), options)],
          env: { ...(inherited ? process.env : environmentWithoutKeys(reach.network)), ...stage.env, ...briefed.env },
          reportsStatus: backend.confiner === 'bubblewrap',
          pipes,
        },
        briefed,
      ).catch(async (error) => {
        // The machine may have changed since this back end was seen to work.
        await chooseBackend(root, { afresh: true });
        throw error;
      });
      if (pipes && backend.confiner === 'bubblewrap') giveBackPipes(root, pipes);
      const notes = [...stage.notes, ...denialNotes(outcome, { ...backend, network: reach.network, hidden })];
      if (gaveWay.length > 0)
        notes.push(`The project's own ${listed(gaveWay)} changed, and replaces the scratch layer's.`);
      const collecting = { workspace, view, scratchDir, startedMs, notes, keep: options.keep };
      return { ...outcome, ...(await collect(await stage.readWrites(), collecting)), notes };
    });
  } finally {
    removeTree(runDir);
  }
}

/** Fails as `runCommand` would where nothing can confine a command and the user has not consented. */
export async function requireSandbox(root: string, command: Command, options: SandboxOptions): Promise<void> {
  await backendFor(root, loadSandboxConfig(root), options, commandText(command));
}

async function backendFor(root: string, config: SandboxConfig, options: RunOptions, line: string): Promise<Backend> {
  if (contains(root, userHome()) && !existsSync(join(root, '.git'))) {
    throw new PlankError('usage', `${root} holds your home directory, which is too much to run commands on.`, {
      next: "Change to a project's directory.",
    });
  }
  const why =
    (options.unconfined && '--no-sandbox') ||
    (!config.enabled && '"enabled": false in sandbox.json') ||
    (isExcluded(config, line) && '"excludedCommands" in sandbox.json');
  if (why) {
    options.notice?.(`Running unconfined, on a copy of the workspace (${why}).`);
    return { kind: 'mirror', confiner: 'none', why };
  }
  const backend = await chooseBackend(root);
  if (backend.confiner !== 'none') return backend;
  throw new PlankError('needs-answer', `Nothing can confine commands here: ${backend.why}.`, {
    next: `${backend.next ?? ''} To run them unconfined, on a copy of the workspace, pass --no-sandbox.`.trim(),
  });
}

interface Collecting extends Pick<RunOptions, 'keep'> {
  workspace: Workspace;
  view: View;
  scratchDir: string;
  startedMs: number;
  notes: string[];
}

async function collect(
  writes: Writes,
  { workspace, view, scratchDir, startedMs, notes, keep }: Collecting,
): Promise<Pick<RunResult, 'written' | 'kept' | 'scratch'>> {
  const { removed, files, directories, top } = writes;
  if (removed.length + files.length + directories.length === 0) return { written: [], kept: false, scratch: [] };
  const sorted = await sortWrites(workspace, view, writes, hiddenRules(view.root));
  notes.push(...droppedNotes(sorted));
  // Read afresh, since another command may have run on this branch meanwhile.
  const scratch = new Scratch(scratchDir, view.root);
  const output = storeOutput(scratch, writes, sorted);
  const written = findChanges(workspace, scratch, top, sorted, notes);
  scratch.save();

  const wanted = typeof keep === 'function' ? written.length > 0 && (await keep(written)) : keep === true;
  const kept = wanted && hasRoom(workspace, written, notes);
  if (kept) {
    await makePending(workspace, top, written, startedMs, notes);
    keepDirectories(workspace, scratch, sorted);
    scratch.save();
  }
  return {
    written: written.sort((a, b) => (a.path < b.path ? -1 : 1)),
    kept: kept && written.length > 0,
    scratch: output,
  };
}
