import type { Reach } from './reach.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/**
 * The command line that confines a program on macOS. `own` are the command's own directories: the mirror and its
 * temporary ones. Later rules win, and paths go in as parameters, so none is ever read as part of the profile.
 */
export function seatbelt(root: string, own: readonly string[], reach: Reach, hidden: readonly string[]): string[] {
  const parameters: string[] = [];
  const under = (paths: readonly string[]): string =>
    paths.map((path) => `(subpath (param "P${parameters.push(path) - 1}"))`).join(' ');
  const rule = (action: string, paths: readonly string[]): string[] =>
    paths.length ? [`(${action} ${under(paths)})`] : [];
  const addresses = reach.network ? '*:*' : 'localhost:*';
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write* network* appleevent-send lsopen signal)',
    '(allow signal (target same-sandbox))',
    '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.pasteboard.1"))',
    '(allow file-write* (literal "/dev/null") (literal "/dev/ptmx") (regex #"^/dev/(tty|fd/|std)"))',
    `(allow network-bind network-inbound (local ip "${addresses}"))`,
    `(allow network-outbound (remote ip "${addresses}"))`,
    ...(reach.network ? ['(allow network-outbound (literal "/private/var/run/mDNSResponder"))'] : []),
    ...rule('allow file-write*', reach.writable),
    ...rule('deny file-write*', [root]),
    ...rule('deny file-read-data file-write*', [...reach.private, ...hidden.map((path) => `${root}/${path}`)]),
    ...rule('allow file-read-data', reach.readable),
    ...rule('allow file-read-data file-write* network*', own),
  ];
  return [SANDBOX_EXEC, ...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]), '-p', profile.join('\n')];
}
