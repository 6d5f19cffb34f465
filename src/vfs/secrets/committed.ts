import { runGitSync } from '../../git/run.ts';

/** For each of these single-line values, the files of the project's HEAD that hold it. Outside git there are none. */
export function committedIn(root: string, values: readonly string[]): Map<string, string[]> {
  const search = ['grep', '--no-color', '--no-line-number', '--no-column', '--no-full-name', '--no-textconv', '-IFoz'];
  // The values go through standard input, since other users can see a command line.
  const input = `${values.join('\n')}\n`;
  const { stdout } = runGitSync(root, [...search, '-f', '-', 'HEAD', '--'], { input, env: { GIT_NO_LAZY_FETCH: '1' } });
  const found = [...stdout.matchAll(/^HEAD:([^\0]*)\0(.*)/gm)];
  // Of values that overlap, git prints only the longest.
  const holders = (value: string): string[] => [
    ...new Set(found.flatMap(([, path = '', match = '']) => (match.includes(value) ? path : []))),
  ];
  return new Map(values.map((value) => [value, holders(value)]));
}
