// The setup that the user already has for Claude Code and codex.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../errors.ts';
import { environment, userHome } from './environment.ts';
import { isObject, readJsonc } from './jsonc.ts';
import { claudeHome, mainProject, plankHome, sha256 } from './paths.ts';
import { chosenSettings } from './settings.ts';
import { programsIn } from './trust.ts';
import { readUserFile } from './user-file.ts';

/** Hooks or MCP servers of the user's Claude Code, which run only once the user has agreed to this very text. */
export interface PersonalProgram {
  kind: 'hooks' | 'servers';
  path: string;
  /** Names it in the record of answers. */
  key: string;
  text: string;
  /** `told`: nobody could be asked, and there was a notice. `changed`: the user agreed to another text. */
  state: 'new' | 'changed' | 'told' | 'declined' | 'agreed';
}

/** Those of these paths in the user's own setup that exist, unless the `personalSetup` setting is off. */
export function personalPaths(root: string, paths: readonly string[]): string[] {
  const found = paths.filter((path) => existsSync(path));
  return found.length > 0 && chosenSettings(root, () => {}).get('personalSetup')?.value === false ? [] : found;
}

export function codexHome(): string {
  return environment().CODEX_HOME || join(userHome(), '.codex');
}

export function personalRecord(): string {
  return join(plankHome(), 'trust', 'personal.json');
}

export function personalPrograms(root: string, kind: PersonalProgram['kind']): PersonalProgram[] {
  const found = kind === 'hooks' ? hookTexts(root) : serverTexts(root);
  const { value: answers = {} } = found.length > 0 ? readJsonc(personalRecord()) : {};
  return found.map((one) => {
    const answer = answers[one.key];
    const { digest, state } = isObject(answer) ? answer : ({} as Record<string, unknown>);
    const otherwise = state === 'agreed' ? 'changed' : 'new';
    return { ...one, kind, state: digest === sha256(one.text) ? (state as PersonalProgram['state']) : otherwise };
  });
}

type Found = Pick<PersonalProgram, 'path' | 'key' | 'text'>;

/** In a project at the home, this file is the project's own. */
function hookTexts(root: string): Found[] {
  const paths = claudeHome() === join(root, '.claude') ? [] : [join(claudeHome(), 'settings.json')];
  return personalPaths(root, paths).flatMap((path) => {
    const text = programsIn(path, readUserFile(path).value);
    return text === undefined ? [] : { path, key: path, text };
  });
}

/** Claude Code keeps the user's servers, and those for each project, in a file of its state that may be very large. */
function serverTexts(root: string): Found[] {
  const file = join(environment().CLAUDE_CONFIG_DIR || userHome(), '.claude.json');
  return personalPaths(root, [file]).flatMap((path) => {
    const state = orUndefined(() => JSON.parse(readFileSync(path, 'utf8')));
    const project = mainProject(root);
    const scopes = [
      { key: path, mcpServers: state?.mcpServers },
      { key: `${path} for ${project}`, mcpServers: state?.projects?.[project]?.mcpServers },
    ];
    return scopes
      .filter(({ mcpServers }) => isObject(mcpServers) && Object.keys(mcpServers).length > 0)
      .map(({ key, mcpServers }) => ({ path, key, text: JSON.stringify({ mcpServers }) }));
  });
}
