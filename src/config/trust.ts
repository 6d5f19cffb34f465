import { basename, dirname, join, relative } from 'node:path';
import { type Hint, hint, operation } from '../errors.ts';
import { environment } from './environment.ts';
import { parseJsonc, readJsonc } from './jsonc.ts';
import { claudeHome, plankHome, projectStateDir, sha256 } from './paths.ts';
import { type ConfigPlace, configPlaces, readUserFile, unreadableGuard } from './user-file.ts';

/** The record of what the user has trusted in a project: each file's path, and the digest of its text. */
export function trustRecord(root: string): string {
  return join(plankHome(), 'trust', `${basename(projectStateDir(root))}.json`);
}

/** Whether a file may take effect. Pass the very `text` that will be used, so that it cannot change in between. */
export function isTrusted(root: string, { source, path }: ConfigPlace, text: string): boolean {
  return source === 'user' || environment().PLANK_TRUST === '1' || recordedDigest(root, path) === sha256(text);
}

/** Whether a file has been trusted with any text, so that the user may be relying on it. */
export function wasTrusted(root: string, { source, path }: ConfigPlace): boolean {
  return source === 'user' || environment().PLANK_TRUST === '1' || recordedDigest(root, path) !== undefined;
}

/** A record that cannot be read would turn off the project's hooks, so it is refused. */
function recordedDigest(root: string, path: string): unknown {
  const { value, problem } = readJsonc(trustRecord(root));
  if (problem) throw unreadableGuard(trustRecord(root), problem, hint`Run ${operation('trust')} to write it again.`);
  return value?.[relative(root, path)];
}

/** Whether `plank trust` was given for a project's file with this text. */
export function isRecorded(root: string, path: string, text: string): boolean {
  return readJsonc(trustRecord(root)).value?.[relative(root, path)] === sha256(text);
}

export function hookPlaces(root: string): ConfigPlace[] {
  const claudes = ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name));
  return [...configPlaces(root, 'hooks.json'), ...claudes.map((path): ConfigPlace => ({ source: 'project', path }))];
}

export function isClaudeSettings(path: string): boolean {
  return basename(dirname(path)) === '.claude' || dirname(path) === claudeHome();
}

/** The part of a file's text that names programs, and so is trusted. Claude Code keeps much else beside its hooks. */
export function programsIn(path: string, text: string | undefined): string | undefined {
  if (text === undefined || !isClaudeSettings(path)) return text;
  const { value } = parseJsonc(text);
  if (!value) return text.includes('"hooks"') ? text : undefined;
  return value.hooks && value.disableAllHooks !== true ? JSON.stringify({ hooks: value.hooks }) : undefined;
}

export function mcpPlaces(root: string): ConfigPlace[] {
  return [
    { source: 'user', path: join(plankHome(), '.mcp.json') },
    { source: 'project', path: join(root, '.mcp.json') },
  ];
}

/** The project's files that name programs to run, and are not trusted as they now are. */
export function untrustedPrograms(root: string): string[] {
  const isUntrusted = (place: ConfigPlace): boolean => {
    const text = place.source === 'project' ? programsIn(place.path, readUserFile(place.path).value) : undefined;
    return text !== undefined && !isTrusted(root, place, text);
  };
  return [...hookPlaces(root), ...mcpPlaces(root)].filter(isUntrusted).map(({ path }) => relative(root, path));
}

export function untrustedNotice(skipped: readonly string[]): Hint {
  return [`Skipped until you trust them: ${skipped.join(', ')}.`, hint`Read them, then run ${operation('trust')}.`];
}
