import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { environment } from '../../../config/environment.ts';
import { PlankError } from '../../../errors.ts';
import { readText } from '../../../http/body.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import type { FileContext } from './access.ts';

/** What ripgrep prints. A file that it cannot read is passed over; a pattern that it cannot read is an error. */
export async function ripgrep({ workspace, signal }: FileContext, args: string[], input?: string): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep-universal');
  const child = spawn(rgPath, ['--no-config', '--no-messages', ...args], {
    cwd: workspace.root,
    env: environment(),
    signal,
  });
  // It stops reading once it has found enough.
  child.stdin.on('error', () => {}).end(input);
  const [output, errors, [code]] = await Promise.all([
    readText(child.stdout),
    readText(child.stderr),
    once(child, 'close'),
  ]);
  if (code === 2 && /regex|pattern|PCRE2/.test(errors)) {
    throw new PlankError('failed', `The query is not valid: ${errors.replace(/^rg: /, '').trim()}`);
  }
  return output;
}

/** Runs ripgrep over the files on disk under `directory` that no ignore rule covers. Each path comes after `./`. */
export async function ripgrepProject(context: FileContext, args: string[], directory: string): Promise<string> {
  const { root } = context.workspace;
  if (directory !== '' && !statOnDisk(root, directory)?.isDirectory()) return '';
  const withoutGit = ['--no-require-git', ...(directory === '' ? ['--no-ignore-parent'] : [])];
  const rules = ['--hidden', '--glob=!.git', '--glob=!.jj', ...(existsSync(join(root, '.git')) ? [] : withoutGit)];
  return ripgrep(context, [...args, ...rules, '--null', '--', `./${directory}`]);
}

/** The files under `directory` that ripgrep lists with these arguments. Of a command's ignored output, it gives all. */
export async function findFiles(context: FileContext, args: string[], directory: string): Promise<string[]> {
  const output = context.workspace.outputAt(directory);
  if (!output)
    return (await ripgrepProject(context, args, directory))
      .split('\0')
      .slice(0, -1)
      .map((path) => path.slice(2));
  const under = (at: string): string[] =>
    output.list(at).flatMap((entry) => {
      if (entry.isDirectory()) return entry.name === '.git' ? [] : under(`${at}/${entry.name}`);
      return entry.isFile() ? `${at}/${entry.name}` : [];
    });
  return under(directory);
}
