// A folder has installed packages of its own. Through a link, `npm ci` or `pip install` there would change the project's.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { children, lstat } from '../../../sandbox/files.ts';
import { mirrored, updateMirror } from '../../../sandbox/layers/mirror.ts';

/** The files through which Python finds an editable install. */
const PATH_FILES = /\.(pth|egg-link)$|^__editable__.*\.py$/;
const MAX_SCRIPT_BYTES = 1024 * 1024;

const isVirtualEnvironment = (dir: string): boolean => lstat(join(dir, 'pyvenv.cfg')) !== undefined;

/** Whether a directory holds packages. The others that the mirror skips are caches, which their tools make again. */
export const holdsPackages = (dir: string): boolean => basename(dir) === 'node_modules' || isVirtualEnvironment(dir);

/** Copies `dir` into the mirror in `work`. Where it names the project's `root`, the copy names `folder`. */
export function copyPackages(work: string, dir: string, root: string, folder: string): void {
  const relocate = (text: string): string =>
    text.split(root).reduce((done, rest) => done + (/^(?:$|[/\s'"])/.test(rest) ? folder : root) + rest);
  updateMirror(work, { root: dir, apart: [], relocate });
  if (!isVirtualEnvironment(dir)) return;
  const copy = mirrored(work, dir);
  const inside = (parent: string): string[] => children(parent).map(({ name }) => join(parent, name));
  const pathFiles = inside(join(copy, 'lib'))
    .flatMap((python) => inside(join(python, 'site-packages')))
    .filter((path) => PATH_FILES.test(basename(path)));
  for (const path of [...inside(join(copy, 'bin')), ...pathFiles]) {
    const stat = lstat(path);
    if (!stat?.isFile() || stat.size > MAX_SCRIPT_BYTES || !(stat.mode & 0o200)) continue;
    const text = readFileSync(path, 'utf8');
    if (text.includes(root) && !text.includes('\0')) writeFileSync(path, relocate(text));
  }
}
