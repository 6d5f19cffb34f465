import { basename, dirname, join } from 'node:path';
import ignore from 'ignore';
import { mainProject, WORKTREES } from '../config/paths.ts';
import { deniedReads } from '../config/permissions/paths.ts';
import { readGuard } from '../config/user-file.ts';
import { runGitSync, splitRecords } from '../git/run.ts';
import { lstatIfAny } from './disk.ts';
import { ancestors } from './paths.ts';

const SECRETS = ['.env', '.env.*', '!.env/', '!.env.example', '!.env.sample', '!.env.template'];

/** The files that usually hold credentials. Many are ordinary files too, so these are hidden only if git ignores them. */
export const CREDENTIALS =
  `.envrc* .flaskenv *.env .dev.vars* .npmrc .yarnrc.yml .pypirc .netrc .pgpass .htpasswd .git-credentials
  .sentryclirc .vault_pass* .secret* secrets.json secrets.y*ml secrets.toml *.secret *.secrets credentials credentials.json
  credentials.toml credentials.y*ml auth.json client_secret*.json service-account*.json serviceAccount*.json
  *-adminsdk-*.json local.settings.json key.properties keystore.properties kubeconfig *.kubeconfig *.tfstate *.tfstate.*
  *.tfvars *.tfvars.json *.key *.pem *.p12 *.pfx *.p8 *.jks *.keystore id_rsa id_ecdsa id_ed25519`.split(/\s+/);
/** Examples, public certificates and Android's debug key are no secrets, and builds need them. */
const PUBLIC =
  /[._-](example|sample|template|dist)(\.|$)|(cert|chain|bundle|roots|public|pub|\bca)s?\.(pem|key)$|^debug\./i;
/** One expression is far faster than a rule for each name, and every file of a project is tested. */
const CREDENTIAL_NAME = new RegExp(
  `^(${CREDENTIALS.map((glob) => glob.replaceAll('.', '\\.').replaceAll('*', '.*')).join('|')})$`,
);

function isCredentialFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return CREDENTIAL_NAME.test(name) && !PUBLIC.test(name);
}

/** Whether a file with this name usually holds credentials. */
export function isNamedLikeSecret(name: string): boolean {
  return isCredentialFile(name) || (/^\.env(\.|$)/.test(name) && !PUBLIC.test(name));
}

/**
 * The lines, in gitignore's syntax, that hide files from the model. They come from disk, never from pending changes. A
 * worktree's are followed by those of its project, and worktrees are hidden from that project: they hold copies.
 */
export function hiddenPatterns(root: string, denied = deniedReads(root).patterns): string[] {
  const linesIn = (dir: string): string[] => readGuard(join(dir, '.plankignore'))?.split('\n') ?? [];
  return [...SECRETS, ...[...new Set([root, mainProject(root)])].flatMap(linesIn), ...denied, `/${WORKTREES}/`];
}

export function matchesPatterns(patterns: readonly string[]): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => path !== '' && rules.ignores(path);
}

/** Tells whether the user's own rules among `patterns` hide a path. Only those hide a file that git tracks. */
export function namedByUser(patterns: readonly string[]): (path: string) => boolean {
  return matchesPatterns(patterns.slice(SECRETS.length));
}

/** Tells, by its name alone, whether `hiddenRules` could hide a path. */
export function mayBeHidden(patterns: readonly string[]): (path: string) => boolean {
  const matches = matchesPatterns(patterns);
  return (path) => matches(path) || isCredentialFile(path);
}

/**
 * Tells whether a project path is hidden from the model. A directory's path ends with `/`. What git tracks is no
 * secret, unless `.plankignore` or a `Read` rule of Claude Code's settings names it.
 */
export function hiddenRules(root: string): (path: string) => boolean {
  const patterns = hiddenPatterns(root, []);
  const { isDenied } = deniedReads(root);
  const [matches, isNamed] = [matchesPatterns(patterns), namedByUser(patterns)];
  const isIgnoredCredential = ignoredCredentials(root, patterns);
  let tracked: Set<string> | undefined;
  return (path) => {
    if (isDenied(path)) return true;
    if (!matches(path)) return isCredentialFile(path) && isIgnoredCredential(path);
    if (isNamed(path)) return true;
    tracked ??= trackedSecrets(root);
    return !tracked.has(path);
  };
}

/** A file that a command makes is no secret of the user's, so only one that is in the project counts. */
function ignoredCredentials(root: string, patterns: readonly string[]): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(patterns.slice(SECRETS.length));
  const isFile = (path: string): boolean => lstatIfAny(join(root, path))?.isDirectory() === false;
  const answers = new Map<string, boolean>();
  let tracked: Set<string> | undefined;
  return (path) => {
    if (!isFile(path) || rules.test(path).unignored) return false;
    // Git exits with 1 for "not ignored". Any other failure, such as there being no repository, leaves the file hidden.
    // It runs in the file's directory, which may be a submodule's.
    const isIgnored = (): boolean =>
      runGitSync(dirname(join(root, path)), ['check-ignore', '-q', '--', `./${basename(path)}`]).status !== 1;
    // Most projects have one such file at most. Where there are many, they are mostly tracked fixtures.
    if (answers.size > 0 && !answers.has(path)) tracked ??= new Set(trackedFiles(root, []));
    const answer = answers.get(path) ?? (!tracked?.has(path) && isIgnored());
    answers.set(path, answer);
    return answer;
  };
}

/** The tracked files that are named like `.env`, and the directories above them. */
function trackedSecrets(root: string): Set<string> {
  const files = trackedFiles(root, ['.env*', '*/.env*']);
  return new Set(files.flatMap((path) => [path, ...ancestors(path).map((directory) => `${directory}/`)]));
}

function trackedFiles(root: string, pathspecs: readonly string[]): string[] {
  const { status, stdout } = runGitSync(root, ['ls-files', '-z', '--recurse-submodules', '--', ...pathspecs]);
  return status === 0 ? splitRecords(stdout) : [];
}
