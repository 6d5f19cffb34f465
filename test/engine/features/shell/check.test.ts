import { describeConfined } from '../../../support/sandbox.ts';
import { projectWithModel } from '../../../support/server.ts';

const FILES = { answer: '1\n', 'check.sh': 'echo "got $(cat answer)"; echo x > report; test "$(cat answer)" = 42\n' };
const CHECK = 'sh check.sh';
const write = (content) => [{ calls: [['bash', { command: `echo ${content} > answer` }]] }, 'Done.'];
const lastSent = (model, index) => JSON.stringify(model.requests.at(index).messages.at(-1));

describeConfined('a check', () => {
  test('hands a failure back until it passes, and then lets the turn apply', async () => {
    const { project, model } = await projectWithModel(FILES, [...write(41), ...write(42)]);
    const events = (await project.plank('tell', 'Fix it', '--check', CHECK, '--apply', '--json')).trim().split('\n');
    expect(JSON.parse(events.at(-1)).check).toEqual({ command: CHECK, passed: true, tries: 2 });
    expect(lastSent(model, 2)).toMatch(/exited with 1.*got 41/);
    expect(project.git('status', '--short')).toBe(' M answer\n');
  });

  test("the plan's own, still failing, exits with 4 and leaves the work pending", async () => {
    const { project, model } = await projectWithModel(FILES, [...write(2), ...write(3)]);
    await project.plank('new');
    await project.plank('set-config', 'check', CHECK);
    await project.plank('set-config', 'auto-debug-tries', '1');
    const { code, stderr } = await project.run(['tell', 'Fix it', '--apply']);
    expect([code, model.requests.length, project.read('answer')]).toEqual([4, 4, '1\n']);
    expect(stderr).toContain('still fails');
    expect(await project.plank('status')).toMatch(/fail.*sh check\.sh|sh check\.sh.*fail/i);
    expect(await project.plank('log')).toMatch(/check fail/i);
  });

  test('one that hangs is stopped, and counts as failed', async () => {
    const { project, model } = await projectWithModel(FILES, ['No.'], { env: { PLANK_CHECK_TIMEOUT: '1' } });
    model.push('No.');
    expect((await project.run(['debug', '1', '--', 'sleep', '600'])).code).toBe(4);
    expect(lastSent(model, 0)).toContain('was stopped after 1 s');
  });

  test('one that debug left failing holds for continue, whatever edits wait for a build', async () => {
    const proposal = [{ calls: [['write', { path: 'other', content: 'x' }]] }, 'Done.'];
    const { project } = await projectWithModel(FILES, [...proposal, ...write(2), ...write(3), ...write(42)]);
    await project.plank('tell', '--no-build', 'Add a file');
    expect((await project.run(['debug', '1', '--', CHECK])).code).toBe(4);
    await project.plank('continue', '--apply');
    expect(project.read('answer')).toBe('42\n');
  });

  test('holds for continue although it never ran, and for a retry, which apply then reports', async () => {
    const script = [write(2)[0], 'Done.', ...write(42), ...write(3), ...write(4)];
    const { project, model } = await projectWithModel(FILES, script);
    await project.plank('config', '--user', 'auto-debug-tries', '1');
    expect((await project.run(['tell', 'Fix it', '--check', CHECK, '--max-steps', '1'])).code).toBe(4);
    await project.plank('continue');
    expect(lastSent(model, 2)).toMatch(/exited with 1.*got 2/);

    const { code, stderr } = await project.run(['retry', '--apply']);
    expect([code, project.read('answer')]).toEqual([4, '1\n']);
    expect(stderr).toContain('run plank checkout main');
    expect(await project.run(['diff', 'main', 'retry'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('write main..retry'),
    });
    expect((await project.run(['land', '--yes'])).stderr).toContain('fix is not ready. Its check fails');
    expect((await project.run(['apply'])).stderr).toContain(`The last check of this work failed: ${CHECK}`);
  });

  test('debug starts from the failure, and asks no model once the command passes', async () => {
    const { project, model } = await projectWithModel(FILES, write(42));
    await project.plank('debug', '--', 'sh', 'check.sh');
    expect(lastSent(model, 0)).toContain('got 1');
    expect(await project.run(['debug', '3', '--', CHECK])).toMatchObject({ code: 0 });
    expect((await project.json('log')).turns.map(({ kind }) => kind)).toEqual(['debug', 'root']);
    expect([model.requests.length, project.read('answer')]).toEqual([2, '1\n']);
  });

  test('auto-debug sends the model back to a command that it left failing', async () => {
    const script = [{ calls: [['bash', { command: CHECK }]] }, 'Done.', ...write(42)];
    const { project, model } = await projectWithModel(FILES, script);
    await project.plank('new');
    await project.plank('set-config', 'auto-debug', 'true');
    await project.plank('tell', 'Fix it');
    expect([model.requests.length, lastSent(model, 2)]).toEqual([4, expect.stringContaining('Your last command')]);
  });
});

test.each([[['debug']], [['debug', '0', '--', 'true']], [['debug', 'x', '--', 'true']]])(
  '%j is a usage error',
  async (args) => {
    const { project } = await projectWithModel(FILES, []);
    expect((await project.run(args)).code).toBe(2);
  },
);
