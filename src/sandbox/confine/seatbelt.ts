import type { Reach } from './reach.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/**
 * The command line that confines a program on macOS. `project` is the project with git's directories, and `own` are the
 * mirror and the temporary ones. Later rules win, and paths go in as parameters, so none is ever read as part of the profile.
 */
export function seatbelt(
  project: readonly string[],
  own: readonly string[],
  reach: Reach,
  hidden: readonly string[],
): string[] {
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
    // `mktemp` and `xcrun` use the user's own folder there, whatever TMPDIR says.
    ...rule('allow file-write*', ['/private/var/folders', ...reach.writable]),
    ...rule('deny file-write*', project),
    ...rule('deny file-read-data file-write*', [...reach.private, ...hidden]),
    ...rule('allow file-read-data', reach.readable),
    ...rule('allow file-read-data file-write* network*', own),
  ];
  return [SANDBOX_EXEC, ...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]), '-p', profile.join('\n')];
}
