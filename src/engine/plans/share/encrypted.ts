// Finds files that git encrypts when it commits them, as git-crypt does. A plan holds them as they lie on disk.
import { join } from 'node:path';
import { ENCRYPTING_FILTER, secretsInFile } from '../../../config/secrets.ts';
import { readUserFile } from '../../../config/user-file.ts';
import { runGit, splitRecords } from '../../../git/run.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { linesOf } from '../../../vfs/dropped.ts';
import { committedIn } from '../../../vfs/secrets/committed.ts';
import { byRepository } from '../apply/committed.ts';

const SHORTEST_LINE = 8;

/** The changed paths that git would encrypt. */
export async function encryptedAmong(root: string, changes: Changeset): Promise<string[]> {
  const encrypted: string[] = [];
  for (const [directory, own] of byRepository(root, changes)) {
    const input = [...own.keys()].map((path) => `${path}\0`).join('');
    const { stdout } = await runGit(join(root, directory), ['check-attr', '-z', '--stdin', 'filter'], { input });
    for (const [, path = '', filter = ''] of stdout.toString().matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)) {
      if (ENCRYPTING_FILTER.test(filter)) encrypted.push(join(directory, path));
    }
  }
  return encrypted;
}

/** The encrypted files that show in these texts, as after `cat`: by one of their secrets, or by half of their lines. */
export async function encryptedIn(root: string, texts: readonly string[]): Promise<string[]> {
  const keys = (await runGit(root, ['config', '--name-only', '--get-regexp', '^filter\\..*\\.clean$'])).stdout;
  const filters = (keys.toString().match(/(?<=^filter\.)[\w.-]+(?=\.clean$)/gm) ?? []).filter((name) =>
    ENCRYPTING_FILTER.test(name),
  );
  if (filters.length === 0) return [];
  const listing = await runGit(root, ['ls-files', '-z', '--', ...filters.map((name) => `:(attr:filter=${name})`)]);
  const showing = (parts: string[]): string[] => {
    const sent = parts.filter((part) => texts.some((text) => text.includes(part)));
    return sent.length > 0 ? [...committedIn(root, sent)].flatMap(([part, files]) => (files[0] ? [] : part)) : [];
  };
  return splitRecords(listing.stdout).filter((path) => {
    const text = readUserFile(join(root, path)).value ?? '';
    const lines = [...new Set(linesOf(Buffer.from(text)))].filter((line) => line.length >= SHORTEST_LINE);
    const values = secretsInFile(text).map(({ value }) => value);
    return showing(values).length > 0 || (lines.length > 0 && showing(lines).length * 2 >= lines.length);
  });
}
