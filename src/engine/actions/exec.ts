import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { redact } from '../../config/filter.ts';
import { hint, option, PlankError } from '../../errors.ts';
import { fenced } from '../../render/text.ts';
import type { Command, RunResult, SandboxOptions, Written } from '../../sandbox/options.ts';
import { commandText } from '../../sandbox/process/command-line.ts';
import type { StoredTurn } from '../../store/format.ts';
import { FILE } from '../../vfs/changeset.ts';
import { realPath } from '../../vfs/disk.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { layOver } from '../../vfs/lay-over.ts';
import { Workspace } from '../../vfs/workspace.ts';
import { describeWritten } from '../agent/shell/report.ts';
import { type WorkspaceRun, withShell } from '../agent/shell/run.ts';
import { listFiles } from '../agent/tools/list.ts';
import { createPlan, ensurePlace } from '../plans/create.ts';
import { findPlace, type Project } from '../plans/place.ts';
import { openDraft, type RecordFields, recordTurn, tellModel } from '../plans/record.ts';
import { describeScratch, type Site, saveScratchAtTip, scratchPaths } from '../plans/scratch.ts';

export interface ExecOptions extends SandboxOptions, Pick<WorkspaceRun, 'env' | 'signal' | 'interactive'> {
  /** Whether to record what the command wrote as a turn. */
  keep: boolean | 'ask';
  /** The turn's line in the log, if the command does not say enough. */
  summary?: string;
}

type Executed = RunResult & { hosts: string[] };

/** The current branch's workspace, or the bare project where there is no plan. */
export async function currentWorkspace(project: Project): Promise<{ site: Site; workspace: Workspace }> {
  const place = findPlace(project);
  const workspace = place ? (await openDraft(place)).workspace : new Workspace(project.root, project.store.blobs);
  return { site: place ?? project, workspace };
}

/** Its files, without the hidden ones. */
export async function listWorkspace(project: Project): Promise<string[]> {
  return listFiles({ ...(await currentWorkspace(project)), hidden: hiddenRules(project.root) });
}

/** Runs the user's own command on the workspace, with hidden files shown. It starts a plan only to keep something. */
export async function execOnWorkspace(
  project: Project,
  command: Command,
  { summary = `Run ${redact(commandText(command))}`, ...options }: ExecOptions,
): Promise<RunResult> {
  if ([command].flat().join('').trim() === '') throw new PlankError('usage', 'There is no command to run.');
  const place = findPlace(project);
  if (place && options.keep) {
    let result!: Executed;
    await recordTurn(place, 'exec', async ({ workspace }) => {
      result = await runForUser(place, workspace, command, options);
      return result.kept ? describeTurn(result, summary) : undefined;
    });
    return result;
  }

  const { site, workspace } = await currentWorkspace(project);
  const result = await runForUser(site, workspace, command, options);
  saveScratchAtTip(site);
  if (!result.kept) return result;
  const started = await createPlan(project, { about: summary });
  await recordTurn(started, 'exec', async (draft) => {
    await layOver(draft.workspace, workspace.pending());
    draft.workspace.commits = workspace.commits;
    return describeTurn(result, summary);
  });
  return result;
}

function describeTurn({ written, ending, hosts }: Executed, summary: string): RecordFields {
  // The command itself may hold a secret, so the model learns only what changed.
  const content = `The user changed the workspace: ${describeWritten(written) || 'the commits'}.`;
  const status = ending === 'aborted' ? 'interrupted' : 'done';
  return { summary, status, ...(hosts.length > 0 && { hosts }), messages: tellModel(content) };
}

async function runForUser(
  site: Site,
  workspace: Workspace,
  command: Command,
  { keep, ...options }: ExecOptions,
): Promise<Executed> {
  const { user, cwd } = site;
  // Nobody is left to answer once the terminal has gone, and keeping loses nothing.
  const ask = async (written: readonly Written[]): Promise<boolean> =>
    options.signal?.aborted ||
    user.confirm(
      `Keep as pending: ${describeWritten(written) || 'the commits'}?`,
      hint`Pass ${option('keep')} or ${option('no-keep')}.`,
    );
  const known = scratchPaths(site);
  const own = { ...options, cwd: realpathSync(cwd), keep: keep === 'ask' ? ask : keep, showHidden: true };
  const result = await withShell(site, options, async (shell) => ({
    ...(await shell.runApart(workspace, command, own)),
    hosts: [...shell.hosts].sort(),
  }));
  const { written, kept, notes } = result;
  for (const note of notes) user.notice(note);
  const fresh = result.scratch.filter((path) => !known.includes(path));
  if (fresh.length > 0) user.notice(describeScratch(fresh));
  if (kept && written.length > 0) user.notice(`Now pending: ${describeWritten(written)}.`);
  else if (written.length > 0)
    user.notice([`Dropped: ${describeWritten(written)}.`, keep ? '' : hint`${option('keep')} makes writes pending.`]);
  return result;
}

/** Adds a command that the user ran on the project itself, and what it printed, to the conversation. */
export async function recordShellOutput(
  project: Project,
  { command, output, exitCode }: { command: string; output: string; exitCode: number },
): Promise<void> {
  const ran = `The user ran a command on the project itself, without the pending changes. It exited with ${exitCode}.`;
  await recordTurn(await ensurePlace(project, command), 'exec', async () => ({
    summary: `!${command}`,
    messages: tellModel(`${ran}\n${fenced(`$ ${command}\n${output}`)}`),
  }));
}

/** Has the user edit a file as the workspace holds it. The result is pending, in a turn of its own if it differs. */
export async function editPendingFile(
  project: Project,
  given: string,
  edit: (content: Buffer, path: string) => Promise<Buffer>,
): Promise<StoredTurn | undefined> {
  return recordTurn(await ensurePlace(project, `edit ${given}`), 'edit', async ({ workspace }) => {
    const path = await workspace.resolve(resolve(realPath(project.cwd), given));
    if (path === undefined) throw new PlankError('usage', `${given} is outside the project, or under a .git.`);
    if (workspace.kind(path) === 'directory') throw new PlankError('usage', `${given} is a directory.`);
    if (hiddenRules(project.root)(path)) {
      throw new PlankError('usage', `${given} is hidden from plans, by .plankignore or as a .env file.`, {
        next: 'Edit it in the project itself.',
      });
    }
    const shown = await workspace.read(path);
    const before = shown ?? { mode: FILE, bytes: Buffer.alloc(0) };
    const bytes = await edit(before.bytes, path);
    if (bytes.equals(before.bytes)) return undefined;
    await workspace.replace(path, shown, { ...before, bytes });
    const content = `The user edited ${path} by hand. Read it again before you change it.`;
    return { summary: `Edit ${path}`, messages: tellModel(content) };
  });
}
