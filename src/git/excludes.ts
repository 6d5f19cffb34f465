import { join, resolve } from 'node:path';
import { environment, userHome } from '../config/environment.ts';
import { tryGit } from './run.ts';

/** Where git looks for ignore rules, apart from the project's own `.gitignore` files. */
export interface Excludes {
  /** The user's file and the repository's, the weaker first. They need not exist. */
  files: string[];
  /** The repository's top, and the project's path from there, ending in a slash or empty. */
  top: string;
  prefix: string;
}

const found = new Map<string, Promise<Excludes>>();

/** Git is asked once a process. Outside a repository, or without git, the project counts as the top. */
export function findExcludes(root: string): Promise<Excludes> {
  const excludes = found.get(root) ?? askGit(root);
  found.set(root, excludes);
  return excludes;
}

async function askGit(root: string): Promise<Excludes> {
  const ask = async (...args: string[]): Promise<string[]> => (await tryGit(root, args))?.split('\n') ?? [];
  const usual = join(environment().XDG_CONFIG_HOME || join(userHome(), '.config'), 'git', 'ignore');
  const [[users = usual], [top = root, prefix = '', repositorys]] = await Promise.all([
    ask('config', '--type=path', '--get', 'core.excludesFile'),
    ask('rev-parse', '--show-toplevel', '--show-prefix', '--git-path', 'info/exclude'),
  ]);
  const files = [users && resolve(top, users), repositorys && resolve(root, repositorys)];
  return { files: files.flatMap((file) => file || []), top, prefix };
}
