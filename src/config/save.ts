import { lstatSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ifExists, PlankError } from '../errors.ts';
import { readJsonc } from './jsonc.ts';
import { decodeText } from './text.ts';
import { type ConfigPlace, configPlaces, readUserFile } from './user-file.ts';

export function saveFile(path: string, text: string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, text, { mode });
}

/** The user's or the project's file of this name, to be written. A clone's link must not lead the write elsewhere. */
export function placeToWrite(root: string, whose: ConfigPlace['source'], name: string): ConfigPlace {
  const place = configPlaces(root, name).reduce((chosen, one) => (one.source === whose ? one : chosen));
  const leadsAway = (path: string): boolean => {
    if (!ifExists(() => lstatSync(path))?.isSymbolicLink()) return false;
    const target = ifExists(() => realpathSync(path));
    return target === undefined || /^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(relative(root, target));
  };
  const link = place.source === 'project' ? [dirname(place.path), place.path].find(leadsAway) : undefined;
  if (link) refuse(link, "it is a link that leads away from the project's files");
  return place;
}

/** Rewrites a user's file, as UTF-8. One that cannot be read whole is left alone. */
export function editTextFile(path: string, edit: (text: string) => string): void {
  const { problem } = readUserFile(path);
  if (problem) refuse(path, problem);
  const before = ifExists(() => decodeText(readFileSync(path))) ?? '';
  if (before.includes('\ufffd')) refuse(path, 'it is not saved as UTF-8');
  const after = edit(before);
  if (after !== before) saveFile(path, after);
}

export function editJsonFile(path: string, edit: (text: string) => string): void {
  const { problem } = readJsonc(path);
  if (problem) refuse(path, problem);
  editTextFile(path, edit);
}

function refuse(path: string, problem: string): never {
  throw new PlankError('failed', `Cannot change ${path}: ${problem}.`, { next: 'Fix it, or delete it.' });
}

/** Sets some keys in one of Plank's own private records. */
export function addToRecord(path: string, entries: object): void {
  saveFile(path, `${JSON.stringify({ ...readJsonc(path).value, ...entries }, null, 2)}\n`, 0o600);
}
