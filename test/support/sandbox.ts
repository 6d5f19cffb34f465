import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../../src/sandbox/run.ts';
import { FILE, listChanges } from '../../src/vfs/changeset.ts';
import { Workspace } from '../../src/vfs/workspace.ts';
import { memoryBlobs } from './blobs.ts';
import { createProject, temporaryDir } from './project.ts';

function whyNot(backend) {
  const dirs = ['lower', 'upper', 'work'].map((name) => join(temporaryDir(), name));
  for (const dir of dirs) fs.mkdirSync(dir);
  const overlay = backend === 'overlay' ? ['--overlay-src', dirs[0], '--overlay', dirs[1], dirs[2], dirs[0]] : [];
  const args = ['--unshare-all', '--unshare-user', '--ro-bind', '/', '/', '--proc', '/proc', ...overlay, 'true'];
  const { error, status, stderr } = spawnSync('bwrap', args, { encoding: 'utf8' });
  if (error) return 'bubblewrap is not installed';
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
  const project = createProject(files, { git: false, ...options });
  const { home, root } = project;
  const scratchDir = join(home, 'scratch');
  const places = { PLANK_HOME: join(home, '.plank'), XDG_STATE_HOME: join(home, 'state'), XDG_CONFIG_HOME: home };
  const sandbox = {
    project,
    scratchDir,
    workspace: new Workspace(root, memoryBlobs()),
    run(command, more = {}) {
      process.env = { ...project.env, ...places, PLANK_SANDBOX: backend };
      return runCommand(sandbox.workspace, command, { scratchDir, keep: true, ...more });
    },
    /** Runs a command, which must succeed, and gives its output. */
    async sh(command, more) {
      const { exitCode, output } = await sandbox.run(command, more);
      if (exitCode !== 0) throw new Error(`${command} exited with ${exitCode}:\n${output}`);
      return output;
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

/** Every file and link under `root`, as git would hold it; with `times`, directories and change times too. */
export function treeOf(root, { times = false } = {}, under = '') {
  const tree = {};
  for (const name of fs.readdirSync(join(root, under))) {
    const path = join(under, name);
    const at = join(root, path);
    const stat = fs.lstatSync(at);
    if (stat.isDirectory()) Object.assign(tree, treeOf(root, { times }, path));
    else if (stat.isSymbolicLink()) tree[path] = `-> ${fs.readlinkSync(at)}`;
    else tree[path] = `${stat.mode & 0o100 ? 'x' : '-'} ${fs.readFileSync(at, 'latin1')}`;
    if (times) tree[path] = [tree[path], stat.mtimeMs, stat.ctimeMs];
  }
  return tree;
}
