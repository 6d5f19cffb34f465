import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { isExcluded, loadSandboxConfig, type SandboxConfig } from '../../config/sandbox.ts';
import { hint, option, PlankError } from '../../errors.ts';
import { findRepository } from '../../git/repository.ts';
import { realPath } from '../../vfs/disk.ts';
import { gitPlaces } from '../git/repository.ts';
import { findHome } from '../home/shown.ts';
import type { Confinement } from '../layout.ts';
import type { Command, ShellOptions } from '../options.ts';
import { commandText } from '../process/command-line.ts';
import { findHiddenAround } from '../sync/project-index.ts';
import { type Backend, chooseBackend } from './backend.ts';
import { viewOfHost } from './bubblewrap.ts';
import { contains, reachFor } from './reach.ts';

/** What must confine a command that starts now. `command` is given where the sandbox is for that one alone. */
export async function confinementFor(
  root: string,
  config: SandboxConfig,
  options: ShellOptions,
  command?: Command,
): Promise<Confinement> {
  const backend = await backendFor(root, config, options, command);
  const network = config.network || options.network === true;
  const hidden = options.showHidden ? [] : findHiddenAround(root);
  const { grant } = options;
  const own = grant?.paths.map(realPath) ?? [];
  const reach = reachFor(root, { ...config, network }, { hidden, readable: options.readable, own });
  const places = gitPlaces(root, findRepository(root));
  const found = backend.confiner === 'bubblewrap' && !backend.readOnlyHome ? findHome(root) : undefined;
  const canLayer = (home: string): boolean =>
    !reach.writable.some((dir) => contains(dir, home)) && own.every((path) => contains(home, path));
  const home = found && 'home' in found && canLayer(found.home) ? found.home : undefined;
  return {
    backend,
    reach,
    home,
    grant,
    gitPlaces: places,
    host: viewOfHost(reach, [root, ...places, ...(home ? [home] : [])]),
  };
}

/** Fails as a command would where nothing can confine it and the user has not consented. */
export async function requireSandbox(root: string, command: Command, options: ShellOptions): Promise<void> {
  await backendFor(root, loadSandboxConfig(root), options, command);
}

async function backendFor(
  root: string,
  config: SandboxConfig,
  options: ShellOptions,
  command?: Command,
): Promise<Backend> {
  if (contains(root, userHome()) && !existsSync(join(root, '.git'))) {
    throw new PlankError('usage', `${root} holds your home directory, which is too much to run commands on.`, {
      next: "Change to a project's directory.",
    });
  }
  const why =
    (options.unconfined && '--no-sandbox') ||
    (!config.enabled && '"enabled": false in sandbox.json') ||
    (command !== undefined && isExcluded(config, commandText(command)) && '"excludedCommands" in sandbox.json');
  if (why) {
    options.notice?.(`Running unconfined, on a copy of the workspace (${why}).`);
    return { kind: 'mirror', confiner: 'none', why };
  }
  const backend = await chooseBackend(root);
  if (backend.confiner !== 'none') return backend;
  throw new PlankError('needs-answer', `Nothing can confine commands here: ${backend.why}.`, {
    next: [backend.next ?? '', hint`To run them unconfined, on a copy of the workspace, pass ${option('no-sandbox')}.`],
  });
}
