import { join } from 'node:path';
import ignore from 'ignore';
import { readUserText } from '../config/text.ts';

const SECRETS = ['.env', '.env.*', '!.env/', '!.env.example', '!.env.sample', '!.env.template'];

/** The lines, in gitignore's syntax, that hide files from the model. They come from disk, never from pending changes. */
export function hiddenPatterns(root: string): string[] {
  return [...SECRETS, ...(readUserText(join(root, '.plankignore'))?.split('\n') ?? [])];
}

/** Tells whether a project path is hidden from the model. A directory's path ends with `/`. */
export function hiddenRules(root: string): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(hiddenPatterns(root));
  return (path) => path !== '' && rules.ignores(path);
}
