import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { ifExists, orUndefined } from '../errors.ts';
import { userHome } from './environment.ts';
import { claudeHome } from './paths.ts';
import { codexHome, personalPaths } from './personal.ts';
import { configPlaces, type IsHidden, type Loaded, type Notice, readForModel, readUserFile } from './user-file.ts';

/** As in codex, the first of these that holds anything is read. */
const CODEX_FILES = ['AGENTS.override.md', 'AGENTS.md'];
const CLAUDE_FILES = ['CLAUDE.md', '.claude/CLAUDE.md'];
/** A project's files that are not meant to be committed. */
const PERSONAL_FILE = /(^|\/)(AGENTS\.override|CLAUDE\.local)\.md$/;
const ROOT_FILES = ['.github/copilot-instructions.md', '.cursorrules'];
/** Folders of rules. A rule without globs holds everywhere, unless its folder is `optional` and it does not say so. */
const RULE_FOLDERS = [
  { folder: '.cursor/rules', ending: /\.mdc?$/, optional: true },
  { folder: '.claude/rules', ending: /\.md$/, optional: false },
  { folder: '.github/instructions', ending: /\.instructions\.md$/, optional: true },
];
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
const CODE = /^ *(```+|~~~+)[\s\S]*?^ *\1|`[^`\n]*`/gm;
const IMPORT = /(?<=^|[\s(])@([^\s`)]*[^\s`).,;:!?])/g;
const DEEPEST_IMPORT = 5;

/** One file's text, as the model is given it. */
export interface Instruction {
  /** Its path in the project, or a description. */
  name: string;
  text: string;
  /** It holds only for files that match one of these. */
  globs?: string[];
  /** It is the user's own, so no turn stores its text. */
  isPersonal?: boolean;
}

/**
 * Reads a project's instruction files, each once however many ways lead to it, but an import once for each rule with
 * globs. `isHidden` is `hiddenRules(root)`.
 */
export class InstructionReader {
  readonly #root: string;
  readonly #isHidden: IsHidden;
  readonly #notice: Notice;
  #read = new Set<string>();
  /** The paths of the files in the user's own setup, by the names that they are shown under. */
  readonly #personal = new Map<string, string>();

  constructor(root: string, isHidden: IsHidden, notice: Notice) {
    this.#root = root;
    this.#isHidden = isHidden;
    this.#notice = notice;
  }

  /** What a turn starts with: the user's own, then those from the project's root down to `cwd`, so that the nearest come last, and then memory. */
  async opening(cwd: string): Promise<Instruction[]> {
    const here = relative(this.#root, realpathSync(cwd));
    const instructions = await this.#usersOwn();
    for (const directory of directoriesDownTo(here.split('/')[0] === '..' ? '' : here))
      instructions.push(...(await this.directory(directory)));
    const memory = configPlaces(this.#root, 'MEMORY.md').flatMap(({ source, path }) =>
      source === 'user'
        ? this.#checked("the user's MEMORY.md", readUserFile(path)).map(asPersonal)
        : this.#file(relative(this.#root, path)),
    );
    const all = [...instructions, ...memory];
    const always = new Set(all.flatMap(({ name, globs }) => (globs ? [] : name)));
    return all.filter(({ name, globs }) => !globs || !always.has(name));
  }

  /** The instructions and the rules that lie in one directory of the project. */
  async directory(directory: string): Promise<Instruction[]> {
    const within = (name: string): string => join(directory, name);
    const main = distinct([
      ...this.#first(CODEX_FILES.map(within)),
      ...CLAUDE_FILES.flatMap((name) => this.#file(within(name))),
    ]);
    const found = [...main, ...(directory === '' ? ROOT_FILES : []).flatMap((name) => this.#file(name))];
    for (const { folder, ending, optional } of RULE_FOLDERS) {
      for (const name of filesUnder(this.#root, join(directory, folder)))
        if (ending.test(name)) found.push(...(await this.#rule(directory, name, optional)));
    }
    return [...found, ...this.#file(join(directory, 'CLAUDE.local.md'))];
  }

  /** Whether a file of the project still has something to tell the model. */
  holds(name: string): boolean {
    return Boolean(this.#text(name).value?.trim());
  }

  /** The instructions and the rules that the user has given Claude Code and codex for every project. */
  async #usersOwn(): Promise<Instruction[]> {
    const [claudes, rules] = [join(claudeHome(), 'CLAUDE.md'), join(claudeHome(), 'rules')];
    const codexs = CODEX_FILES.map((name) => join(codexHome(), name));
    const existing = personalPaths(this.#root, [...codexs, claudes, rules]);
    const named = (paths: string[]): string[] =>
      paths.filter((path) => existing.includes(path)).map((path) => this.#personalName(path));
    const found = [...this.#first(named(codexs)), ...this.#first(named([claudes]))];
    for (const path of existing.includes(rules) ? filesUnder('/', rules) : [])
      if (path.endsWith('.md')) found.push(...(await this.#rule('', this.#personalName(path), false)));
    return distinct(found);
  }

  #personalName(path: string): string {
    const name = path.startsWith(`${userHome()}/`) ? `~${path.slice(userHome().length)}` : path;
    this.#personal.set(name, path);
    return name;
  }

  #pathOf(name: string): string {
    return this.#personal.get(name) ?? join(this.#root, name);
  }

  /** The user's own files may link to anything, as into a repository of dotfiles. */
  #text(name: string): Loaded<string> {
    const path = this.#pathOf(name);
    return this.#personal.has(name) ? readUserFile(path) : readForModel(this.#root, path, this.#isHidden);
  }

  #first(names: readonly string[]): Instruction[] {
    return names.reduce<Instruction[]>((found, name) => (found.length > 0 ? found : this.#file(name)), []);
  }

  async #rule(directory: string, name: string, optional: boolean): Promise<Instruction[]> {
    const [rule] = this.#load(name);
    if (!rule) return [];
    const [head = '', fields = ''] = FRONT_MATTER.exec(rule.text) ?? [];
    const text = rule.text.slice(head.length).trim();
    const globs = (await globsIn(fields)).map((glob) => join(directory, glob.includes('/') ? glob : `**/${glob}`));
    const isAlways = /^alwaysApply:\s*true/m.test(fields) || (globs.length === 0 && (!optional || !head));
    if (isAlways) return this.#withImports({ ...rule, text }, []);
    if (globs.length > 0) {
      // This rule may never be due, so what it imports stays open to other files.
      const read = new Set(this.#read);
      const instructions = this.#withImports({ ...rule, text }, []);
      this.#read = read;
      return instructions.map((one) => ({ ...one, globs }));
    }
    const description = /^description:[ \t]*(\S.*)/m.exec(fields)?.[1];
    return description ? [{ name, text: `Read this file when it bears on the task: ${description}` }] : [];
  }

  #file(name: string, importers: readonly string[] = []): Instruction[] {
    return this.#load(name).flatMap((instruction) => this.#withImports(instruction, importers));
  }

  #load(name: string): Instruction[] {
    const found = this.#checked(name, this.#text(name));
    const unread = found.filter(() => this.#read.size < this.#read.add(realpathSync(this.#pathOf(name))).size);
    return this.#personal.has(name) || PERSONAL_FILE.test(name) ? unread.map(asPersonal) : unread;
  }

  /** A word such as `@types/node` names no file, and is no import. */
  #withImports(instruction: Instruction, importers: readonly string[]): Instruction[] {
    const chain = [...importers, instruction.name];
    const imports = [...instruction.text.replace(CODE, '').matchAll(IMPORT)].flatMap(([, given = '']) => {
      const path = resolve(dirname(this.#pathOf(instruction.name)), given.replace(/^~(?=\/)/, userHome));
      if (!orUndefined(() => statSync(path).isFile())) return [];
      const inProject = relative(this.#root, path);
      const isUsers = this.#personal.has(instruction.name) && inProject.split('/')[0] === '..';
      const name = isUsers ? this.#personalName(path) : inProject;
      const problem =
        (name.split('/')[0] === '..' && 'it lies outside the project') ||
        (chain.includes(name) && `it loops (${[...chain, name].join(' > ')})`) ||
        (chain.length > DEEPEST_IMPORT && `it is more than ${DEEPEST_IMPORT} imports deep`);
      if (!problem) return this.#file(name, chain);
      this.#notice(`The import of ${given} in ${instruction.name} is ignored: ${problem}.`);
      return [];
    });
    return [instruction, ...(instruction.isPersonal ? imports.map(asPersonal) : imports)];
  }

  #checked(name: string, { value, problem, warning }: Loaded<string>): Instruction[] {
    if (problem || value?.includes('\0')) this.#notice(`${name} is ignored: ${problem ?? 'it is not text'}.`);
    else if (warning) this.#notice(`${name} ${warning}.`);
    return value?.trim() && !value.includes('\0') ? [{ name, text: value.trim() }] : [];
  }
}

function asPersonal(instruction: Instruction): Instruction {
  return { ...instruction, isPersonal: true };
}

/** Without the files that are copies of an earlier one. */
function distinct(all: readonly Instruction[]): Instruction[] {
  return all.filter((one, at) => one.globs || all.findIndex(({ text, globs }) => !globs && text === one.text) === at);
}

export function showInstructions(instructions: readonly Instruction[]): string {
  return instructions.map(({ name, text }) => `From ${name}:\n\n${text}`).join('\n\n');
}

/** `a/b` gives the root, `a` and `a/b`. */
export function directoriesDownTo(directory: string): string[] {
  const parts = directory.split('/').filter(Boolean);
  return ['', ...parts.map((_, index) => parts.slice(0, index + 1).join('/'))];
}

/** The field is read by itself, since a description beside it is often not YAML. */
async function globsIn(frontMatter: string): Promise<string[]> {
  const field = /^(?:globs|paths|applyTo):(.*(?:\n(?:[ \t#\]-].*)?)*)/m.exec(frontMatter)?.[1];
  if (!field?.trim()) return [];
  const { parse } = (await import('yaml')).default;
  const parsed = [orUndefined(() => parse(`globs:${field}`, { schema: 'failsafe', logLevel: 'error' }).globs)].flat();
  // Cursor writes `globs: *.ts,*.tsx`, which is not YAML.
  const bare = (): string =>
    field
      .replace(/\s#.*|^\s*- |["']/gm, '')
      .trim()
      .replace(/^\[(.*)\]$/s, '$1');
  const text = parsed.every((item) => typeof item === 'string') ? parsed.join('\n') : bare();
  return (text.match(/(?:\{[^{}\n]*\}|[^,\n])+/g) ?? []).map((item) => item.trim()).filter(Boolean);
}

function filesUnder(root: string, folder: string): string[] {
  const entries = ifExists(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
  return entries
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(root, join(folder, entry.name)) : join(folder, entry.name)))
    .sort();
}
