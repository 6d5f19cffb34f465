import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type Hint, ifExists, PlankError } from '../errors.ts';
import { plankHome, realPathIfAny } from './paths.ts';
import { decodeUserText, lostCharacters } from './text.ts';

const MAX_BYTES = 1024 * 1024;

export type Notice = (text: Hint) => void;

/** A value, or the reason that there is none, worded to follow "FILE is ignored: ". Neither means that it is absent. */
export interface Loaded<T> {
  value?: T;
  problem?: string;
  /** What is wrong with a `value` that can still be used, worded to follow "FILE ". */
  warning?: string;
}

/** A configuration file's text. A clone may hold a link to a pipe or a device, so only a regular file is opened. */
export function readUserFile(path: string): Loaded<string> {
  try {
    const stat = ifExists(() => statSync(path, { throwIfNoEntry: false }));
    if (!stat) return {};
    if (!stat.isFile()) return { problem: 'it is not a regular file' };
    if (stat.size > MAX_BYTES) return { problem: 'it is over the limit of 1 MiB' };
    const bytes = readFileSync(path);
    const value = decodeUserText(bytes);
    return lostCharacters(bytes, value) ? { value, warning: 'is not UTF-8, so some characters were lost' } : { value };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

/** The text of a file that restricts what Plank may do. Unless it is absent or can be read exactly, this refuses. */
export function readGuard(path: string): string | undefined {
  const { value, problem, warning } = readUserFile(path);
  if (problem) throw unreadableGuard(path, problem);
  if (warning || value?.includes('\0')) throw unreadableGuard(path, 'it is not UTF-8', 'Save it as UTF-8.');
  if (value === undefined && ifExists(() => lstatSync(path, { throwIfNoEntry: false }))) {
    throw unreadableGuard(path, 'it links to a file that does not exist');
  }
  return value;
}

export function unreadableGuard(path: string, problem: string, next: Hint = 'Fix it, or remove it.'): PlankError {
  return new PlankError('failed', `Plank cannot continue, because ${path} cannot be used: ${problem}.`, { next });
}

export interface ConfigPlace {
  source: 'user' | 'project';
  path: string;
}

/** Where `name` is looked for: in the user's folder, then in the project's, unless the two are one. */
export function configPlaces(root: string, name: string): ConfigPlace[] {
  const user: ConfigPlace = { source: 'user', path: join(plankHome(), name) };
  if (realPathIfAny(plankHome()) === join(root, '.plank')) return [user];
  return [user, { source: 'project', path: join(root, '.plank', name) }];
}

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
