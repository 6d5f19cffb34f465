// Filters a command's output. Git can print a hidden file that it tracks, since the sandbox has the whole history.

import { spawnSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import type { IsHidden } from '../../../config/user-file.ts';
import { gitEnvironment } from '../../../git/run.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';

const PRINTS_HISTORY = /\bgit\b.*\b(show|log|diff|grep|blame|annotate|cat-file|format-patch|whatchanged|archive)\b/s;
const HIDDEN = '[hidden]';

/** A command's output without colours, secrets, or the text of hidden files. */
export function filterOutput(root: string, hidden: IsHidden, command: string, output: string): string {
  const plain = stripVTControlCharacters(output);
  const shown = PRINTS_HISTORY.test(command) ? withoutHiddenFiles(root, hidden, command, plain) : plain;
  return filterFor(root).refresh().redact(shown);
}

function withoutHiddenFiles(root: string, hidden: IsHidden, command: string, output: string): string {
  const isHidden = (path: string): boolean => /^[^/]/.test(path) && !/(^|\/)\.\.?(\/|$)/.test(path) && hidden(path);
  // As in `git show HEAD~2:config/secrets.yml`.
  const words = new Set(command.split(/[\s:"';|&()<>]+/).map((word) => word.replace(/^\.\//, '')));
  const named = [...words].filter(isHidden);
  const lines = named.length > 0 ? linesEverIn(root, named) : new Set<string>();
  const filterLine = (line: string): string => {
    // As `git grep` and `git blame` print them.
    const [prefix = '', path = ''] = /^[^\s:]+:([^\s:]+):/.exec(line) ?? [];
    if (isHidden(path) && !/^\d+$/.test(path)) return `${prefix} ${HIDDEN}`;
    const forms = [line, line.replace(/^\s*\d+[\t:-]/, ''), line.replace(/^\^?[0-9a-f]{7,} .*?\d\) /, '')];
    return forms.some((form) => lines.has(form.trim())) ? HIDDEN : line;
  };
  return output
    .split(/^(?=diff --(?:git|cc) )/m)
    .map((section) => {
      const header = /^diff --(?:git "?\w\/(.+?)"? "?\w\/(.+?)"?|cc (.+))$/m.exec(section);
      if (!header) return section.split('\n').map(filterLine).join('\n');
      if (!header.slice(1).some((path) => path && isHidden(path))) return section;
      return section.replace(/^@@.*\n?(?:(?:[ +\\-]|@@).*\n?)*/m, `${HIDDEN}\n`);
    })
    .join('');
}

/** The lines that the latest versions of these files have held, but for those too short to give anything away. */
function linesEverIn(root: string, paths: readonly string[]): Set<string> {
  const args = ['log', '--all', '-100', '--format=', '--patch', '-U0', '--no-color', '--no-ext-diff', '--no-textconv'];
  const { stdout } = spawnSync('git', [...args, '--', ...paths], {
    cwd: root,
    env: gitEnvironment({ GIT_NO_LAZY_FETCH: '1', GIT_LITERAL_PATHSPECS: '1' }),
    encoding: 'utf8',
    maxBuffer: 64 * 1024 * 1024,
  });
  const lines = (stdout ?? '').split('\n').flatMap((line) => (/^[+-]/.test(line) ? line.slice(1).trim() : []));
  return new Set(lines.filter((line) => line.length >= 4));
}
