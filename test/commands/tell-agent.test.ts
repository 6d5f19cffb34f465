import * as fs from 'node:fs';
import { join } from 'node:path';
import { projectWithAgents } from '../support/agents.ts';
import { until } from '../support/project.ts';
import { describeConfined, treeOf } from '../support/sandbox.ts';

/** Runs the last line of its prompt, or else mends a.txt, and answers with its arguments and all that it was told. */
const obedient = `prompt=$(cat); echo working >&2
case $prompt in *'Fix the cause'*) echo mended > a.txt;; *) eval "$(tail -1 <<<"$prompt")";; esac
echo "$*: $prompt"`;
const setUp = (scripts = {}, env = {}) => projectWithAgents({ codex: obedient, ...scripts }, undefined, env);
const tell = (project, ...args) => project.run(['tell', '--yes', '--agent', 'codex', ...args]);

describeConfined('tell --agent', () => {
  test('records the prompt and the answer with no model, and names the agent wherever the turn shows', async () => {
    const project = setUp();
    const before = treeOf(project.root);
    const told = await tell(project, 'echo two >> a.txt');
    expect(told.code).toBe(0);
    expect(told.stdout).toMatch(/^exec --sandbox danger-full-access .* -: echo two >> a\.txt\n$/);
    expect(told.stderr).toMatch(/with agent\/codex\nworking\n/);
    expect(treeOf(project.root)).toEqual(before);
    expect(await project.plank('log')).toContain('1 tell     [codex] echo two >> a.txt');
    expect((await project.json('blame', 'a.txt')).lines).toMatchObject([{ agent: 'codex', text: 'two' }]);
    expect((await project.run(['diff'])).stderr).toBe('plank: This holds work by codex.\n');
    expect(await project.plank('export-transcript', '-o', '-')).toMatch(/agent\/codex.*skip-git-repo-check/s);
    expect((await tell(project, 'true')).stdout).toMatch(/<user>\necho two >> a\.txt\n<\/user>.*Now:\n\ntrue\n$/s);
  });

  test('gives the agent a placeholder for a token in the prompt, and never applies that', async () => {
    const project = setUp();
    const { code, stderr } = await tell(project, `echo ghp_${'a1B2c3D4e'.repeat(4)} > a.txt`, '--apply');
    expect({ code, file: project.read('a.txt') }).toEqual({ code: 1, file: 'one\n' });
    expect(stderr).toMatch(/a\.txt holds plank-redacted-/);
  });

  test("hands the check's failure back with the task, keeps the agent's things from the check, and applies", async () => {
    const project = setUp({}, { OPENAI_API_KEY: 'dummy-key-123' });
    project.writeHome('.codex/auth.json', { tokens: { refresh_token: 'r1' } });
    const task = 'echo x > ~/.codex/new; echo built > ~/tool; echo $OPENAI_API_KEY; echo wrong > a.txt';
    const check = '[ -z "$OPENAI_API_KEY" ] && [ ! -e ~/.codex ] && [ ! -e ~/tool ] && grep mended a.txt';
    const told = await tell(project, task, '--check', check, '--apply', '--json');
    const events = told.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events.at(-1)).toMatchObject({ exitCode: 0, check: { passed: true, tries: 2 } });
    expect(events.at(-1).answer).toContain(task);
    expect(told.stdout).not.toContain('dummy-key-123');
    expect(project.read('a.txt')).toBe('mended\n');
  });

  test('gives the line that names the error as the reason of a crash', async () => {
    const { stderr } = await tell(setUp(), `node -e 'throw new TypeError("No model.")' || exit`);
    expect(stderr).toContain('codex exited with 1: TypeError: No model.');
  });

  test('keeps the work of one that fails or runs out of time, for continue and retry to give to the same agent', async () => {
    const project = setUp({ pi: 'echo "pi $*"; echo pi > a.txt' });
    const failed = await tell(project, 'echo b > b.txt; echo No credit. >&2; exit 9', '--apply');
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('codex exited with 9: No credit.') });
    expect((await tell(project, 'echo c > c.txt; sleep 60', '--max-time', '3')).code).toBe(4);
    expect(await project.pending()).toEqual(['b.txt', 'c.txt']);

    expect(await project.plank('retry', '--yes', '--agent', 'pi/big/one')).toBe('pi --print --model big/one\n');
    expect(await project.plank('retry')).toBe('pi --print --model big/one\n');
    expect(await project.plank('continue')).toBe('pi --print --model big/one\n');
    expect(await project.pending()).toEqual(['a.txt', 'b.txt']);
  });

  test('races several on branches of their own, and leaves current the one that passes', async () => {
    const project = setUp({ pi: 'echo no > a.txt', mine: 'echo "$2" > a.txt' });
    project.writeHome('.plank/agents.json', { mine: { promptArgs: ['--task', '{prompt}'] } });
    const args = ['--agent', 'pi', '--agent', 'mine', '--check', 'grep -F "\\$& yes" a.txt'];
    await project.plank('new');
    await project.plank('set-config', 'auto-debug-tries', '1');
    const table = await project.plank('tell', '--yes', ...args, "it's $& yes");
    expect(table).toMatch(/Branch +Agent +Result +Diff +Time\n {2}pi +pi +check failed.*\n\* mine +mine +check passed/);
    expect(await project.exec('cat a.txt')).toBe("it's $& yes\n");
  });

  test('shows its work so far to another terminal, and keeps that through a kill', async () => {
    const project = setUp();
    const { child, done } = project.start(['tell', '--yes', '--agent', 'codex', 'echo b > b.txt; sleep 60']);
    await until(async () => (await project.pending()).length > 0);
    child.kill('SIGKILL');
    await done;
    expect(await project.turns()).toMatchObject([{ status: 'interrupted', agent: 'codex' }]);
    expect(await project.pending()).toEqual(['b.txt']);
  });

  test('runs as a background job', async () => {
    const project = setUp();
    expect((await tell(project, 'echo b > b.txt', '--bg')).code).toBe(0);
    await project.plank('wait');
    expect(await project.pending()).toEqual(['b.txt']);
  });

  test("does not apply unseen an agent's settings, a stash's doing, or the loss of an only copy", async () => {
    const project = setUp();
    const hooked = await tell(project, 'mkdir -p pkg/.claude; echo {} > pkg/.claude/settings.json', '--apply');
    expect(hooked).toMatchObject({ code: 5, stderr: expect.stringContaining('hooks from pkg/.claude/settings.json') });
    expect(project.exists('pkg')).toBe(false);
    expect((await project.run(['apply'])).stderr).toContain('run those outside the sandbox');
    expect(project.exists('pkg')).toBe(true);

    project.write('a.txt', 'only here\n');
    const removed = await project.run(['tell', '--new', '--agent', 'codex', 'rm a.txt', '--apply']);
    expect(removed).toMatchObject({ code: 5, stderr: expect.stringContaining('git has no copy') });
    const stashed = await tell(
      project,
      '--new',
      'git stash -q; exit',
      '--apply',
      '--attempts',
      '2',
      '--max-steps',
      '2',
    );
    expect(stashed.code).toBe(4);
    expect(project.read('a.txt')).toBe('only here\n');
  });

  test('refuses what cannot work before anything starts', async () => {
    const project = setUp();
    project.writeHome('.plank/agents.json', { mine: {}, pi: { program: '~/pi' } });
    const refusal = async (...args) => (await tell(project, 'echo b > b.txt', ...args)).stderr;
    expect(await refusal('--max-cost', '1')).toContain("--max-cost is for Plank's own model");
    expect(await refusal('--agent', 'mine')).toContain('Add its "promptArgs"');
    expect(await refusal('--agent', 'pi')).toContain(`pi is not installed at ${join(project.home, 'pi')}`);
    expect((await project.json('plans')).plans).toEqual([]);
    fs.rmSync(join(project.home, '.plank/agents.json'));
    await project.plank('run', '--', 'touch b.txt');
    expect((await project.run(['retry'])).stderr).toContain('Plank did not see what it was asked');
  });
});
