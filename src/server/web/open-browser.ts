import { spawn } from 'node:child_process';

/** Shows a link in `$BROWSER` or the desktop's browser, if there is one. The caller prints the link either way. */
export function openBrowser(url: string): void {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const desktop = process.platform === 'darwin' ? 'open' : (DISPLAY || WAYLAND_DISPLAY) && 'xdg-open';
  const opener = BROWSER || desktop;
  if (!opener) return;
  spawn('/bin/sh', ['-c', `${opener} "$1"`, 'sh', url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
