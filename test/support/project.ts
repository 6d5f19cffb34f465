import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(REPOSITORY, 'bin/run.js');

const made = [];
afterAll(() => {
  for (const dir of made.splice(0)) fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
});

/** A directory that is removed when the test file ends. */
export function temporaryDir() {
  made.push(fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'plank-test-'))));
  return made.at(-1);
}

/** A real project with its own home, and the built command to run in it with a clean environment. */
export function createProject(files = {}, { git = true, env: extra = {} } = {}) {
  const base = temporaryDir();
  const root = join(base, 'project');
  const home = join(base, 'home');
  for (const dir of [root, home]) fs.mkdirSync(dir);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    PLANK_SESSION: '',
    ...extra,
  };

  const project = {
    root,
    home,
    /** The environment of every command. Tests may add to it. */
    env,
    path: (path) => join(root, path),
    read: (path, encoding = 'utf8') => fs.readFileSync(join(root, path), encoding),
    exists: (path) => fs.existsSync(join(root, path)),
    write(path, content, mode) {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true });
      fs.writeFileSync(join(root, path), content);
      if (mode) fs.chmodSync(join(root, path), mode);
    },
    git: (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }),

    /** Starts plank. Standard input is `input`, closed when there is none, or left open with `input: null`. */
    start(args, { input, cwd = root, env: more } = {}) {
      const stdio = [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'];
      const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...env, ...more }, stdio });
      const output = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr']) {
        child[name].setEncoding('utf8').on('data', (text) => {
          output[name] += text;
        });
      }
      if (input != null) child.stdin.on('error', () => {}).end(input);
      const done = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
      return { child, output, done };
    },
    /** Runs plank, and gives `{code, stdout, stderr}`. */
    run: (args, options) => project.start(args, options).done,
    /** Runs plank, which must succeed, and gives its standard output. */
    async plank(...args) {
      const { code, stdout, stderr } = await project.run(args);
      if (code !== 0) throw new Error(`plank ${args.join(' ')} exited with ${code}:\n${stderr}`);
      return stdout;
    },
    json: async (...args) => JSON.parse(await project.plank(...args, '--json')),
  };

  for (const [path, content] of Object.entries(files)) project.write(path, content);
  if (git) {
    fs.writeFileSync(join(home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
    project.git('init', '-q', '-b', 'main');
    project.git('add', '-A');
    project.git('commit', '-q', '--allow-empty', '-m', 'Start');
  }
  return project;
}

/** Waits until `condition` gives something true, and gives that. */
export async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; ) {
    const result = await condition();
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Gave up waiting for ${what}`);
}
