// Turns a `Reach` into a profile for macOS's `sandbox-exec`. It has not been run on a Mac.
import { ancestors } from '../../vfs/paths.ts';
import type { Reach } from './reach.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** The services that name users, log, load fonts, report file changes and check certificates. */
const SERVICES = `bsd.dirhelper system.opendirectoryd.libinfo system.opendirectoryd.membership system.logger logd
  system.notification_center cfprefsd.daemon cfprefsd.agent PowerManagement.control fonts FontObjectsServer FSEvents
  trustd trustd.agent ocspd SecurityServer`;
const NETWORK_SERVICES = 'networkd SystemConfiguration.configd SystemConfiguration.DNSConfiguration';
/** The values of `sysctl` that describe the machine. Those that describe other processes are left out. */
const MACHINE = `hw. machdep. vm. net.routetable. sysctl. security.mac. kern.os kern.max kern.argmax kern.boottime
  kern.hostname kern.ngroups kern.version kern.usrstack kern.secure_kernel kern.tcsm kern.ipc. kern.sysv. kern.proc.pid.
  kern.proc.pgrp.`;
const DEVICES = '^/dev/(null|zero|u?random|dtracehelper|ptmx|tty|fd/|std(in|out|err))';
/** `mktemp` and `xcrun` use the user's own folder there, whatever TMPDIR says. */
const USER_FOLDERS = '/private/var/folders';

export interface Places {
  /** The project and git's directories, which commands can read, and the hidden paths in them. */
  project: readonly string[];
  hidden: readonly string[];
  /** The mirror, the stand-in home and the temporary directories. */
  own: readonly string[];
}

/**
 * The command line that confines a program on macOS. Later rules win, so the rules for paths go from the outermost
 * in. Paths go in as parameters, so none is ever read as part of the profile.
 */
export function seatbelt(reach: Reach, { project, hidden, own }: Places): string[] {
  const parameters: string[] = [];
  const parameter = (path: string): string => `(param "P${parameters.push(path) - 1}")`;
  const rules = (action: string, paths: readonly string[]): { path: string; action: string }[] =>
    paths.map((path) => ({ path, action }));
  const writable = [USER_FOLDERS, ...reach.writable, ...own];
  const byPath = [
    ...rules('deny file-read-data', reach.home ? [reach.home] : []),
    ...rules('allow file-read*', [...reach.system, ...reach.readable, ...project]),
    ...rules('allow file-read* file-write*', writable),
    ...rules('deny file-write*', project),
    ...rules('deny file-read-data file-write*', [...reach.private, ...hidden]),
  ].sort((a, b) => a.path.length - b.path.length);
  const services = (names: string): string =>
    `(allow mach-lookup ${words(names, (name) => `(global-name "com.apple.${name}")`)})`;
  const addresses = reach.network ? '*:*' : 'localhost:*';
  const profile = [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork pseudo-tty ipc-posix-shm ipc-posix-sem ipc-sysv-shm ipc-sysv-sem)',
    '(allow signal process-info* mach-priv-task-port (target same-sandbox))',
    `(allow sysctl-read ${words(MACHINE, (prefix) => `(sysctl-name-prefix "${prefix}")`)})`,
    '(allow sysctl-write (sysctl-name "kern.tcsm_enable"))',
    '(allow iokit-get-properties)',
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    '(allow system-socket)',
    services(SERVICES),
    `(allow network-bind network-inbound (local ip "${addresses}"))`,
    `(allow network-outbound (remote ip "${addresses}"))`,
    ...(reach.network
      ? [services(NETWORK_SERVICES), '(allow network-outbound (literal "/private/var/run/mDNSResponder"))']
      : []),
    // Links and parents must be looked at on the way to any path.
    '(allow file-read-metadata)',
    `(allow file-read* file-write* file-ioctl (regex #"${DEVICES}"))`,
    ...byPath.map(({ path, action }) => `(${action} (subpath ${parameter(path)}))`),
    // Some tools, such as bun, list each directory above the one that they run in.
    ...[...new Set(['/', '/dev', '/dev/fd', ...own.flatMap(ancestors).filter(Boolean)])].map(
      (path) => `(allow file-read-data (literal ${parameter(path)}))`,
    ),
    // These are the only places in which a socket can be made or reached.
    ...[...own, ...reach.writable].map((path) => `(allow network* (subpath ${parameter(path)}))`),
  ];
  return [SANDBOX_EXEC, ...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]), '-p', profile.join('\n')];
}

/** What tools need to be told under that profile. Java takes its home from the system, and prefers IPv6 sockets. */
export function seatbeltEnvironment(home: string, javaOptions: string | undefined): Record<string, string> {
  const options = [javaOptions, '-Djava.net.preferIPv4Stack=true', `"-Duser.home=${home}"`];
  return { JAVA_TOOL_OPTIONS: options.filter(Boolean).join(' ') };
}

function words(text: string, form: (word: string) => string): string {
  return text.trim().split(/\s+/).map(form).join(' ');
}
