import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isObject } from '../config/jsonc.ts';
import { claudeHome } from '../config/paths.ts';
import { personalPaths } from '../config/personal.ts';
import {
  type ConfigPlace,
  configPlaces,
  type IsHidden,
  type Loaded,
  type Notice,
  readForModel,
  readUserFile,
} from '../config/user-file.ts';
import { describeError, ifExists } from '../errors.ts';

/** The project whose files are read. `isHidden` is `hiddenRules(root)`. */
export interface Scope {
  root: string;
  isHidden: IsHidden;
  notice: Notice;
}

/** A skill, a template or an agent, as its Markdown file gives it. */
export interface Definition extends ConfigPlace, Markdown {
  name: string;
  /** One line. */
  description: string;
  /** The whole file. */
  text: string;
  /** Whether it lies in a folder that other agents share, and so is in their format. */
  isShared?: boolean;
}

type Folder = 'skills' | 'templates' | 'agents';

type DefinitionFile = Pick<Definition, 'source' | 'path' | 'name' | 'isShared'>;

/** Where a project keeps the same things for other agents. */
const SHARED_HOMES = ['.agents', '.claude'];
const SHARED_FOLDERS = { skills: 'skills', templates: 'commands', agents: 'agents' };
const DEEPEST = 3;
const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]*$/u;
const MAX_DESCRIPTION = 1024;

/** Where a folder's definitions may be: the user's first and Plank's own last, each with the name that its path gives it. */
function definitionFiles(root: string, folder: Folder, notice: Notice): DefinitionFile[] {
  const filesIn = (place: Omit<DefinitionFile, 'name'>, under: string[] = []): DefinitionFile[] =>
    entriesOf(join(place.path, ...under), notice).flatMap((entry) => {
      const path = join(place.path, ...under, entry);
      if (folder === 'skills') return { ...place, path: join(path, 'SKILL.md'), name: entry };
      if (entry.endsWith('.md')) return { ...place, path, name: [...under, entry.slice(0, -3)].join(':') };
      return place.isShared && under.length < DEEPEST ? filesIn(place, [...under, entry]) : [];
    });
  const [user, own] = configPlaces(root, folder);
  const shared = (source: ConfigPlace['source'], path: string) => ({ source, path, isShared: true });
  const personal = personalPaths(root, [join(claudeHome(), SHARED_FOLDERS[folder])]).map((path) =>
    shared('user', path),
  );
  const inProject = SHARED_HOMES.map((home) => shared('project', join(root, home, SHARED_FOLDERS[folder])));
  return [...personal, user, ...inProject, own].flatMap((place) => (place ? filesIn(place) : []));
}

/** Every sound definition in a folder, the user's first. Each of the others gets a notice. */
export async function readDefinitions(scope: Scope, folder: Folder): Promise<Definition[]> {
  const definitions: Definition[] = [];
  for (const file of definitionFiles(scope.root, folder, scope.notice)) {
    const { value, problem } = await readDefinition(scope, file);
    if (value) definitions.push(value);
    if (problem) scope.notice(`${file.path} is ignored: ${problem}.`);
  }
  return definitions;
}

/** The last of each name, so that the project's wins, in an order that keeps the prompt the same. */
export function lastByName<T extends { name: string }>(all: readonly T[]): T[] {
  return [...new Map(all.map((one) => [one.name, one])).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function readPlace({ root, isHidden }: Scope, { source, path }: ConfigPlace): Loaded<string> {
  return source === 'user' ? readUserFile(path) : readForModel(root, path, isHidden);
}

async function readDefinition(scope: Scope, file: DefinitionFile): Promise<Loaded<Definition>> {
  const { value: text, problem: unreadable, warning } = readPlace(scope, file);
  if (warning) scope.notice(`${file.path} ${warning}.`);
  if (text === undefined) return { problem: unreadable };
  const { value: markdown, problem } = await parseMarkdown(text);
  if (!markdown) return { problem };
  const names = [markdown.fields.name, file.name].map((name) => name?.normalize());
  const name = names.find((candidate) => candidate !== undefined && NAME.test(candidate));
  if (!name) return { problem: 'its name may hold only letters, digits, and . : _ -' };
  const summary = markdown.fields.description ?? markdown.body.split('\n', 1)[0]?.replace(/^#+ /, '') ?? '';
  const description = summary.replace(/\s+/g, ' ').slice(0, MAX_DESCRIPTION);
  return { value: { ...file, ...markdown, name, description, text } };
}

function entriesOf(directory: string, notice: Notice): string[] {
  try {
    return (ifExists(() => readdirSync(directory)) ?? []).filter((entry) => !entry.startsWith('.')).sort();
  } catch (error) {
    notice(`${directory} is ignored. ${describeError(error)}`);
    return [];
  }
}

export interface Markdown {
  /** The front matter's values, as text. A list has commas between its items, and a map is left out. */
  fields: Record<string, string>;
  body: string;
}

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
/** Fields that hold prose. People write `argument-hint: [a] [b]` and `description: Use when: …`, which YAML refuses. */
const ONE_LINE_PROSE = /^(description|argument-hint):[ \t]+([^\s"'|>].*)\n(?![ \t]+\S)/gm;

export async function parseMarkdown(saved: string): Promise<Loaded<Markdown>> {
  const text = saved.replace(/\r\n?/g, '\n');
  const match = FRONT_MATTER.exec(text);
  if (!match) return { value: { fields: {}, body: text.trim() } };
  const quote = (_: string, name: string, prose: string): string => `${name}: ${JSON.stringify(prose)}\n`;
  const { parse } = (await import('yaml')).default;
  let data: unknown;
  try {
    data = parse((match[1] ?? '').replace(ONE_LINE_PROSE, quote), { schema: 'failsafe', logLevel: 'error' }) ?? {};
  } catch (error) {
    return { problem: `its front matter is not YAML (${(error as Error).message.replace(/:?\n.*/s, '')})` };
  }
  if (!isObject(data)) return { problem: 'its front matter must be lines of `name: value`' };
  const texts = Object.entries(data).flatMap(([name, value]) => {
    const text = [value]
      .flat()
      .filter((item) => typeof item === 'string')
      .join(', ')
      .trim();
    return text ? [[name, text]] : [];
  });
  return { value: { fields: Object.fromEntries(texts), body: text.slice(match[0].length).trim() } };
}
