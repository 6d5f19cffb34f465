import { shellProject } from '../../../support/checks.ts';
import { describeConfined, describeUnless, hasProgram } from '../../../support/sandbox.ts';

const FILES = { '.gitignore': 'lib/\nnode_modules/\n', 'src/a': 'a\n', 'node_modules/m/index.js': 'stock\n' };
const COUNT = 'echo check >> $COUNTER';

describeConfined('a check from a clean start', () => {
  test.each([
    ['echo patched > node_modules/m/index.js', 'grep patched node_modules/m/index.js', 'node_modules/m/index.js'],
    ['mkdir logs', 'touch logs/run', 'logs/'],
    ['mkdir -p src/lib node_modules/z; touch src/lib/u.js node_modules/z/z', 'cat src/lib/u.js', 'src/lib/u.js'],
    ['echo script-shell=/bin/true > ~/.npmrc', 'grep script-shell ~/.npmrc', '~/.npmrc'],
  ])('fails if it passes only after `%s`, and names the cause', async (command, check, cause) => {
    const { project, tell, lastSent } = await shellProject(FILES);
    const turn = await tell(`echo b > src/a; ${command}`, '--check', check, '--apply');
    expect(turn).toMatchObject({ exitCode: 4, check: { passed: false } });
    expect(turn.check.leftovers[0]).toBe(cause);
    expect(lastSent()).toContain(`never applied: ${cause}`);
    expect(await project.plank('status')).toContain(`left behind, which is never applied: ${cause}`);
    expect(project.read('src/a')).toBe('a\n');
  });

  test('names the leftovers of an earlier turn, for debug too, and bisect does not see them', async () => {
    const { project, tell } = await shellProject(FILES);
    await tell('mkdir src/lib; touch src/lib/u.js src/b');
    const { code, stderr } = await project.run(['debug', '1', '--', 'cat src/lib/u.js']);
    expect(code).toBe(4);
    expect(stderr).toContain('never applied: src/lib/u.js');
    expect((await project.run(['bisect', '--', 'test ! -e src/lib'])).stderr).toContain('passes at the last turn');
  });

  test('runs once, whether it passes or fails, where only caches were left', async () => {
    const { tell, runs } = await shellProject(FILES);
    const caches =
      'mkdir -p {src,node_modules/m}/__pycache__ ~/.npm/_logs; touch {src,node_modules/m}/__pycache__/a.pyc ~/.npm/_logs/1 src/b';
    const passing = await tell(caches, '--check', `${COUNT}; ${caches}`, '--apply');
    expect(passing).toMatchObject({ exitCode: 0, notices: '' });
    expect(passing.output).not.toContain('Ignored');
    expect(runs()).toBe(1);
    expect((await tell(caches, '--check', `${COUNT}; false`)).check).toMatchObject({ passed: false, tries: 2 });
    expect(runs()).toBe(3);
  });

  test('is not failed by leftovers', async () => {
    const { tell } = await shellProject(FILES);
    expect((await tell('rm -r node_modules', '--check', 'grep stock node_modules/m/index.js')).exitCode).toBe(0);
  });

  test("applies a formatter's edits, but not a file that changes on every run", async () => {
    const { project, tell } = await shellProject({ ...FILES, report: '' });
    const check = 'sed -i s/ugly/neat/ src/a && grep neat src/a && date +%N >> report';
    expect((await tell('echo ugly > src/a', '--check', check)).notices).toContain('changed src/a');
    expect((await project.json('status')).check).toEqual({ command: check, passed: true, tries: 1 });
    await project.plank('apply');
    expect(project.read('src/a')).toBe('neat\n');
    expect(project.read('report')).toBe('');
  });

  test('an attempt whose check never ran has not passed', async () => {
    const { project, model } = await shellProject(FILES);
    await project.plank('new');
    await project.plank('set-config', 'auto-build', 'false');
    const proposal = { calls: [['write', { path: 'b', content: 'b' }]] };
    await project.plank('config', 'agents.maxParallel', '1');
    model.push(proposal, 'Done.', proposal, 'Done.');
    const { code, stderr } = await project.run(['tell', 'Go', '--attempts', '2', '--check', 'false']);
    expect(code).toBe(4);
    expect(stderr).toContain('No attempt passed');
  });

  describeUnless(!hasProgram('cargo') && 'no cargo on the PATH', 'with cargo', () => {
    test('does not build a dependency twice, and does not keep a program whose source is gone', async () => {
      const crate = (name, more = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
      const files = {
        '.gitignore': 'target/\nCargo.lock\n',
        'Cargo.toml': crate('app', '[dependencies]\ndep = { path = "dep" }\n'),
        'dep/Cargo.toml': crate('dep'),
        'dep/src/lib.rs': '',
        'src/lib.rs': '',
      };
      const { HOME, RUSTUP_HOME = `${HOME}/.rustup` } = process.env;
      const { project, tell } = await shellProject(files, { env: { RUSTUP_HOME } });
      const check = 'cargo build --offline && target/debug/tool';
      await tell('mkdir src/bin; echo "fn main() {}" > src/bin/tool.rs', '--check', check);
      const { printed } = await tell('mv src/bin/tool.rs src/bin/other.rs', '--check', check);
      expect(printed).toContain('Compiling app');
      expect(printed).not.toContain('Compiling dep');
      expect((await project.json('status')).check.passed).toBe(false);
    });
  });
});
