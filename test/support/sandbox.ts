import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { word } from '../../src/errors.ts';
import { runCommand, Shell } from '../../src/sandbox/shell.ts';
import { FILE, listChanges } from '../../src/vfs/changeset.ts';
import { Workspace } from '../../src/vfs/workspace.ts';
import { memoryBlobs } from './blobs.ts';
import { createProject, temporaryDir, until } from './project.ts';

/** A sandbox's commands replace this process's environment. */
const { PATH } = process.env;

function whyNot(backend) {
  const cwd = temporaryDir();
  for (const name of ['l', 'u', 'w']) fs.mkdirSync(join(cwd, name));
  const bwrap = 'bwrap --unshare-all --unshare-user --ro-bind / / --proc /proc';
  const byItself = `${bwrap} --overlay-src l --overlay u w "$PWD/l" true`;
  const byMount = `unshare -Urm sh -c 'mount -t overlay -o userxattr,lowerdir=l,upperdir=u,workdir=w x l && ${bwrap} true'`;
  const trial = backend === 'overlay' ? `${byItself} || ${byMount}` : `${bwrap} true`;
  if (!hasProgram('bwrap')) return 'bubblewrap is not installed';
  const { status, stderr } = spawnSync('sh', ['-c', trial], { cwd, encoding: 'utf8' });
  spawnSync('chmod', ['-R', 'u+rwx', cwd]);
  return status === 0 ? undefined : stderr.trim();
}

/** `describe`, or `describe.skip` with the reason printed. */
export function describeUnless(reason, name, body) {
  if (reason) process.stderr.write(`Skipped "${name}": ${reason}\n`);
  (reason ? describe.skip : describe)(name, body);
}

/** Runs one suite against each back end that this machine has. */
export function describeBackends(name, body, backends = ['overlay', 'mirror']) {
  for (const backend of backends) describeUnless(whyNot(backend), `${name} (${backend})`, () => body(backend));
}

/** Runs a suite that needs commands to be confined, by either back end. */
export function describeConfined(name, body) {
  describeUnless(whyNot('mirror'), name, body);
}

export const hasProgram = (name) => spawnSync('sh', ['-c', `command -v ${name}`]).status === 0;

/** A project and a workspace on it, with commands run in this process. */
export function createSandbox(backend, files = {}, options = {}) {
  const project = createProject(files, { git: false, env: { PATH }, ...options });
  const { home, root } = project;
  const scratchDir = join(home, 'scratch');
  const places = { PLANK_HOME: join(home, '.plank'), XDG_STATE_HOME: join(home, 'state'), XDG_CONFIG_HOME: home };
  const sandbox = {
    project,
    scratchDir,
    workspace: new Workspace(root, memoryBlobs()),
    /** Gives this process the project's environment. */
    enter() {
      process.env = { ...project.env, ...places, PLANK_SANDBOX: backend };
    },
    run(command, more = {}) {
      sandbox.enter();
      return runCommand(sandbox.workspace, command, { scratchDir, keep: true, ...more }).then(worded);
    },
    /** Runs a command, which must succeed, and gives its output. */
    sh: async (command, more) => outputOf(command, await sandbox.run(command, more)),
    /** Gives `use` one shell for all its commands, as a turn has. */
    async withShell(use, more = {}) {
      sandbox.enter();
      const shell = new Shell(sandbox.workspace.root, { scratchDir, keep: true, ...more });
      const run = (command, options) =>
        shell.run(sandbox.workspace, command, { mergeOutput: true, ...options }).then(worded);
      const sh = async (command, options) => outputOf(command, await run(command, options));
      try {
        return await use({ shell, run, sh });
      } finally {
        await shell.close(sandbox.workspace);
      }
    },
    write: (path, text) => sandbox.workspace.write(path, text && { bytes: Buffer.from(text), mode: FILE }),
    read: async (path) => (await sandbox.workspace.read(path))?.bytes.toString(),
    changes: () => listChanges(sandbox.workspace.changes).map(({ path, change }) => `${change} ${path}`),
    reject() {
      sandbox.workspace = new Workspace(root, sandbox.workspace.blobs);
    },
  };
  return sandbox;
}

/** A result with its notes as the model reads them. */
const worded = (result) => ({ ...result, notes: result.notes.map((note) => word(note)) });

function outputOf(command, { exitCode, output }) {
  if (exitCode !== 0) throw new Error(`${command} exited with ${exitCode}:\n${output}`);
  return output;
}

export function writeHome({ home }, path, content) {
  fs.mkdirSync(dirname(join(home, path)), { recursive: true });
  const isBytes = typeof content === 'string' || Buffer.isBuffer(content);
  fs.writeFileSync(join(home, path), isBytes ? content : JSON.stringify(content));
}

/** The home's files and their times, less Plank's own. */
export function homeOf({ home }) {
  return treeOf(home, { times: true, less: ['.plank', '.local', 'state', 'scratch'] });
}

/** Whether any process has this command line. */
export const isRunning = (line) => spawnSync('pgrep', ['-xf', line]).status === 0;

/** A line for the shell that waits until a condition holds. */
export const waitUntil = (condition) => `until ${condition}; do sleep 0.02; done`;

/** Every file and link under `root`, as git would hold it; with `times`, directories and change times too. */
export function treeOf(root, { times = false, less = [] } = {}, under = '') {
  const tree = {};
  for (const name of fs.readdirSync(join(root, under))) {
    const path = join(under, name);
    if (less.includes(path)) continue;
    const at = join(root, path);
    const stat = fs.lstatSync(at);
    if (stat.isDirectory()) Object.assign(tree, treeOf(root, { times, less }, path));
    else if (stat.isSymbolicLink()) tree[path] = `-> ${fs.readlinkSync(at)}`;
    else tree[path] = `${stat.mode & 0o100 ? 'x' : '-'} ${fs.readFileSync(at, 'latin1')}`;
    if (times) tree[path] = [tree[path], stat.mtimeMs, stat.ctimeMs];
  }
  return tree;
}

/** Waits until a sandbox's files have been laid out under a directory of Plank's state. */
export const laidOut = (state) =>
  until(() => spawnSync('find', [state, '-path', '*/runs/*/work[0-9]*'], { encoding: 'utf8' }).stdout !== '');
