import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { plankHome } from '../../config/paths.ts';
import { isExcluded, loadSandboxConfig, type SandboxConfig } from '../../config/sandbox.ts';
import { hint, option, PlankError } from '../../errors.ts';
import { findRepository } from '../../git/repository.ts';
import { realPath } from '../../vfs/disk.ts';
import { lstat } from '../files.ts';
import { gitPlaces } from '../git/repository.ts';
import { findHome } from '../home/shown.ts';
import type { Confinement } from '../layout.ts';
import type { Command, ShellOptions } from '../options.ts';
import { commandText } from '../process/command-line.ts';
import { findHiddenAround, type ProjectIndex } from '../sync/project-index.ts';
import { type Backend, chooseBackend } from './backend.ts';
import { canOverlay, viewOfHost } from './bubblewrap.ts';
import { boundSockets, contains, innermost, type MountTable, readMounts } from './paths.ts';
import { ALWAYS_OWN, isOpen, keyStores, reachFor } from './reach.ts';
import { findToolchains, type Toolchains } from './toolchains.ts';

/** What a shell has worked out so far. */
interface Known {
  tools: Toolchains;
  mounts: MountTable;
  /** The index of the project or the monorepo that this project lies in. */
  around?: ProjectIndex;
  confinement: Confinement;
  /** The paths that change the confinement by appearing or being replaced, and all that it was made from. */
  watched: string[];
  madeFrom: string;
}

/**
 * A shell looks for toolchains once. Looking again would slow each command, and whatever the user installed meanwhile
 * would end the shell's background processes.
 */
const knownFor = new WeakMap<ShellOptions, Known>();

/** What must confine a command that starts now. `command` is given where the sandbox is for that one alone. */
export async function confinementFor(
  root: string,
  config: SandboxConfig,
  options: ShellOptions,
  command?: Command,
): Promise<Confinement> {
  const backend = await backendFor(root, config, options, command);
  const known = knownFor.get(options);
  const git = gitPlaces(root, findRepository(root));
  const around = options.showHidden ? undefined : findHiddenAround(root, git, known?.around);
  const situation = { backend, config, hidden: around?.hidden ?? [], git, sockets: boundSockets() };
  const describe = (watched: readonly string[]): string =>
    JSON.stringify([situation, watched.map((path) => existsSync(path) && [realPath(path), lstat(path)?.ino])]);
  if (known && known.madeFrom === describe(known.watched)) return known.confinement;

  const { tools, mounts } = known ?? { tools: toolsFor(root, options, command), mounts: readMounts() };
  const confinement = confine(root, options, { ...situation, tools, mounts });
  const { reach, host, home, grant } = confinement;
  // The home's layer hides key stores before they are made.
  const wouldShow = (path: string): boolean =>
    innermost([root, ...situation.git], path) !== undefined ||
    (isOpen(reach, path) && !(home && innermost(host.layered, path)));
  const watched = [
    ...[...config.readablePaths, ...config.writablePaths, ...(options.allowRead ?? []), ...(grant?.paths ?? [])],
    ...[...keyStores(), plankHome()].filter(wouldShow),
    ...host.covered.map(([path]) => path),
  ];
  knownFor.set(options, { tools, mounts, around: around?.index, confinement, watched, madeFrom: describe(watched) });
  return confinement;
}

interface Situation extends Pick<Known, 'tools' | 'mounts'> {
  backend: Backend;
  config: SandboxConfig;
  hidden: string[];
  git: string[];
  sockets: string[];
}

function confine(root: string, options: ShellOptions, situation: Situation): Confinement {
  const { backend, config, hidden, git, sockets, tools, mounts } = situation;
  const { grant, allowRead = [], readable = [] } = options;
  const isConfined = backend.confiner !== 'none';
  const places = [root, ...git];
  const allowed = [...config.readablePaths, ...allowRead, ...readable, ...(isConfined ? [] : [userHome()])];
  for (const path of allowed.filter((one) => ALWAYS_OWN.includes(one)))
    options.notice?.(`Commands have a ${path} of their own, and cannot be shown yours. Allow a path inside it.`);
  const network = config.network || options.network === true;
  const reach = reachFor(root, { ...config, network }, tools, {
    places,
    hidden,
    readable: allowed,
    own: grant?.paths ?? [],
  });

  const own = grant?.paths.map(realPath) ?? [];
  const mounter = backend.confiner === 'bubblewrap' && !backend.noOverlays ? backend : undefined;
  const found = mounter && findHome(root);
  const canLayer = (home: string): boolean =>
    !reach.writable.some((dir) => contains(dir, home)) &&
    own.every((path) => contains(home, path)) &&
    !(reach.readable.includes(home) && !canOverlay(home, mounter, mounts));
  const home = found && 'home' in found && canLayer(found.home) ? found.home : undefined;
  const { maxMemoryMB, maxProcesses, maxDiskMB } = config;
  return {
    backend,
    reach,
    home,
    grant,
    gitPlaces: git,
    host: viewOfHost({ reach, mounter, mounts, places, home, own, sockets }),
    settings: isConfined ? tools.settings : new Map(),
    hasKeys: options.showHidden === true || grant !== undefined,
    resources: { maxMemoryMB, maxProcesses, maxDiskMB },
  };
}

/** The shells of one turn, such as its check's, have one gate, and share what the first of them found. */
const toolsOfTurn = new WeakMap<object, { key: string; tools: Toolchains }>();

function toolsFor(root: string, options: ShellOptions & { gate?: object }, command?: Command): Toolchains {
  const { program = typeof command === 'object' ? command[0] : undefined, showHidden, interactive } = options;
  const wanted = {
    programs: program && isAbsolute(program) ? [program] : [],
    startUp: showHidden === true && interactive === true,
  };
  const key = JSON.stringify([root, wanted]);
  const earlier = options.gate && toolsOfTurn.get(options.gate);
  const tools = earlier?.key === key ? earlier.tools : findToolchains(root, wanted);
  if (options.gate) toolsOfTurn.set(options.gate, { key, tools });
  return tools;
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
  throw new PlankError('needs-answer', `No sandbox is available here: ${backend.why}.`, {
    next: [backend.next ?? '', hint`To run them unconfined, on a copy of the workspace, pass ${option('no-sandbox')}.`],
  });
}
