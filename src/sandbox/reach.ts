import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { plankHome, stateHome } from '../config/paths.ts';
import { type SandboxConfig, userHome } from '../config/sandbox.ts';
import { withinProject } from '../vfs/paths.ts';
import { ifReadable, lstat } from './files.ts';

/** Where programs keep keys, passwords and what was typed, under the home directory. */
const PRIVATE = `
  .ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .netrc .pgpass .my.cnf .npmrc .pypirc .vault-token
  .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .config/gcloud .config/op
  .config/rclone .config/sops .config/doctl .config/github-copilot .config/containers/auth.json .terraform.d
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
  .cache/huggingface/token .cache/huggingface/stored_tokens .huggingface .claude .claude.json .codex .gemini .pi
  .aider.conf.yml .env .Xauthority .bash_history .zsh_history .local/share/fish/fish_history .local/share/keyrings
  .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware Library/Keychains Library/Cookies`
  .trim()
  .split(/\s+/);

const SECRET_NAME =
  /(KEY|_PAT|_PWD|_PASS|_AUTH)$|(^|_)(API_?KEYS?|\w*TOKEN|SECRETS?|\w*PASSW(OR)?D|PASSPHRASE|CREDENTIALS?)(_|$)/i;
const HOST_SERVICE =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_\w+|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|TMUX\w*)$/;
const PASSWORD_IN_ADDRESS = /:\/\/[^/\s@]*:[^/\s@]+@/;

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
  { hidden = [], readable = [] }: { hidden?: readonly string[]; readable?: readonly string[] } = {},
): Reach {
  const planks = realPaths([plankHome(), stateHome(), join(userHome(), '.plank')]);
  const isProtected = (path: string): boolean => [root, ...planks].some((dir) => contains(dir, path));
  const writable = realPaths(writablePaths).filter((path) => !isProtected(path));
  const secrets = realPaths(PRIVATE.map((path) => join(userHome(), path))).filter((path) => !writable.includes(path));
  return {
    network,
    writable,
    readable: realPaths(readable).filter((path) => !contains(root, path)),
    private: [...new Set([...planks, ...secrets, ...realPaths(hidden)])].filter((path) => path !== root),
  };
}

/** The user's environment, without keys and without the addresses of the host's services. */
export function environmentWithoutKeys(network: boolean): NodeJS.ProcessEnv {
  const isKept = ([name, value = '']: [string, string | undefined]): boolean => {
    if (network && /_proxy$/i.test(name)) return true;
    return !SECRET_NAME.test(name) && !HOST_SERVICE.test(name) && !PASSWORD_IN_ADDRESS.test(value);
  };
  return Object.fromEntries(Object.entries(process.env).filter(isKept));
}

/** The sockets that the host's programs have bound. A read-only mount does not stop a connection to one. */
export function hostSockets(): string[] {
  const table = ifReadable(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path));
  return realPaths([...paths]).filter((path) => lstat(path)?.isSocket());
}

export function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => ifReadable(() => realpathSync.native(path)) ?? []))];
}

export function contains(directory: string, path: string): boolean {
  return withinProject(directory, path) !== undefined;
}
