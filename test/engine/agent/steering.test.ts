import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { steerJob, trySteering } from '../../../src/engine/jobs.ts';
import { runningJobs } from '../../../src/engine/project.ts';
import { beginsWith, call, startPlan } from '../../support/plan.ts';
import { until } from '../../support/project.ts';
import { heldReply } from '../../support/repl.ts';
import { projectWithModel } from '../../support/server.ts';

const FILES = { 'a.js': 'const a = 1;\n' };
const READ = call('read', { path: 'a.js' });

/** A plan whose model is sent `lines[n]` while it writes reply `n`. */
async function steered(replies, lines, options?) {
  const plan = await startPlan(
    FILES,
    (_, index) => {
      [plan.job] = runningJobs(plan.opened);
      for (const line of lines[index] ?? []) steerJob(plan.opened, plan.job, line);
      return replies[index];
    },
    options,
  );
  return plan;
}

test.each(['openai', 'anthropic'])(
  '%s gets lines in order after the results, and a request only grows',
  async (format) => {
    const plan = await steered([READ, 'Done.', 'Also done.'], [['first line', 'second line'], ['one more']], {
      format,
    });
    expect(await plan.tell('look')).toMatchObject({ status: 'done', answer: 'Also done.' });
    expect(plan.sent(1)).toMatch(/const a = 1.*first line.*second line/);
    expect(plan.sent(2)).toMatch(/Done\..*one more/);
    expect(beginsWith(plan.model.requests[2], plan.model.requests[1])).toBe(true);
    expect(trySteering(plan.opened, plan.job, 'too late')).toBeUndefined();
  },
);

test('a line that a limit keeps from the model is there for the next turn', async () => {
  const plan = await steered([READ, 'Done.'], [['use tabs']]);
  expect(await plan.tell('look', { maxSteps: 1 })).toMatchObject({ exitCode: 4 });
  expect(plan.notices.join()).toContain('before the model had read 1 line that you sent');
  await plan.goOn();
  expect(plan.sent()).toContain('use tabs');
});

test('a hook that blocks prompts blocks a line too, and the turn ends as it would have', async () => {
  const plan = await steered(['Done.'], [['the password is hunter2']]);
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: '! grep -q password || exit 2' }] }] };
  mkdirSync(join(plan.project.home, '.plank'), { recursive: true });
  writeFileSync(join(plan.project.home, '.plank/hooks.json'), JSON.stringify({ hooks }));
  expect(await plan.tell('look')).toMatchObject({ status: 'done' });
  expect(plan.model.requests).toHaveLength(1);
  expect(JSON.stringify((await plan.tip()).record)).not.toContain('hunter2');
});

test('a line too large for the window becomes a document, and the subagent of plank subagent is steered', async () => {
  const plan = await steered([READ, 'Report.'], [['word '.repeat(20_000)]], { ctx: 8000 });
  await plan.run({ kind: 'subagent', mode: 'tell', delegate: { prompt: { text: 'look' } } });
  expect(plan.sent()).toContain('It is the document prompt-1.txt');
});

test('plank steer reaches a job from another process, and a killed job hands its line back', async () => {
  const held = heldReply();
  const { project, model } = await projectWithModel(FILES, (_, index) => (index === 0 ? held.reply : { hang: true }));
  expect(await project.run(['steer', 'early'])).toMatchObject({ code: 1, stderr: expect.stringContaining('No turn') });
  const { pid } = await project.json('tell', '--bg', 'look');
  await project.plank('steer', 'leave the tests alone');
  held.give(READ);
  expect((await until(() => model.requests[1])).messages.at(-1).content).toBe('leave the tests alone');

  await project.plank('steer', '--job', 'main', 'and the docs');
  process.kill(pid, 'SIGKILL');
  expect((await project.run(['wait'])).stderr).toContain('send it again: and the docs');
  expect(await project.plank('convo')).toContain('> leave the tests alone');
});
