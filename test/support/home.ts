import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { word } from '../../src/errors.ts';
import { temporaryDir } from './project.ts';

const VARIABLES = ['PLANK_HOME', 'PLANK_TRUST', 'PLANK_PROVIDER', 'PLANK_MODEL', 'PLANK_BASE_URL'];

/** A project and a Plank home for code that is tested in process. A path that starts with `~/` lies in the home. */
export function useFiles(files = {}, env = {}) {
  const [root, home] = [temporaryDir(), temporaryDir()];
  for (const name of VARIABLES) delete process.env[name];
  Object.assign(process.env, { PLANK_HOME: home, ...env });
  const notices = [];
  const path = (name) => (name.startsWith('~/') ? join(home, name.slice(2)) : join(root, name));
  const write = (name, content) => {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(
      path(name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const notice = (text) => notices.push(word(text));
  return {
    root,
    home,
    path,
    write,
    read: (name) => fs.readFileSync(path(name), 'utf8'),
    notices,
    notice,
    user: { notice },
  };
}

/** The ways in which editors save one text. */
export const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a byte-order mark': (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  'UTF-16 LE': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'blank lines around it': (text) => Buffer.from(`\n\n${text}\n\n`),
};
