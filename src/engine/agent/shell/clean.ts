// Runs a command from a clean start: the project, the pending changes and the output of `setup`. That is what the user
// has after an apply, so nothing else that a turn's commands left behind is there.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { CommandSettings } from '../../../config/settings.ts';
import { ifPossible } from '../../../errors.ts';
import { removeTree, saveRecord } from '../../../sandbox/files.ts';
import { CARGO_MARK, isBytecodePath } from '../../../sandbox/layers/caches.ts';
import { copyDownloads } from '../../../sandbox/layers/leftovers.ts';
import type { Layer } from '../../../sandbox/layers/pool.ts';
import { Scratch } from '../../../sandbox/layers/scratch.ts';
import type { RunOptions, RunResult } from '../../../sandbox/options.ts';
import { createRunDir } from '../../../sandbox/places.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { parentOf } from '../../../sandbox/sync/tree.ts';
import type { Change, Changeset } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { cleanDir, type Site } from '../../plans/scratch.ts';
import { findSetup, type Setup } from '../../plans/setup/find.ts';
import { VENVS } from '../../plans/setup/installers.ts';
import {
  forgetOldSetupRuns,
  inputDigester,
  listSetupRuns,
  RUN_RECORD,
  type SetupRun,
  setupsDir,
} from '../../plans/setup/runs.ts';

const SETUP_TIMEOUT_MS = 60 * 60 * 1000;

/** What a clean run needs of a turn's shell. */
export interface CleanShell {
  site: Site;
  signal: AbortSignal | undefined;
  settings(): CommandSettings;
  output(root: string): Promise<{ scratch?: Scratch; living?: Sandbox }>;
  runFrom(dir: string, workspace: Workspace, command: string, options: RunOptions): Promise<RunResult>;
}

export interface CleanResult extends RunResult {
  /** The setup command, if that is what failed. The result is then its own, and the command has not run. */
  failedSetup?: string;
}

/** The project with these changes and the pending commits, and with no ignored output of a turn. */
export function workspaceWith({ root, blobs, commits }: Workspace, changes: Changeset): Workspace {
  const copy = new Workspace(root, blobs);
  copy.commits = commits;
  for (const [path, change] of changes) copy.set(path, change);
  return copy;
}

/** Setup's changes to the source, such as to a lockfile, become pending in `workspace`, so give it a copy. */
export async function runClean(
  shell: CleanShell,
  workspace: Workspace,
  command: string,
  options: RunOptions,
): Promise<CleanResult> {
  const { site } = shell;
  const { root } = workspace;
  const setup = await setupOf(shell, workspace);
  const output = setup && (await setupOutput(shell, workspace, setup, options));
  // If the changes install nothing new, the project's own packages are as good.
  const isOptional = setup?.packages !== undefined && !setup.changesManifest;
  if (typeof output === 'object' && !isOptional) return { ...output, failedSetup: setup?.command };

  const installed = typeof output === 'string' ? output : undefined;
  const dir = createRunDir(root);
  try {
    const start = new Scratch(cacheDir(site, root), root, dir);
    start.giveWay();
    start.discard([...start.roots.keys()].filter((path) => !isStillCache(start, workspace, path, installed)));
    if (installed) start.putOnTopOf(new Scratch(installed, root));
    start.save();
    const result = await shell.runFrom(dir, workspace, command, { ...options, role: 'check' });
    if (!options.dropsOutput) ifPossible(() => keepCaches(site, root, dir, installed));
    if (typeof output === 'object') result.notes.push(describeFailure(setup, output), ...output.notes);
    return result;
  } finally {
    removeTree(dir);
  }
}

/**
 * Gives a scratch layer with nothing installed, such as a new plan's or one that was freed, the output of `setup` where
 * the project's own may not do. Gives whether it did.
 */
export async function fillFromSetup(shell: CleanShell, workspace: Workspace, dir: string): Promise<boolean> {
  const { root } = workspace;
  const setup = await setupOf(shell, workspace);
  if (!setup || new Scratch(dir, root).listRoots().length > 0) return false;
  const isInstalled = ['node_modules', ...VENVS].some((path) => statOnDisk(root, path));
  if (setup.packages && !setup.changesManifest && isInstalled) return false;
  const output = await setupOutput(shell, workspaceWith(workspace, workspace.changes), setup, {});
  if (typeof output === 'object') {
    shell.signal?.throwIfAborted();
    for (const text of [describeFailure(setup, output), ...output.notes]) shell.site.user.notice(text);
    return false;
  }
  const scratch = new Scratch(dir, root);
  scratch.giveWay();
  scratch.putOnTopOf(new Scratch(output, root));
  scratch.save();
  return true;
}

