import { spawnSync } from 'node:child_process';
import { gitEnvironment } from '../../git/run.ts';

/** For each of these single-line values, the files of the project's HEAD that hold it. Outside git there are none. */
export function committedIn(root: string, values: readonly string[]): Map<string, string[]> {
  const search = ['grep', '--no-color', '--no-line-number', '--no-column', '--no-full-name', '--no-textconv', '-IFoz'];
  // The values go through standard input, since other users can see a command line.
  const { stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', ...search, '-f', '-', 'HEAD', '--'], {
    cwd: root,
    env: gitEnvironment({ GIT_NO_LAZY_FETCH: '1' }),
    input: `${values.join('\n')}\n`,
    encoding: 'utf8',
    maxBuffer: 64 * 1024 * 1024,
  });
  const paths = new Map<string, Set<string>>();
  for (const [, path = '', match = ''] of (stdout ?? '').matchAll(/^HEAD:([^\0]*)\0(.*)/gm)) {
    paths.set(match, (paths.get(match) ?? new Set<string>()).add(path));
  }
  // Of values that overlap, git prints only the longest.
  const holders = (value: string): string[] =>
    [...paths].flatMap(([match, files]) => (match.includes(value) ? [...files] : []));
  return new Map(values.map((value) => [value, holders(value)]));
}
