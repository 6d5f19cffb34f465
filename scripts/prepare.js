// Makes a checkout runnable: installs the dependencies if they are missing, then builds.
// An install from a git address runs this without the development dependencies, and with npm's own flags in the environment.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
if (!existsSync(`${root}node_modules/rolldown`)) {
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', '--global=false', '--prefix', root], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');