function describeFailure(setup: Setup | undefined, { output }: RunResult): string {
  const lastLines = output.trim().split('\n').slice(-3).join('\n');
  return `The setup command \`${setup?.command}\` failed, so this ran without its output.${lastLines && `\n${lastLines}`}`;
}

async function setupOf(shell: CleanShell, workspace: Workspace): Promise<Setup | undefined> {
  const { setup: configured } = shell.settings();
  const { scratch, living } = await shell.output(workspace.root);
  const unsaved = [...(living?.scratchRoots ?? []), ...(living?.contents.outputs ?? [])];
  const output = [...(scratch?.listRoots() ?? []), ...unsaved.filter((path) => living?.contents.tree.stat(path))];
  return findSetup(workspace, { configured, output });
}

/** The scratch layer that holds setup's output, from an earlier run if its inputs are the same. Or else its failure. */
async function setupOutput(
  shell: CleanShell,
  workspace: Workspace,
  setup: Setup,
  { signal = shell.signal, onOutput }: RunOptions,
): Promise<string | RunResult> {
  const { site } = shell;
  const { root } = workspace;
  const { env } = shell.settings();
  const digestOf = await inputDigester(workspace, setup, env);
  for (const run of listSetupRuns(site, setup)) {
    const digest = digestOf(run.unread);
    if (digest === undefined || (digest !== run.before && digest !== run.after) || !isIntact(run, root)) continue;
    if (digest === run.before) for (const [path, change] of run.changes) workspace.set(path, change);
    return run.dir;
  }

  site.user.notice(`Running setup in the sandbox: ${setup.command}`);
  const dir = createRunDir(root);
  try {
    const start = new Scratch(cacheDir(site, root), root, dir);
    start.keepOnly(isHomeCache);
    // What the turn has just downloaded need not be downloaded again, where the package manager verifies it.
    const { scratch, living } = await shell.output(root);
    start.adopt(scratch?.layers.filter(({ kind }) => kind === 'downloads') ?? [], 'model');
    if (living) copyDownloads(living, start);
    start.save();
    const result = await shell.runFrom(dir, workspace, setup.command, {
      role: 'setup',
      keep: true,
      watchesReads: !setup.packages,
      mergeOutput: true,
      timeoutMs: SETUP_TIMEOUT_MS,
      signal,
      onOutput,
    });
    if (result.exitCode !== 0) return result;
    const kept = join(setupsDir(site), `${Date.now()}-${randomUUID().slice(0, 8)}`);
    const output = new Scratch(dir, root, kept);
    output.save();
    const unread = result.unread ?? [];
    const run: SetupRun = {
      command: setup.command,
      unread,
      before: digestOf(unread) ?? '',
      after: (await inputDigester(workspace, setup, env))(unread) ?? '',
      changes: result.written.map(({ path }): [string, Change] => [path, workspace.changes.get(path) ?? {}]),
      output: output.listRoots(),
    };
    saveRecord(join(kept, RUN_RECORD), run);
    forgetOldSetupRuns(site);
    const caches = new Scratch(cacheDir(site, root), root);
    caches.adopt(
      output.layers.filter((layer) => layer.by === 'setup' && isHomeCache(layer)),
      'check',
    );
    caches.save();
    return kept;
  } finally {
    removeTree(dir);
  }
}

/** Whether a run's output is still there, and the user has not changed the project's own copy beneath it. */
function isIntact({ dir }: { dir: string }, root: string): boolean {
  const output = new Scratch(dir, root);
  return output.exists && output.staleRoots().length === 0;
}

const isHomeCache = ({ kind }: Layer): boolean => kind === 'downloads' || kind === 'caches';

/** Where a plan keeps what its checks and its setup may reuse. A worktree has other files, and so its own. */
function cacheDir(site: Site, root: string): string {
  return join(cleanDir({ ...site, ...(root !== site.root && { root, plan: undefined }) }), 'caches');
}

/** A cache must not be what makes a directory exist, since Python imports any directory. */
function isStillCache(caches: Scratch, workspace: Workspace, path: string, installed: string | undefined): boolean {
  if (workspace.kind(parentOf(path)) !== 'directory') return false;
  return isBytecodePath(path) || caches.holds(`${path}/${CARGO_MARK}`) || caches.madeOn === installed;
}

/** Of checks that ran at once, the last one's caches are kept whole, since a mixture would not match its files' times. */
function keepCaches(site: Site, root: string, dir: string, installed: string | undefined): void {
  const caches = new Scratch(dir, root, cacheDir(site, root));
  caches.keepOnly(({ by }) => by === 'check');
  caches.madeOn = installed;
  caches.save();
}
