import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, ifExists } from '../errors.ts';
import { plankHome } from './paths.ts';
import { readUserText } from './text.ts';

const MAX_BYTES = 1024 * 1024;

export type Notice = (text: string) => void;

/** A value, or the reason that there is none, worded to follow "FILE is ignored: ". Neither means that it is absent. */
export interface Loaded<T> {
  value?: T;
  problem?: string;
}

/** A configuration file's text. A clone may hold a link to a pipe or a device, so only a regular file is opened. */
export function readUserFile(path: string): Loaded<string> {
  try {
    const stat = ifExists(() => statSync(path, { throwIfNoEntry: false }));
    if (!stat) return {};
    if (!stat.isFile()) return { problem: 'it is not a regular file' };
    return stat.size > MAX_BYTES ? { problem: 'it is over the limit of 1 MiB' } : { value: readUserText(path) };
  } catch (error) {
    return { problem: describeError(error) };
  }
}

export interface ConfigPlace {
  source: 'user' | 'project';
  path: string;
}

/** Where `name` is looked for: in the user's folder, then in the project's, unless the two are one. */
export function configPlaces(root: string, name: string): ConfigPlace[] {
  const user: ConfigPlace = { source: 'user', path: join(plankHome(), name) };
  if (ifExists(() => realpathSync(plankHome())) === join(root, '.plank')) return [user];
  return [user, { source: 'project', path: join(root, '.plank', name) }];
}
