import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import ignore from 'ignore';
import { isObject, parseJsonc } from '../../../config/jsonc.ts';
import { readForModel } from '../../../config/user-file.ts';
import { hint, option, PlankError } from '../../../errors.ts';
import { FILE } from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { ensurePlace } from '../../plans/create.ts';
import type { Project } from '../../plans/place.ts';
import { recordTurn } from '../../plans/record.ts';

const PATH = 'AGENTS.md';

/** Makes a starter `AGENTS.md` pending. It replaces instructions that the project has only with `force`. */
export async function initProject(
  project: Project,
  force: boolean,
): Promise<{ plan: string; turn?: string; path: string }> {
  const { root } = project;
  // A CLAUDE.md is read only where there is no AGENTS.md, so a new one would hide it.
  const existing = [PATH, 'CLAUDE.md'].find((name) => statOnDisk(root, name));
  if (existing && !force) throw alreadyThere(`The project's instructions are in ${existing} already.`);
  const place = await ensurePlace(project, 'init');
  const turn = await recordTurn(place, 'edit', async ({ workspace }) => {
    if (workspace.kind(PATH) && !force) throw alreadyThere(`${PATH} is pending already.`);
    await workspace.write(PATH, { mode: FILE, bytes: Buffer.from(starterInstructions(root)) });
    return { summary: `Write a starter ${PATH}` };
  });
  return { plan: place.plan, turn: turn?.id, path: PATH };
}

function alreadyThere(message: string): PlankError {
  return new PlankError('failed', message, {
    next: hint`Pass ${option('force')} to replace that, as a pending change.`,
  });
}

/** The text of a file at the project's root, if it is there. */
type Read = (name: string) => string | undefined;

const TASK = /^(build|test|tests|lint|check|typecheck|types|format|fmt)$/;
const MAX_DIRECTORIES = 20;
const MAX_INNER = 8;
const MAX_DESCRIPTION = 400;
const NOT_SOURCE = ['.*', 'node_modules/', '__pycache__/'];

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
const COMMANDS_BY_FILE = {
  'Cargo.toml': ['cargo build', 'cargo test', 'cargo clippy'],
  'go.mod': ['go build ./...', 'go test ./...', 'go vet ./...'],
  'pom.xml': ['mvn test'],
  gradlew: ['./gradlew test'],
  'CMakeLists.txt': ['cmake -B build && cmake --build build'],
  'mix.exs': ['mix test'],
  'Package.swift': ['swift build', 'swift test'],
  '.rspec': ['bundle exec rspec'],
  'tox.ini': ['tox'],
  'manage.py': ['python manage.py test'],
};

/** A first `AGENTS.md`. It states only what the project's manifests and top directories show. */
function starterInstructions(root: string): string {
  const hidden = hiddenRules(root);
  const read: Read = (name) => readForModel(root, join(root, name), hidden).value;
  const names = new Set(readdirSync(root));
  const manifest = parseJsonc(read('package.json') ?? '').value ?? {};
  const commands = [
    ...scriptCommands(manifest.scripts, names),
    ...Object.entries(COMMANDS_BY_FILE).flatMap(([name, all]) => (names.has(name) ? all : [])),
    ...pythonCommands(read, names),
    ...targets(read('Makefile')).map((target) => `make ${target}`),
    ...targets(read('justfile')).map((target) => `just ${target}`),
  ].map((command) => `\`${command}\``);
  const guides = ['README.md', 'CONTRIBUTING.md', 'ARCHITECTURE.md'].filter((name) => names.has(name));
  const section = (title: string, items: string[]): string =>
    items.length > 0 ? `## ${title}\n\n${items.map((item) => `- ${item}`).join('\n')}` : '';
  const parts = [
    `# ${typeof manifest.name === 'string' ? manifest.name : basename(root)}`,
    describe(manifest.description, read),
    section('Commands', commands),
    section('Layout', layout(root, read, hidden)),
    section('Conventions', [
      'Follow the style of the code around your change.',
      ...(guides.length > 0 ? [`For more, read ${guides.join(', ')}.`] : []),
    ]),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** The manifest's own words, or else the README's first paragraph of prose. */
function describe(stated: unknown, read: Read): string {
  const inToml = (read('Cargo.toml') ?? read('pyproject.toml'))?.match(/^description\s*=\s*"(.+)"/m)?.[1];
  const paragraphs = read('README.md')?.split(/\n\s*\n|^#.*\n/m) ?? [];
  const prose = paragraphs.find((paragraph) => /^\s*[\p{L}*]/u.test(paragraph) && !/^[=-]{3,}$/m.test(paragraph));
  const text = ((typeof stated === 'string' && stated) || inToml || prose || '').replace(/\s+/g, ' ').trim();
  return text.length > MAX_DESCRIPTION ? text.slice(0, text.lastIndexOf('. ', MAX_DESCRIPTION) + 1) : text;
}

function scriptCommands(scripts: unknown, names: ReadonlySet<string>): string[] {
  const manager = Object.entries(LOCK_FILES).find(([name]) => names.has(name))?.[1] ?? 'npm';
  return Object.keys(isObject(scripts) ? scripts : {})
    .filter((name) => TASK.test(name))
    .map((name) => `${manager} run ${name}`);
}

function pythonCommands(read: Read, names: ReadonlySet<string>): string[] {
  const text = ['pyproject.toml', 'setup.cfg', 'requirements.txt', 'requirements-dev.txt'].map(read).join('\n');
  const runner = names.has('uv.lock') ? 'uv run ' : names.has('poetry.lock') ? 'poetry run ' : '';
  return Object.entries({ pytest: 'pytest', ruff: 'ruff check', mypy: 'mypy .' })
    .filter(([tool]) => text.includes(tool) || names.has(`${tool}.ini`))
    .map(([, command]) => runner + command);
}

function targets(text = ''): string[] {
  return [...new Set(text.match(/^[\w-]+(?=[ \t]*:(?!=))/gm))].filter((target) => TASK.test(target));
}

function layout(root: string, read: Read, hidden: (path: string) => boolean): string[] {
  const ignored = ignore({ allowRelativePaths: true })
    .add(NOT_SOURCE)
    .add(read('.gitignore') ?? '');
  const directories = (under: string): string[] =>
    readdirSync(join(root, under), { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => `${name}/`)
      .filter((name) => !ignored.ignores(under + name) && !hidden(under + name))
      .sort();
  return directories('')
    .slice(0, MAX_DIRECTORIES)
    .map((directory) => {
      const inner = directories(directory);
      const shown = [...inner.slice(0, MAX_INNER), ...(inner.length > MAX_INNER ? ['…'] : [])];
      return `\`${directory}\`${shown.length > 0 ? `: ${shown.join(', ')}` : ''}`;
    });
}
