import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { loadOutsideAgents, ownPaths } from '../../config/outside-agents.ts';
import { plankHome, stateHome } from '../../config/paths.ts';
import type { SandboxConfig } from '../../config/sandbox.ts';
import { ifReadable, lstat } from '../files.ts';

/** Where programs keep keys, passwords and what was typed, under the home directory. */
const PRIVATE = `
  .ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .netrc .pgpass .my.cnf .pypirc .vault-token
  .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .config/gcloud .config/op
  .config/rclone .config/sops .config/doctl .config/github-copilot .config/containers/auth.json .terraform.d
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml .local/share/uv/credentials
  .cache/huggingface/token .cache/huggingface/stored_tokens .huggingface .claude .claude.json .codex .gemini .pi
  .aider.conf.yml .env .Xauthority .bash_history .zsh_history .local/share/fish/fish_history .local/share/keyrings
  .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware Library/Keychains Library/Cookies`
  .trim()
  .split(/\s+/);

/** What a command may reach outside the project. All paths are real ones. */
export interface Reach {
  network: boolean;
  writable: readonly string[];
  /** Neither readable nor writable. */
  private: readonly string[];
  /** Exceptions to that, for reading. */
  readable: readonly string[];
}

export function reachFor(
  root: string,
  { network, writablePaths }: Pick<SandboxConfig, 'network' | 'writablePaths'>,
  { hidden = [], readable = [], own = [] }: Partial<Record<'hidden' | 'readable' | 'own', readonly string[]>> = {},
): Reach {
  const planks = realPaths([plankHome(), stateHome(), join(userHome(), '.plank')]);
  const isProtected = (path: string): boolean => [root, ...planks].some((dir) => contains(dir, path));
  const writable = realPaths(writablePaths).filter((path) => !isProtected(path));
  const secrets = realPaths(keyStores()).filter((path) => !writable.includes(path) && !own.includes(path));
  return {
    network,
    writable,
    readable: realPaths(readable).filter((path) => !contains(root, path)),
    private: [...new Set([...planks, ...secrets, ...realPaths(hidden)])].filter((path) => path !== root),
  };
}

/** Where keys would be, whether or not they are there yet. */
export function keyStores(): string[] {
  return [...PRIVATE.map((path) => join(userHome(), path)), ...[...loadOutsideAgents().values()].flatMap(ownPaths)];
}

/** The sockets that the host's programs have bound where `isShown`. A read-only mount does not stop a connection. */
export function hostSockets(isShown: (path: string) => boolean): string[] {
  const table = ifReadable(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path));
  return realPaths([...paths])
    .filter((path) => isShown(path) && lstat(path)?.isSocket())
    .sort();
}

export function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.filter(existsSync).flatMap((path) => ifReadable(() => realpathSync.native(path)) ?? []))];
}

/** For absolute paths in normal form. */
export function contains(directory: string, path: string): boolean {
  return path === directory || path.startsWith(directory === '/' ? '/' : `${directory}/`);
}
