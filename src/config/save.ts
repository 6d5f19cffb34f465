import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ifExists, PlankError } from '../errors.ts';
import { readJsonc } from './jsonc.ts';
import { decodeText } from './text.ts';

export function saveFile(path: string, text: string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, text, { mode });
}

/** Rewrites a user's JSON file, as UTF-8. One that cannot be read whole is left alone. */
export function editJsonFile(path: string, edit: (text: string) => string): void {
  const refuse = (problem: string): never => {
    throw new PlankError('failed', `Cannot change ${path}: ${problem}.`, { next: 'Mend it, or delete it.' });
  };
  const { problem } = readJsonc(path);
  if (problem) refuse(problem);
  const before = ifExists(() => decodeText(readFileSync(path))) ?? '';
  if (before.includes('\ufffd')) refuse('it is not saved as UTF-8');
  const after = edit(before);
  if (after !== before) saveFile(path, after);
}
