import { execFile, execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { shellProject } from '../../support/checks.ts';
import { startHost } from '../../support/host.ts';
import { BIN, createProject, temporaryDir } from '../../support/project.ts';
import { describeConfined, describeUnless } from '../../support/sandbox.ts';

const FILES = { '.gitignore': 'deps/\n' };
const install = (name) => `mkdir -p deps ~/.site; touch deps/${name} ~/.site/${name} ${name}`;
const LOOK = 'echo $(ls deps 2>/dev/null) / $(ls ~/.site 2>/dev/null)';
const stateOf = ({ home }) => join(home, '.local/state/plank');
const kept = (project, name) =>
  execFileSync('find', [stateOf(project), '-path', '*/layers/*', '-name', name], { encoding: 'utf8' }) !== '';

describeConfined("a turn's installs", () => {
  test('move with undo, redo, fork and reject, and no other plan has them', async () => {
    const { project, tell } = await shellProject(FILES);
    const seen = async () => (await project.plank('exec', '--', 'echo $(ls deps 2>/dev/null)')).trim();
    await tell(install('a'));
    await tell(install('b'));
    await project.plank('undo');
    expect(await seen()).toBe('a');
    await project.plank('redo');
    expect(await seen()).toBe('a b');
    await project.plank('fork', '2');
    expect((await tell(LOOK)).output).toBe('a / a');
    await project.plank('reject', '--all');
    expect((await tell(LOOK)).output).toBe('/');
    await project.plank('checkout', 'main');
    expect((await tell(LOOK)).output).toBe('a b / a b');
    expect((await tell(LOOK, '--new')).output).toBe('/');
  });

  test('are freed once their work is applied or deleted', async () => {
    const { project, tell } = await shellProject(FILES);
    await tell(install('applied'));
    expect(kept(project, 'applied')).toBe(true);
    expect((await project.run(['apply'])).stderr).toContain('Ignored output is never applied: deps.');
    expect(kept(project, 'applied')).toBe(false);
    await tell(install('main'));
    await project.plank('clone', 'side');
    await tell(install('side'));
    await project.plank('checkout', 'main');
    await project.plank('delete-branch', 'side', '--yes');
    expect({ main: kept(project, 'main'), side: kept(project, 'side') }).toEqual({ main: true, side: false });
    await project.plank('delete-plan', '--yes');
    expect(kept(project, 'main')).toBe(false);
  });

  test("are freed by any project's command once they are old, or their project is deleted", async () => {
    const { project, tell } = await shellProject(FILES);
    await tell(install('old'));
    execFileSync('find', [stateOf(project), '-name', 'scratch.json', '-exec', 'touch', '-d', '15 days ago', '{}', '+']);
    const [deleted, current] = [0, 1].map(() => createProject(FILES, { env: { HOME: project.home }, git: false }));
    await deleted.plank('exec', '--', install('deleted'));
    fs.rmSync(deleted.root, { recursive: true });
    fs.utimesSync(join(stateOf(project), 'layers-freed'), 0, 0);
    await current.plank('exec', '--', install('current'));
    expect(['old', 'deleted', 'current'].filter((name) => kept(project, name))).toEqual(['current']);
  });

  test('undo names the hosts that the turn reached', async () => {
    const { project, tell } = await shellProject(FILES);
    const host = await startHost();
    await tell(host.command, '--allow-host', host.name);
    await tell('touch a', '--allow-host', host.name);
    expect((await project.run(['undo'])).stderr).not.toContain('reached');
    expect((await project.run(['undo'])).stderr).toContain(
      `reached ${host.name}. Whatever they changed there is not undone.`,
    );
  });

  const cannotMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', temporaryDir()]).status !== 0;
  describeUnless(cannotMount && 'no small disk can be mounted', 'on a full disk', () => {
    test.each(['gc', 'exec --clean'])('are freed by %s, and status and doctor still work', async (command) => {
      const { project } = await shellProject(FILES);
      const disk = temporaryDir();
      const script = `mount -t tmpfs -o size=12m none "$XDG_STATE_HOME"; set -e
        plank() { "${process.execPath}" "${BIN}" "$@"; }
        plank tell '$ mkdir deps; head -c 6000000 /dev/zero > deps/big; touch a'
        cat /dev/zero > "$XDG_STATE_HOME/filler" || true
        plank status; plank doctor || true
        plank ${command}; plank exec -- ls`;
      const options = { cwd: project.root, env: { ...project.env, XDG_STATE_HOME: disk } };
      const { stdout } = await promisify(execFile)(
        'unshare',
        ['-Urm', 'sh', '-c', `exec </dev/null; ${script}`],
        options,
      );
      expect(stdout).toMatch(/take 6(\.\d)? MB for this project.*\na\n$/s);
    });
  });
});
