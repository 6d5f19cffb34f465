// The package managers whose install command Plank can infer.
import { basename } from 'node:path';
import { parseJsonc } from '../../../config/jsonc.ts';
import { quote } from '../../../sandbox/process/command-line.ts';

/** A directory with a manifest, as an installer needs to know it. Paths are relative to that directory. */
export interface Package {
  has(path: string): boolean;
  /** The manifest that changed. */
  manifest: string;
  /** The nearest virtual environment: one that the project has, or one that only the turn has made. */
  venv?: { path: string; exists: boolean };
}

export interface Installer {
  /** The files that say what it installs. */
  files: RegExp;
  /** Marks the directory in which it runs, which is the changed file's own or the nearest above. */
  lockfile?: string;
  command(where: Package): string;
  /** A command that installs with it, and does nothing else. */
  pattern?: RegExp;
}

const NODE_FILES =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|patches\/[^/]+\.patch)$/;
const PYTHON_FILES = /(^|\/)(pyproject\.toml|uv\.lock|poetry\.lock|setup\.(py|cfg))$/;
const REQUIREMENTS = /(^|\/)([\w.-]*requirements[\w.-]*|requirements\/[\w.-]+)\.txt$/;

const NPM = { files: NODE_FILES, pattern: /^npm (ci|install|i)$/ };
const NPM_INSTALL = 'npm install --prefer-offline --no-audit --no-fund';

/** For a changed file, the first row whose lockfile is found wins, and then the first that needs none. */
export const INSTALLERS: readonly Installer[] = [
  {
    files: NODE_FILES,
    lockfile: 'pnpm-lock.yaml',
    command: () => 'pnpm install --prefer-offline --no-frozen-lockfile --config.confirm-modules-purge=false',
    pattern: /^pnpm (install|i)$/,
  },
  { files: NODE_FILES, lockfile: 'yarn.lock', command: () => 'yarn install', pattern: /^yarn( install)?$/ },
  { ...NPM, lockfile: 'package-lock.json', command: () => NPM_INSTALL },
  { ...NPM, lockfile: 'npm-shrinkwrap.json', command: () => NPM_INSTALL },
  { ...NPM, command: () => `${NPM_INSTALL} --no-package-lock` },
  // Without --inexact, uv would remove the extras that the user has installed.
  { files: PYTHON_FILES, lockfile: 'uv.lock', command: () => 'uv sync --inexact', pattern: /^uv sync$/ },
  { files: PYTHON_FILES, lockfile: 'poetry.lock', command: () => 'poetry install', pattern: /^poetry install$/ },
  {
    files: REQUIREMENTS,
    command: (where) => pip(where, `-r ${quote(where.manifest)}`),
    pattern: /^(\S*python3? -m venv \S+|(\S*python3? -m |uv )?\S*pip3? install( \S+\.txt)+)$/,
  },
  { files: PYTHON_FILES, command: (where) => pip(where, '-e .') },
];

function pip({ venv, has }: Package, what: string): string {
  if (!venv) return `python3 -m pip install ${what}`;
  const [dir, python] = [quote(venv.path), quote(`${venv.path}/bin/python`)];
  if (!venv.exists) return `python3 -m venv ${dir} && ${python} -m pip install ${what}`;
  // uv makes environments that have no pip.
  return has(`${venv.path}/bin/pip`) ? `${python} -m pip install ${what}` : `uv pip install --python ${python} ${what}`;
}

export const VENVS = ['.venv', 'venv', 'env'];

/** For each directory that installers fill, the manifests beside it that say what with. */
export function manifestsFor(directory: string): string[] {
  if (directory === 'node_modules') return ['package.json'];
  return VENVS.includes(directory) ? ['uv.lock', 'poetry.lock', 'requirements.txt', 'pyproject.toml', 'setup.py'] : [];
}

export const isManifest = (path: string): boolean => INSTALLERS.some(({ files }) => files.test(path));

/** A manifest that is a test's data or a template is not the project's to install. */
export const isFixture = (path: string): boolean => /(^|\/)(fixtures?|__fixtures__|testdata|templates?)\//.test(path);

/** Whether a command only installs what the root's manifests name. */
export function onlyInstalls(command: string): boolean {
  const isRootManifest = (path: string): boolean =>
    isManifest(path) && !path.replace(/^requirements\//, '').includes('/');
  if (!(command.match(/\S+\.txt/g) ?? []).every(isRootManifest)) return false;
  if (/--(prefix|dir|cwd|project|no-editable)/.test(command)) return false;
  const withoutFlags = (step: string): string => step.trim().replace(/\s+-(?!m\b)[\w=.-]+/g, '');
  return command.split('&&').every((step) => INSTALLERS.some(({ pattern }) => pattern?.test(withoutFlags(step))));
}

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const NODE_DEPENDENCIES = /dependencies|^(overrides|resolutions|workspaces|pnpm|packageManager)$/i;
const PYTHON_DEPENDENCIES = /^\[+(project|build-system|dependency-groups|options|tool\.(uv|poetry))\b/;

/** The scripts that a `package.json` runs when it is installed. They may read any of the project's files. */
function installScripts(text: string): unknown[] {
  const scripts = Object(parseJsonc(text).value?.scripts);
  return INSTALL_SCRIPTS.flatMap((name) => scripts[name] ?? []);
}

/** Whether installing from a manifest may read other files: by a script, a build, a local package or an included list. */
export async function readsOtherFiles(path: string, read: () => Promise<string>): Promise<boolean> {
  const name = basename(path);
  if (name === 'setup.py') return true;
  if (name.endsWith('.txt')) return /^\s*(-[rc]|--(requirement|constraint)|\.|[\w.-]+\/)|file:/m.test(await read());
  if (name === 'pyproject.toml') return /[{,]\s*path\s*=|file:|\.build\b.*\bhooks\b|^build\s*=/m.test(await read());
  const text = name === 'package.json' ? await read() : '';
  return installScripts(text).length > 0 || /"file:|\.tgz"|"injected"/.test(text);
}

/** The part of a manifest that decides what is installed, so that a new script or a linter's setting installs nothing. */
export function installPart(path: string, text: string): string {
  if (basename(path) === 'package.json') {
    const { value, problem } = parseJsonc(text);
    const fields = Object.entries(value ?? {}).filter(([name]) => NODE_DEPENDENCIES.test(name));
    return problem ? text : [...fields, ...installScripts(text)].map((part) => JSON.stringify(part)).join();
  }
  const lines = text.replace(/^\s*(#|(version|description)\s*=).*$/gm, '').split(/\s*\n\s*/);
  const meaningful = lines.filter(Boolean).join('\n');
  if (!/(pyproject\.toml|setup\.cfg)$/.test(path)) return /\.txt$/.test(path) ? meaningful : text;
  return meaningful
    .split(/\n(?=\[+[\w."-]+\]+$)/m)
    .filter((section) => PYTHON_DEPENDENCIES.test(section))
    .join('\n');
}
