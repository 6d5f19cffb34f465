// Runs `setup` in the project itself. That is new code outside the sandbox, so only the user in person can agree to it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { environment } from '../../../config/environment.ts';
import { loadSettings } from '../../../config/settings.ts';
import { askedInPerson, type User } from '../../../config/user.ts';
import { hint, option, PlankError } from '../../../errors.ts';
import { shellProgram } from '../../../sandbox/process/command-line.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import type { Place } from '../place.ts';
import { scratchPaths } from '../scratch.ts';
import { findSetup, type Setup } from './find.ts';
import { VENVS } from './installers.ts';
import { listSetupRuns } from './runs.ts';

const SHOWN_CHARACTERS = 4000;

const configuredSetup = (root: string): string | undefined => loadSettings(root, () => {}).setup;

/**
 * The command to run once these changes are applied: where they touch its inputs, where the project lacks its output,
 * or in any case if it is `wanted`. Ask before the apply, since the changes may alter the setting itself.
 */
export async function setupAfter(
  place: Place,
  workspace: Workspace,
  changes: Changeset,
  wanted = false,
): Promise<string | undefined> {
  // A check may have relied on an install whose cause the scratch layer no longer shows.
  const output = [...scratchPaths(place), ...listSetupRuns(place).flatMap((run) => run.output)];
  const setup = await findSetup(workspace, { configured: configuredSetup(place.root), output, changes });
  return setup && (wanted || isDue(place, setup, changes)) ? setup.command : undefined;
}

function isDue(place: Place, setup: Setup, changes: Changeset): boolean {
  const [run] = listSetupRuns(place, setup);
  const isLacking = run?.output.some((path) => !statOnDisk(place.root, path));
  if (setup.changesManifest || setup.isMissing || isLacking) return true;
  const unread = new Set(run?.unread);
  return !setup.packages && [...changes].some(([path, { base, file }]) => !base || !file || !unread.has(path));
}

/** The command that gives a new checkout what its `main` project has installed. */
export async function setupForCheckout(root: string, main: string): Promise<string | undefined> {
  const output = ['node_modules', ...VENVS].filter((path) => statOnDisk(main, path)?.isDirectory());
  const unused = (): never => {
    throw new Error('A new checkout has no pending changes.');
  };
  const workspace = new Workspace(root, { read: unused, write: unused });
  return (await findSetup(workspace, { configured: configuredSetup(main), output }))?.command;
}

/** Runs the command if it is `wanted`, or if the user agrees when asked. Throws if it fails. */
export async function offerSetup(root: string, user: User, command: string, wanted = false): Promise<void> {
  if (!wanted && !(await askedInPerson(user, `Run \`${command}\` in ${root}, outside the sandbox, to set it up?`))) {
    user.notice([
      `To set the project up, run in ${root}: ${command}\n`,
      hint`Next time, ${option('setup')} does that.`,
    ]);
    return;
  }
  user.notice(`Running setup in the project: ${command}`);
  const child = spawn(shellProgram(), ['-c', '--', `exec 2>&1\n${command}`], {
    cwd: root,
    env: environment(),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output = (output + text).slice(-SHOWN_CHARACTERS);
  });
  const [code, signal] = await once(child, 'close');
  if (code === 0) return;
  const printed = stripVTControlCharacters(output).trim();
  throw new PlankError(
    'failed',
    `\`${command}\` ${signal ? `was ended by ${signal}` : `exited with ${code}`}${printed ? `:\n${printed}\n` : '.'}`,
    {
      next: 'Fix the cause, and run it again yourself.',
    },
  );
}
