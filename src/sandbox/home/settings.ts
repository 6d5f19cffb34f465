// Tools keep settings and secrets side by side, so commands get copies of their settings files, with the secrets emptied.
import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { environment, userHome } from '../../config/environment.ts';
import { expandHome } from '../../config/sandbox.ts';
import { credentialsIn, WITHHELD, withoutLogins, withoutSecretSettings } from '../../config/secrets.ts';
import { readUserFile } from '../../config/user-file.ts';
import { type Links, realPaths, trace } from '../confine/paths.ts';
import { pathsOf, SETTINGS, SETTINGS_VARIABLES } from '../confine/tables.ts';
import { children } from '../files.ts';

const settingOf = (keys: string): RegExp =>
  new RegExp(String.raw`^[ \t]*(?:${keys})[ \t]*[=:][ \t]*["']?([^"'\r\n]+?)["']?[ \t]*\r?$`, 'gim');
/** Git's settings that name more settings files. */
const NAMES_SETTINGS = settingOf('path|excludesFile|attributesFile|template');
/** Settings that name a cache, certificates or hooks. */
const NAMES_PATH = settingOf(
  'hooksPath|templateDir|sslCAInfo|cafile|cainfo|cert|ssl_verify|cache|cache-dir|store-dir|cacheFolder|GOMODCACHE',
);
const GIT_SECTION = /^\s*\[(user|core|include(If)?|commit|credential|url|http|alias|github|sendemail)[\] ]/im;
/** One setting of git's: up to its name, the name, and its value with the lines that continue it. */
const GIT_SETTING = /^([ \t]*(?:\[.*\][ \t]*)?)([\w-]+)[ \t]*=(?:\\\r?\n|.)*/gm;
const ACCOUNTS = '/etc/passwd';
const MAVEN_REPOSITORY = /<localRepository>\s*([^<]+?)\s*</g;

export interface Settings {
  /** Each file as commands get it. One that is a link is listed under both of its paths. */
  files: Map<string, string>;
  /** The other paths that those files tell tools to use. */
  named: string[];
}

/** The user's settings files. The links that lead to their directories are added to `links`. */
export function findSettings(links: Links = new Map()): Settings {
  const files = new Map<string, string>();
  const named: string[] = [];
  const wanted = new Set(settingsFiles());
  for (const given of wanted) {
    const [real] = realPaths([given]);
    if (real === undefined) continue;
    if (statSync(real).isDirectory()) for (const { name } of children(real)) wanted.add(join(given, name));
    const { value: text } = readUserFile(real);
    if (text === undefined) continue;
    const isXml = given.endsWith('.xml');
    const isGits = GIT_SECTION.test(text) && !given.endsWith('.toml');
    const copy = isGits
      ? withoutGitSecrets(text)
      : withoutSecretSettings(isXml ? declaredAsUtf8(text) : text, isXml ? 'xml' : 'lines');
    // The system's own files show as they are, unless they hold a secret.
    if (copy !== text || !given.startsWith('/etc/'))
      files.set(join(trace(dirname(given), links) ?? '', basename(given)), copy).set(real, copy);
    const values = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, path = '']) => expandHome(path));
    named.push(...values(isXml ? MAVEN_REPOSITORY : NAMES_PATH).filter(isAbsolute));
    if (!isGits) continue;
    for (const path of values(NAMES_SETTINGS).map((one) => resolve(dirname(given), one)))
      if (readUserFile(path).value !== undefined) wanted.add(path);
  }
  return { files: new Map([...files, ...accountWithHome()]), named };
}

/** Java takes its home from the user's account. Where `$HOME` is another directory, only that one can be written to. */
function accountWithHome(): [path: string, text: string][] {
  if (process.platform !== 'linux') return [];
  const own = new RegExp(`^([^:]*:[^:]*:${process.getuid?.()}:[^:]*:[^:]*:)([^:]*)`, 'm');
  const { value: text = '' } = readUserFile(ACCOUNTS);
  const home = own.exec(text)?.[2];
  if (home === undefined || home === userHome() || /[:\n]/.test(userHome())) return [];
  return [[ACCOUNTS, text.replace(own, (_, before: string) => before + userHome())]];
}

/** Where settings would be, whether or not they are there yet. */
export function settingsFiles(): string[] {
  const named = SETTINGS_VARIABLES.flatMap((name) => environment()[name] ?? []).filter(isAbsolute);
  return [...pathsOf(SETTINGS), ...named.map((path) => resolve(path))];
}

/** Git refuses to run if one quote is left open, so each of its settings is emptied whole or keeps its shape. */
export function withoutGitSecrets(text: string): string {
  const isSecretKey = (key: string): boolean =>
    key.toLowerCase() === 'helper' || /pass$/i.test(key) || withoutSecretSettings(`${key}=x`, 'lines') !== `${key}=x`;
  const emptied = withoutLogins(text).replace(GIT_SETTING, (setting, before: string, key: string) =>
    isSecretKey(key) ? `${before}${key} =` : setting,
  );
  const credentials = credentialsIn(emptied).map((credential) => credential.replace(/\\+$/, ''));
  // A short value could also be part of a name, and a variable is no secret.
  return credentials
    .filter((credential) => credential.length >= 6 && !credential.startsWith('$'))
    .reduce((rest, credential) => rest.replaceAll(credential, WITHHELD), emptied);
}

/** The copy is UTF-8, whatever the original declares. */
function declaredAsUtf8(xml: string): string {
  return xml.replace(/(<\?xml[^>]*encoding=["'])[^"']*/, '$1UTF-8');
}
