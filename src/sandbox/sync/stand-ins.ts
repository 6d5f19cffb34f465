// A hidden `.env` must not look absent, or an app would quietly fall back to its defaults and pass tests that it fails
// for the user. So commands get a stand-in with the same names, and a placeholder for each value that may be a secret.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { couldBeSecret, WITHHELD, withheldAddress, withoutLogins } from '../../config/secrets.ts';
import { readUserText } from '../../config/text.ts';
import { FILE } from '../../vfs/changeset.ts';
import { namedByUser } from '../../vfs/hidden.ts';
import { ifReadable, lstat, stamp } from '../files.ts';
import type { Contents } from './contents.ts';

const ENV_FILE = /(^|\/)((\.env|\.dev\.vars)(\.[^/]+)?|[^/]+\.env|\.flaskenv)$/;
/** Without this, npm would quietly use the public registry. */
const NPM_SETTINGS = /(^|\/)\.npmrc$/;
const MOST_BYTES = 1024 * 1024;

/** Brings the stand-ins of these hidden paths up to date. `variables` are the user's values for the sandbox. */
export function showStandIns(
  contents: Contents,
  hidden: readonly string[],
  variables: Readonly<Record<string, string>> = {},
): void {
  const { root, top, tree, standIns, stamps, copies } = contents;
  const isNamed = (path: string): boolean => namedByUser(contents.index.patterns.split('\n'))(path);
  const wanted = hidden.filter((path) => ENV_FILE.test(path) || (NPM_SETTINGS.test(path) && !isNamed(path)));
  for (const path of standIns.keys()) {
    if (wanted.includes(path)) continue;
    standIns.delete(path);
    tree.remove(path);
  }
  for (const path of wanted) {
    // It is often a link to a file that several packages share.
    const real = ifReadable(() => statSync(join(root, path)));
    const state = (): string => `${stamp(real)} ${stamp(lstat(`${top}/${path}`))}`;
    if (!real?.isFile() || real.size > MOST_BYTES || copies.get(path)?.unkept || standIns.get(path) === state())
      continue;
    const own = ifReadable(() => readUserText(join(root, path))) ?? '';
    const text = ENV_FILE.test(path) ? standInFor(own, variables, isNamed(path)) : plainNpmSettings(own);
    tree.write(path, { bytes: Buffer.from(text), mode: FILE, mtimeMs: real.mtimeMs });
    stamps.set(path, stamp(lstat(`${top}/${path}`)));
    standIns.set(path, state());
  }
}

/** Of a file that the user's own rule hides, no value shows. */
function standInFor(text: string, variables: Readonly<Record<string, string>>, hidesAll: boolean): string {
  // A parser takes a line of an unquoted key for a name, so only what is written as an assignment counts.
  const assignments = text.matchAll(/^[ \t]*(export[ \t]+)?([A-Za-z_][\w.-]{0,63})[ \t]*=(?!=)(.*)$/gm);
  const values: NodeJS.Dict<string> = parseEnv(text);
  const lines = [...assignments].flatMap(([, exported, name = '', rest = '']) => {
    const looksEncoded = rest.trim() === '' && /[a-z]/.test(name) && /[A-Z\d]/.test(name);
    if (looksEncoded) return [];
    const real = values[name];
    const isShown = !hidesAll && real !== undefined && !couldBeSecret(name, real);
    const value = variables[name] ?? (isShown ? real : (withheldAddress(real ?? '') ?? WITHHELD));
    const quote = /^[\w@%+=:,./-]*$/.test(value) ? '' : value.includes("'") ? '"' : "'";
    return `${exported ? 'export ' : ''}${name}=${quote}${value}${quote}\n`;
  });
  return `# A stand-in for a hidden file. Values that may be secret read ${WITHHELD}.\n${lines.join('')}`;
}

/** The registries and the switches of a `.npmrc`. A long word in an address may be a token. */
function plainNpmSettings(text: string): string {
  const plain = /^\s*((@[\w.-]+:)?registry\s*=\s*https?:\/\/(?!.*\w{20})[^\s@?]+|[a-z-]+\s*=\s*(true|false))\s*$/;
  return withoutLogins(text)
    .split('\n')
    .flatMap((line) => (plain.test(line) ? `${line}\n` : []))
    .join('');
}
