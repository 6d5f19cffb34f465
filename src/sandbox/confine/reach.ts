// The one description of what commands may reach. Bubblewrap's arguments and macOS's profile are both made from it.
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { loadOutsideAgents, ownPaths } from '../../config/outside-agents.ts';
import { plankHome, stateHome } from '../../config/paths.ts';
import { deniedOutside } from '../../config/permissions/paths.ts';
import type { SandboxConfig } from '../../config/sandbox.ts';
import { lstat } from '../files.ts';
import { contains, innermost, realPaths, trace } from './paths.ts';
import { KEY_STORES, pathsOf, SYSTEM_SECRETS } from './tables.ts';
import { credentialFiles, type Toolchains } from './toolchains.ts';

/**
 * What a command may reach outside the project. All paths are real ones. For any path, the innermost entry that holds it
 * decides, and a path that no entry holds is closed.
 */
export interface Reach {
  network: boolean;
  /** The system's directories, which are readable. */
  system: readonly string[];
  readable: readonly string[];
  writable: readonly string[];
  /** Neither readable nor writable. */
  private: readonly string[];
  /** The user's home. Only the entries inside it open any of it. */
  home?: string;
  /** The symbolic links, in closed directories, that lead to open ones. */
  links: readonly (readonly [at: string, target: string])[];
}

/** A sandbox on Linux has its own versions of these, so only a path inside one can be allowed. */
export const ALWAYS_OWN = ['/tmp', '/dev', '/proc'];

export type Access = 'readable' | 'writable' | 'private' | 'unlisted';

export interface Additions {
  /** The project's own directories, and git's. */
  places: readonly string[];
  /** Hidden files outside the project. */
  hidden: readonly string[];
  /** What the user, or Plank itself, allows by name. */
  readable: readonly string[];
  /** An outside agent's own paths. */
  own: readonly string[];
}

export function reachFor(
  root: string,
  { network, writablePaths }: Pick<SandboxConfig, 'network' | 'writablePaths'>,
  tools: Toolchains,
  { places, hidden, readable, own }: Additions,
): Reach {
  const links = new Map(tools.links);
  const traced = (paths: readonly string[]): string[] => [
    ...new Set(paths.flatMap((path) => trace(path, links) ?? [])),
  ];
  const [home] = realPaths([userHome()]).filter((path) => path !== '/');
  const planks = realPaths([plankHome(), stateHome(), join(userHome(), '.plank')]);
  const writable = traced(writablePaths).filter((path) => ![root, ...planks].some((dir) => contains(dir, path)));
  const allowed = traced(readable).filter(
    (path) => ![...planks, ...ALWAYS_OWN].includes(path) && !contains(root, path),
  );
  if (home && allowed.some((path) => contains(path, home))) allowed.push(home);
  const named = [...allowed, ...traced(own)];

  const systemSecrets = process.getuid?.() === 0 ? pathsOf(SYSTEM_SECRETS) : [];
  const credentials = [...tools.secrets, ...allowed.flatMap((path) => credentialFiles(path, 1))].filter(
    (path) => !tools.settings.has(path),
  );
  const secrets = [...realPaths([...keyStores(), ...systemSecrets]), ...credentials].filter(
    (path) => !writable.includes(path) && !named.includes(path),
  );
  const denied = realPaths(deniedOutside(root)).filter(
    (path) =>
      ![...tools.system, ...ALWAYS_OWN, ...(home ? [home] : [])].some((needed) => contains(path, needed)) &&
      !tools.settings.has(path),
  );
  const closed = [...new Set([...planks, ...secrets, ...denied, ...realPaths(hidden)])].filter((path) => path !== root);

  const isInPlace = (path: string): boolean => places.some((place) => contains(place, path));
  const [system, shown]: [string[], string[]] = [[], []];
  const reach = { network, system, readable: shown, writable, private: closed, home };
  const add = (list: string[], paths: readonly string[]): void => {
    for (const path of paths.toSorted((a, b) => a.length - b.length))
      if (!closed.includes(path) && !isInPlace(path) && !isOpen(reach, path)) list.push(path);
  };
  add(system, tools.system);
  add(
    shown,
    [...tools.paths, ...named].filter((path) => isFileOrDirectory(path) && !innermost(denied, path)),
  );
  return { ...reach, links: [...links].filter(([at]) => !isInPlace(at) && !isOpen(reach, at)) };
}

export function accessTo(reach: Omit<Reach, 'links'>, path: string): Access {
  const entries: [Access, readonly string[]][] = [
    ['private', reach.private],
    ['writable', reach.writable],
    ['readable', reach.readable],
    ['readable', reach.system],
  ];
  // What holds the home does not open it, unless the user has made it writable.
  const isLayered = reach.home !== undefined && contains(reach.home, path) && !innermost(reach.writable, reach.home);
  let [access, depth]: [Access, number] = ['unlisted', isLayered ? (reach.home?.length ?? 1) - 1 : 0];
  for (const [kind, paths] of entries) {
    const { length } = innermost(paths, path) ?? '';
    if (length > depth) [access, depth] = [kind, length];
  }
  return access;
}

export function isOpen(reach: Omit<Reach, 'links'>, path: string): boolean {
  return ['readable', 'writable'].includes(accessTo(reach, path));
}

/** Where keys would be, whether or not they are there yet. */
export function keyStores(): string[] {
  return [...pathsOf(KEY_STORES), ...[...loadOutsideAgents().values()].flatMap(ownPaths)];
}

/** A socket or a pipe that is shown can be written to, so only `writablePaths` may name one. */
function isFileOrDirectory(path: string): boolean {
  const stat = lstat(path);
  return stat !== undefined && (stat.isFile() || stat.isDirectory());
}
