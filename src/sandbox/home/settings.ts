// Takes the secrets out of what a command inherits, and leaves the settings beside them.
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { withoutSecretSettings } from '../../config/secrets.ts';
import { readUserText } from '../../config/text.ts';
import { realPaths } from '../confine/reach.ts';
import { ifReadable } from '../files.ts';

/** The files under the home directory in which tools keep settings and secrets side by side. */
const SETTINGS = `
  .npmrc .config/pnpm/rc .yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/gradle.properties .cargo/config.toml
  .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc .bundle/config .gemrc .gitconfig .config/git/config`
  .trim()
  .split(/\s+/);

/** The user's settings files that exist, by their real paths, each as commands get it. */
export function settingsWithoutSecrets(): Map<string, string> {
  const files = new Map<string, string>();
  for (const name of SETTINGS) {
    for (const path of realPaths([join(userHome(), name)])) {
      const text = ifReadable(() => readUserText(path));
      if (text === undefined) continue;
      const isXml = name.endsWith('.xml');
      files.set(path, withoutSecretSettings(isXml ? declaredAsUtf8(text) : text, isXml ? 'xml' : 'lines'));
    }
  }
  return files;
}

export function settingsFiles(): string[] {
  return SETTINGS.map((name) => join(userHome(), name));
}

/** The copy is UTF-8, whatever the original declares. */
function declaredAsUtf8(xml: string): string {
  return xml.replace(/(<\?xml[^>]*encoding=["'])[^"']*/, '$1UTF-8');
}
