// Takes the secrets out of what a command inherits, and leaves the settings beside them.
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { readUserText } from '../../config/text.ts';
import { realPaths } from '../confine/reach.ts';
import { ifReadable } from '../files.ts';

/** The files under the home directory in which tools keep settings and secrets side by side. */
const SETTINGS = `
  .npmrc .config/pnpm/rc .yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/gradle.properties .cargo/config.toml
  .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc .bundle/config .gemrc .gitconfig .config/git/config`
  .trim()
  .split(/\s+/);

const SECRET_WORD = 'passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|private|signing)[_.-]?key';
const SECRET_KEY = String.raw`[\w.-]*?(?:${SECRET_WORD}|_auth|authIdent|extraheader|[_.]key|[_.]pass)`;
const SECRET_ELEMENT = new RegExp(String.raw`<(${SECRET_KEY}|httpHeaders)(?:\s[^>]*)?(?<!/)>[^]*?</\1\s*>`, 'gi');
/** A key, and its value: in quotes, or to the end of the line and of those that continue it. */
const SECRET_SETTING = new RegExp(
  String.raw`((?<![\w.-])${SECRET_KEY}["']?(?:[ \t]*[=:]|(?<=") )[ \t]*)(?:("|')(?:\\.|(?!\2).)*\2|(?:\\\n|.)*)`,
  'gi',
);
/** Bundler names a server, and gives `user:password` as its value. */
const BUNDLER_LOGIN = /^BUNDLE_\w+__\w+: *["']?[^\s/:]+:[^/\n]*$/gm;
const LOGIN_IN_ADDRESS = /(?<=\bhttps?:\/\/)[^/\s@"'<>]+@/g;

export function withoutLogins(text: string): string {
  return text.replace(LOGIN_IN_ADDRESS, '');
}

/** The user's settings files that exist, by their real paths, each as commands get it. */
export function settingsWithoutSecrets(): Map<string, string> {
  const files = new Map<string, string>();
  for (const name of SETTINGS) {
    for (const path of realPaths([join(userHome(), name)])) {
      const text = ifReadable(() => readUserText(path));
      if (text !== undefined)
        files.set(path, withoutLogins(name.endsWith('.xml') ? blankElements(text) : blankValues(text)));
    }
  }
  return files;
}

export function settingsFiles(): string[] {
  return SETTINGS.map((name) => join(userHome(), name));
}

/** The copy is UTF-8, whatever the original declares. */
function blankElements(xml: string): string {
  return xml.replace(/(<\?xml[^>]*encoding=["'])[^"']*/, '$1UTF-8').replace(SECRET_ELEMENT, '<$1></$1>');
}

/** The key stays, since a build may refuse to start without it. */
function blankValues(text: string): string {
  return text.replace(BUNDLER_LOGIN, '').replace(SECRET_SETTING, '$1$2$2');
}
