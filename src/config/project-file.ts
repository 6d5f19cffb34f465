import { existsSync, realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { type Loaded, readUserFile } from './user-file.ts';

/** Tells whether a project path is hidden from the model. */
export type IsHidden = (path: string) => boolean;

/** A project's file whose text will go to the model. A clone's link must not make it show a secret. */
export function readForModel(root: string, path: string, isHidden: IsHidden): Loaded<string> {
  if (!existsSync(path)) return {};
  const target = relative(root, realpathSync(path));
  const parts = target.split('/');
  if (parts[0] === '..') return { problem: 'it links to a file outside the project' };
  if (parts.some((part) => part.toLowerCase() === '.git') || isHidden(target)) {
    return { problem: 'it is hidden from the model, or links to a file that is' };
  }
  return readUserFile(path);
}
