import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { environment } from '../config/environment.ts';
import { errorCode, PlankError } from '../errors.ts';

/** Variables that point git at another repository, or change what its paths mean. Hooks and aliases set them. */
const REDIRECTS =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|NAMESPACE|PREFIX|QUARANTINE_PATH|\w+_PATHSPECS)$/;

export interface GitOptions {
  input?: string | Buffer;
  /** Added to the user's environment. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  /** Called before git is given its input. If it throws, git is ended. */
  started?(pid: number): void;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** The user's environment, in which git finds its repository from its working directory alone. */
export function gitEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(environment()).filter(([name]) => !REDIRECTS.test(name))), ...extra };
}

/** Runs the user's own git in `dir`, and gives its result whatever it exits with. Rejects only if it cannot start. */
export function runGit(dir: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawn('git', args, { cwd: dir, env: gitEnvironment(options.env), signal: options.signal });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    // Git may exit without reading its input; its exit code then says why.
    child.stdin.on('error', () => {});
    try {
      if (child.pid) options.started?.(child.pid);
      child.stdin.end(options.input);
    } catch (error) {
      child.on('close', () => reject(error)).kill();
    }
    child.on('error', (error) => reject(errorCode(error) === 'ENOENT' ? cannotStart(dir, error) : error));
    child.on('close', (code) =>
      resolve({ code: code ?? 128, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}

/** For a caller that cannot wait. It starts no file monitor, and its `status` is `null` if git could not be run. */
export function runGitSync(
  dir: string,
  args: readonly string[],
  { input, env }: Pick<GitOptions, 'input' | 'env'> = {},
): { status: number | null; stdout: string } {
  const options = { cwd: dir, env: gitEnvironment(env), input, maxBuffer: Number.POSITIVE_INFINITY };
  const { status, stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], options);
  return { status, stdout: stdout?.toString() ?? '' };
}

/** Runs git, which must succeed, and gives its standard output. A failure is reported in git's own words. */
export async function gitBytes(dir: string, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await runGit(dir, args, options);
  if (code === 0) return stdout;
  const command = args.find((arg, index) => !arg.startsWith('-') && !['-c', '-C'].includes(args[index - 1] ?? ''));
  throw new PlankError('failed', `git ${command} failed: ${stderr.trim() || `it exited with ${code}.`}`);
}

/** Like `gitBytes`, as text without its last line break. */
export async function git(dir: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().replace(/\n$/, '');
}

/** Like `git`, for a question that may have no answer. Any failure gives `undefined`. */
export function tryGit(dir: string, args: readonly string[], options?: GitOptions): Promise<string | undefined> {
  return git(dir, args, options).catch(() => undefined);
}

/** The id of the commit that a branch, a tag or any other name stands for. */
export function commitNamed(dir: string, name: string): Promise<string | undefined> {
  return tryGit(dir, ['rev-parse', '-q', '--verify', '--end-of-options', `${name}^{commit}`]);
}

/** Whether the history of these revisions holds some bytes. `hashing` tells `git hash-object` how they would be stored. */
export async function historyHolds(dir: string, bytes: Buffer, hashing: string, revisions: string[]): Promise<boolean> {
  const oid = await tryGit(dir, ['hash-object', '--stdin', hashing], { input: bytes });
  // Searching the history is slow, and needless for a blob that the repository lacks.
  if (oid === undefined || (await runGit(dir, ['cat-file', '-e', oid])).code !== 0) return false;
  return Boolean(await tryGit(dir, ['log', ...revisions, '-1', '--format=%H', `--find-object=${oid}`, '--']));
}

/** The records of output that was asked for with `-z`. */
export function splitRecords(output: string | Buffer = ''): string[] {
  return output.toString().split('\0').slice(0, -1);
}

function cannotStart(dir: string, cause: Error): PlankError {
  if (!existsSync(dir)) return new PlankError('failed', `${dir} does not exist.`, { cause });
  return new PlankError('failed', 'This needs git, which is not on the PATH.', { next: 'Install git.', cause });
}
