import { rmSync } from 'node:fs';
import { relative } from 'node:path';
import { parseJsonc } from '../../../config/jsonc.ts';
import { valueText } from '../../../config/keys.ts';
import { sha256 } from '../../../config/paths.ts';
import { personalPrograms } from '../../../config/personal.ts';
import { addToRecord } from '../../../config/save.ts';
import { isSettingName, settingKey } from '../../../config/setting-keys.ts';
import { flatten } from '../../../config/settings.ts';
import { hookPlaces, isRecorded, mcpPlaces, programsIn, trustRecord } from '../../../config/trust.ts';
import { type ConfigPlace, configPlaces, type Notice, readUserFile } from '../../../config/user-file.ts';
import { guardedFields } from '../../../extensions/agents.ts';
import { readDefinitions } from '../../../extensions/definitions.ts';
import { describeHook, parseHooks } from '../../../extensions/hooks/load.ts';
import { describeServer, parseServers, type ServerConfig } from '../../../extensions/mcp/servers.ts';
import { describeProgram, recordAnswer } from '../../features/extensions/personal.ts';
import { scopeOf } from '../../features/extensions/slash.ts';

/** A project's file that needs trust. */
export interface GuardedFile {
  /** Relative to the project. */
  path: string;
  digest: string;
  trusted: boolean;
  /** What it may do once trusted, one thing a line. */
  allows: string[];
}

/** The project's files that need trust, as they are on disk now. */
export async function guardedFiles(root: string, notice: Notice): Promise<GuardedFile[]> {
  const guarded = ({ path }: ConfigPlace, text: string, allows: string[]): GuardedFile => ({
    path: relative(root, path),
    digest: sha256(text),
    trusted: isRecorded(root, path, text),
    allows,
  });
  const read = (places: ConfigPlace[], describe: (place: ConfigPlace, text: string) => string[]): GuardedFile[] =>
    places.flatMap((place) => {
      const text = place.source === 'project' ? programsIn(place.path, readUserFile(place.path).value) : undefined;
      return text === undefined ? [] : [guarded(place, text, describe(place, text))];
    });

  const settings = read(configPlaces(root, 'settings.json'), (_, text) => guardedSettings(text));
  const agents = (await readDefinitions(scopeOf(root, notice), 'agents'))
    .filter(({ source }) => source === 'project')
    .map((agent) => guarded(agent, agent.text, guardedFields(agent)));
  return [
    ...read(hookPlaces(root), ({ path }, text) => parseHooks(path, text, notice).map(describeHook)),
    ...read(mcpPlaces(root), (place, text) => parseServers(place, text, notice).map(withWhatItIsGiven)),
    ...[...settings, ...agents].filter(({ allows }) => allows.length > 0),
  ];
}

/** Trusts these files with this content, beside what is trusted already. */
export function grantTrust(root: string, files: readonly Pick<GuardedFile, 'path' | 'digest'>[]): void {
  if (files.length === 0) return;
  addToRecord(trustRecord(root), Object.fromEntries(files.map(({ path, digest }) => [path, digest])));
}

/** The hooks and MCP servers of the user's own Claude Code. With an `answer`, they may or may not run from now on. */
export function personalFiles(root: string, answer?: 'agreed' | 'declined'): GuardedFile[] {
  const programs = [...personalPrograms(root, 'hooks'), ...personalPrograms(root, 'servers')];
  if (answer) recordAnswer(programs, answer);
  return programs.map((program) => ({
    path: program.key,
    digest: sha256(program.text),
    trusted: (answer ?? program.state) === 'agreed',
    allows: describeProgram(program),
  }));
}

export function revokeTrust(root: string): void {
  rmSync(trustRecord(root), { force: true });
}

/** Each `key=value` in a settings file's text that needs trust. */
export function guardedSettings(text: string): string[] {
  return flatten(parseJsonc(text).value ?? {})
    .filter(([name]) => isSettingName(name) && (settingKey(name).trusted || settingKey(name).confined))
    .map(([name, value]) => `${name}=${valueText(value)}`);
}

/** Its variables and headers are shown too, since they can hand the server a key. */
function withWhatItIsGiven(server: ServerConfig): string {
  const { address } = server;
  const given = Object.entries(address.kind === 'http' ? { ...address.headers, ...address.oauth } : address.env).filter(
    ([, value]) => value !== undefined,
  );
  const extras = given.length > 0 ? ` with ${given.map(([key, value]) => `${key}=${value}`).join(', ')}` : '';
  return describeServer(server) + extras;
}
