import { realpathSync } from 'node:fs';
import { totalmem } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { orUndefined } from '../errors.ts';
import { environment, userHome } from './environment.ts';
import { HOST_FORM, parseHost } from './hosts.ts';
import { readJsonc } from './jsonc.ts';
import { mainProject } from './paths.ts';
import { type ConfigPlace, configPlaces, type Notice } from './user-file.ts';

/** What the commands of one sandbox may use together. */
const RESOURCE_LIMITS = {
  maxMemoryMB: Math.round((Math.min(totalmem(), process.constrainedMemory() || totalmem()) * 0.75) / 1e6),
  /** Threads count too, as they do for the kernel. */
  maxProcesses: 8192,
  maxDiskMB: 100_000,
};
export type ResourceLimits = typeof RESOURCE_LIMITS;

const DEFAULTS = {
  enabled: true as boolean,
  /** Both lists of paths are absolute, with `~` expanded. */
  readablePaths: [] as string[],
  writablePaths: [] as string[],
  excludedCommands: [] as string[],
  network: false as boolean,
  allowedHosts: [] as string[],
  passEnv: [] as string[],
  ...RESOURCE_LIMITS,
};
const LISTS_PATHS = ['readablePaths', 'writablePaths'];
const CONTAINER_ENGINE = /\/(docker|podman|containerd|crio)[\w.-]*\.sock$/;

/** `hostLimits` are the projects' own `allowedHosts`. A host that the user's files allow must be in each of them too. */
export type SandboxConfig = typeof DEFAULTS & { hostLimits: string[][] };

/** The user's `sandbox.json`, tightened by the project's. What cannot be used gets a notice, and the strictest value. */
export function loadSandboxConfig(root: string, notice: Notice = () => {}): SandboxConfig {
  const config: SandboxConfig = { ...DEFAULTS, hostLimits: [] };
  const main = mainProject(root);
  const inherited = main === root ? [] : configPlaces(main, 'sandbox.json').slice(1);
  for (const { source, path } of [...configPlaces(root, 'sandbox.json'), ...inherited]) {
    const { value: file = {}, problem } = readJsonc(path);
    if (problem) notice(`${path} is ignored, so the sandbox is at its strictest: ${problem}.`);
    if (problem) Object.assign(config, DEFAULTS, lowestLimits(config, DEFAULTS), { hostLimits: [[]] });
    for (const [key, given] of Object.entries(file)) {
      if (key === '$schema') continue;
      const value = LISTS_PATHS.includes(key) && isStrings(given) ? given.map(expandHome) : given;
      const reason = whyIgnored(key, value, source);
      const strictest = DEFAULTS[key as keyof typeof DEFAULTS];
      if (typeof strictest === 'boolean' && typeof value !== 'boolean') Object.assign(config, { [key]: strictest });
      if (reason) notice(`"${key}" in ${path} is ignored: ${reason}.`);
      const listed = isStrings(value) && !reason ? value : [];
      if (source === 'project' && key === 'allowedHosts') config.hostLimits.push(listed);
      else if (source === 'project' && key === 'readablePaths') config[key] = inBoth(config[key], listed);
      else if (reason) continue;
      else if (source === 'user' || typeof value === 'boolean') Object.assign(config, { [key]: value });
      else if (typeof value === 'number') Object.assign(config, lowestLimits(config, { ...config, [key]: value }));
    }
  }
  for (const socket of config.writablePaths.filter(isContainerEngine)) {
    config.writablePaths = config.writablePaths.filter((path) => path !== socket);
    notice(
      `${socket} in "writablePaths" is ignored: a container could mount your real files, change them, and test them in place of the pending ones. Name the commands that need it in "excludedCommands".`,
    );
  }
  return config;
}

function lowestLimits(a: ResourceLimits, b: ResourceLimits): ResourceLimits {
  const lowest = (key: keyof ResourceLimits): number => Math.min(a[key], b[key]);
  return { maxMemoryMB: lowest('maxMemoryMB'), maxProcesses: lowest('maxProcesses'), maxDiskMB: lowest('maxDiskMB') };
}

/** The parts of the file system that lie under a path of each list. Links are followed, since a project can make them. */
function inBoth(allowed: readonly string[], wanted: readonly string[]): string[] {
  const isWithin = (path: string, others: readonly string[]): boolean =>
    others.some((other) => join(realOrGiven(path), '/').startsWith(join(realOrGiven(other), '/')));
  const narrower = [
    ...allowed.filter((path) => isWithin(path, wanted)),
    ...wanted.filter((path) => isWithin(path, allowed)),
  ];
  return [...new Set(narrower)];
}

function isContainerEngine(path: string): boolean {
  const named = ['DOCKER_HOST', 'CONTAINER_HOST'].flatMap((name) => environment()[name]?.split('unix://')[1] ?? []);
  const real = realOrGiven(path);
  return [path, real].some((name) => CONTAINER_ENGINE.test(name)) || named.map(realOrGiven).includes(real);
}

const realOrGiven = (path: string): string => orUndefined(() => realpathSync(path)) ?? resolve(path);

/** Whether a pattern of `excludedCommands`, in which `*` stands for any text, covers the whole command. */
export function isExcluded({ excludedCommands }: SandboxConfig, command: string): boolean {
  const literal = (text: string): string => text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&');
  return excludedCommands.some((pattern) =>
    new RegExp(`^${pattern.split('*').map(literal).join('.*')}$`).test(command.trim()),
  );
}

function whyIgnored(key: string, value: unknown, source: ConfigPlace['source']): string | undefined {
  if (!Object.hasOwn(DEFAULTS, key)) return `the keys are ${Object.keys(DEFAULTS).join(', ')}`;
  const strictest = DEFAULTS[key as keyof typeof DEFAULTS];
  if (typeof strictest === 'boolean' && typeof value !== 'boolean') return 'it must be true or false';
  if (Array.isArray(strictest) && !isStrings(value)) return 'it must be a list of strings';
  if (typeof strictest === 'number')
    return Number.isSafeInteger(value) && Number(value) > 0 ? undefined : 'it must be a whole number above 0';
  const wrong = (isRight: (item: string) => unknown): string | undefined =>
    isStrings(value) ? value.find((item) => !isRight(item)) : undefined;
  if (key === 'allowedHosts')
    return wrong(parseHost) === undefined ? undefined : `"${wrong(parseHost)}" is not ${HOST_FORM}`;
  const loosens = isStrings(value) ? value.length > 0 : value !== strictest;
  if (source === 'project' && loosens && key !== 'readablePaths')
    return "a project's file can only tighten the sandbox";
  const relative = LISTS_PATHS.includes(key) ? wrong(isAbsolute) : undefined;
  return relative === undefined ? undefined : `"${relative}" must start with / or ~/`;
}

export function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, userHome);
}
