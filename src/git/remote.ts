import { resolve } from 'node:path';
import { environment } from '../config/environment.ts';
import { PlankError } from '../errors.ts';
import { runGit, splitRecords, tryGit } from './run.ts';

/** The settings that say how to reach a remote. A CI checkout keeps its credentials in the project's own. */
const TRANSPORT_KEYS = '^(http|credential|url|protocol|ssh)\\.|^core\\.(sshcommand|askpass|gitproxy)$';

/** Fetched objects are checked, durable and loose, and nothing of the user's runs on the repository or tidies it. */
const FIXED = [
  'core.hooksPath\n/dev/null',
  'core.fsync\nobjects',
  'core.fsyncMethod\nbatch',
  'fetch.fsckObjects\ntrue',
  'fetch.unpackLimit\n2000000000',
  'fetch.writeCommitGraph\nfalse',
  'maintenance.auto\nfalse',
  'push.gpgSign\nfalse',
];

/** A repository elsewhere, reached as the user's git would reach it from the project, on behalf of a bare repository. */
export interface Remote {
  /** As the user named it, without a password. */
  name: string;
  address: string;
  /** Each ref's object, for the refs that match a pattern. */
  list(...patterns: string[]): Promise<Map<string, string>>;
  /** Brings the objects that these tips need. No ref names them yet. */
  fetch(tips: readonly string[]): Promise<void>;
  push(refspecs: readonly string[]): Promise<void>;
}

/** `given` is the name of one of the project's remotes, an address, or a path from `cwd`. */
export async function openRemote(
  where: { root: string; cwd: string; gitDir: string },
  given: string | undefined,
  purpose: 'fetch' | 'push',
): Promise<Remote> {
  const { root, cwd, gitDir } = where;
  const named = await tryGit(root, [
    'remote',
    'get-url',
    ...(purpose === 'push' ? ['--push'] : []),
    '--',
    given ?? 'origin',
  ]);
  if (named === undefined && given === undefined) {
    throw new PlankError('usage', 'The project has no remote named origin.', {
      next: 'Name a remote, an address or a path.',
    });
  }
  const found = named ?? given ?? '';
  const address = /^[^/]*:/.test(found) ? found : resolve(named ? root : cwd, found);
  const name = withoutPasswords(given ?? 'origin');
  const known = new Set(await transportSettings(root, [`--git-dir=${gitDir}`]));
  const settings = [...(await transportSettings(root, [])).filter((setting) => !known.has(setting)), ...FIXED];

  async function run(command: string[], rest: readonly string[]): Promise<string> {
    const args = [`--git-dir=${gitDir}`, ...command, '--', address, ...rest];
    const { code, stdout, stderr } = await runGit(root, args, { env: asEnvironment(settings) });
    if (code === 0) return stdout.toString();
    throw new PlankError(
      'failed',
      `git could not ${purpose === 'push' ? 'push to' : 'fetch from'} ${name}:\n${withoutPasswords(stderr.trim())}`,
    );
  }

  return {
    name,
    address,
    async list(...patterns) {
      const lines = (await run(['ls-remote', '--refs'], patterns)).match(/^[0-9a-f]{40}\t.+$/gm) ?? [];
      return new Map(lines.map((line) => [line.slice(41), line.slice(0, 40)]));
    },
    async fetch(tips) {
      if (tips.length > 0)
        await run(['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--recurse-submodules=no'], tips);
    },
    async push(refspecs) {
      await run(['push', '--quiet', '--no-follow-tags', '--recurse-submodules=no'], refspecs);
    },
  };
}

/** Each as its key, a line break and its value. */
async function transportSettings(dir: string, options: string[]): Promise<string[]> {
  return splitRecords((await runGit(dir, [...options, 'config', '-z', '--get-regexp', TRANSPORT_KEYS])).stdout);
}

/** Settings go through the environment, since a command line would show a token to every user of the machine. */
function asEnvironment(settings: readonly string[]): NodeJS.ProcessEnv {
  const first = Number(environment().GIT_CONFIG_COUNT) || 0;
  const env: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(first + settings.length) };
  for (const [index, setting] of settings.entries()) {
    const [key, ...lines] = setting.split('\n');
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = lines.length > 0 ? lines.join('\n') : 'true';
  }
  return env;
}

function withoutPasswords(text: string): string {
  return text.replace(/(?<=https?:\/\/)[^/@\s]+@/g, '');
}
