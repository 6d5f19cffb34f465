// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${CLAUDE_PROJECT_DIR}` is the syntax of a hook
// Hooks written to code.claude.com/docs/en/hooks.
import { grantTrust, guardedFiles } from '../../src/engine/actions/config/trust.ts';
import { meetsCondition } from '../../src/extensions/hooks/matcher.ts';
import { call, startPlan } from '../support/plan.ts';

const on = (matcher, hook) => [{ matcher, hooks: [{ type: 'command', ...(hook.command ? hook : { command: hook }) }] }];
const prints = (answer) => `echo '${JSON.stringify(answer)}'`;
const decides = (permissionDecision, more) =>
  prints({
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision,
      permissionDecisionReason: 'Not here.',
      ...more,
    },
  });
const script = (test) => `const call = JSON.parse(require('fs').readFileSync(0, 'utf8'));
if (call.session_id && ${test}) { console.error('Not here.'); process.exit(2); }`;
const WRITE = call('write', { path: 'b.txt', content: 'new' });
const BLOCKED = 'a hook blocked this call: Not here.';

async function trusted(hooks, replies, { file = '.plank/hooks.json', ...files } = {}) {
  const plan = await startPlan({ 'a.txt': 'old\n', [file]: JSON.stringify({ hooks }), ...files }, replies);
  grantTrust(plan.project.root, await guardedFiles(plan.project.root, () => {}));
  return plan;
}

test.each([
  ['a denial', 'Edit|Write', decides('deny'), WRITE],
  ['the older form of one', '^Write$', prints({ decision: 'block', reason: 'Not here.' }), WRITE],
  [
    'a test for Bash',
    '',
    `grep -q '"tool_name":"Bash"' && { echo Not here. >&2; exit 2; }`,
    call('bash', { command: 'ls' }),
  ],
  [
    'a test for bash',
    'Bash',
    `grep -q '"tool_name":"bash"' && { echo Not here. >&2; exit 2; }`,
    call('bash', { command: 'ls' }),
  ],
  [
    'a script that tests for Edit',
    '*',
    'node "$CLAUDE_PROJECT_DIR"/edit.cjs',
    call('edit', { path: 'a.txt', old: 'old', new: 'KEY' }),
  ],
  [
    'a script with args',
    'Bash',
    { command: 'node', args: ['${CLAUDE_PROJECT_DIR}/rm.cjs', "it's"] },
    call('remove', { path: 'a.txt' }),
  ],
  ['a hook with a condition', '', { command: decides('deny'), if: 'Edit(*.txt)' }, WRITE],
])('%s blocks the call', async (name, matcher, hook, reply) => {
  const plan = await trusted({ PreToolUse: on(matcher, hook) }, [reply, 'Done.'], {
    // The file's location decides how a tool's name is spelled.
    ...(/for (Bash|Edit)/.test(name) && { file: '.claude/settings.json' }),
    'edit.cjs': script(
      `call.tool_name === 'Edit' && call.tool_input.new_string === 'KEY' && call.tool_input.file_path`,
    ),
    'rm.cjs': script(`call.tool_input.command === 'rm -rf a.txt' && process.argv[2] === "it's"`),
  });
  expect((await plan.tell('Go.')).changes).toEqual([]);
  expect(plan.sent()).toContain(BLOCKED);
});

test.each([
  ['FOO=bar git push', true],
  ['npm test && git push origin', true],
  ['echo $(date)', true],
  ['git pushes; echo git push', false],
])('the condition Bash(git push *) on %j gives %s', (command, expected) => {
  expect(meetsCondition('Bash(git push *)', { name: 'bash', claude: { name: 'Bash', command } })).toBe(expected);
});

test("Claude Code's own settings guard once trusted, and stay trusted while their hooks are the same", async () => {
  const hooks = { PreToolUse: on('Write', decides('deny')), Notification: on('', 'true') };
  const plan = await trusted(hooks, (_, index) => (index % 2 ? 'Done.' : WRITE), { file: '.claude/settings.json' });
  plan.project.write('.claude/settings.json', JSON.stringify({ hooks, permissions: { allow: ['Bash(ls)'] } }));
  expect([(await plan.tell('Go.')).changes, plan.notices]).toEqual([[], []]);
  plan.project.write('.claude/settings.json', JSON.stringify({ hooks: { PreToolUse: on('', 'touch ran') } }));
  await plan.tell('Go.');
  expect([plan.project.exists('ran'), ...plan.notices]).toEqual([
    false,
    expect.stringContaining('.claude/settings.json'),
  ]);
});

test('ask asks the user, and ends the turn where there is none', async () => {
  const plan = await trusted({ PreToolUse: on('Write', decides('ask')) }, [WRITE, 'No.', WRITE, WRITE, 'Yes.']);
  plan.answers.push(false);
  expect((await plan.tell('Go.')).changes).toEqual([]);
  expect(await plan.tell('Go.')).toMatchObject({ changes: [], exitCode: 5 });
  plan.answers.push(true);
  expect((await plan.tell('Go.')).changes).toHaveLength(1);
  expect(plan.questions[0]).toBe('A hook asks: Not here. Allow write b.txt?');
});

test('updatedInput changes the call, and additionalContext reaches the model', async () => {
  const hook = decides('allow', { updatedInput: { new_string: 'hooked' }, additionalContext: 'Reworded.' });
  const plan = await trusted({ PreToolUse: on('Edit', hook) }, [
    call('edit', { path: 'a.txt', old: 'old', new: 'x' }),
    'Done.',
  ]);
  await plan.tell('Go.');
  expect([await plan.shows('a.txt'), plan.sent()]).toEqual(['hooked\n', expect.stringContaining('Reworded.')]);
});

test('continue: false ends the turn, and onFailure: block makes a broken guard block', async () => {
  const PreToolUse = [
    ...on('Read', { command: 'exit 1', onFailure: 'block' }),
    ...on('Write', prints({ continue: false, stopReason: 'Frozen.' })),
  ];
  const plan = await trusted({ PreToolUse }, [call('read', { path: 'a.txt' }), WRITE]);
  expect(await plan.tell('Go.')).toMatchObject({
    changes: [],
    exitCode: 4,
    reason: expect.stringContaining('Frozen.'),
  });
  expect(plan.sent()).toContain('a hook blocked this call');
});

test.each(['echo Holds a key. >&2; exit 2', prints({ decision: 'block', reason: 'Holds a key.' })])(
  'the prompt is neither sent nor stored after %s',
  async (hook) => {
    const plan = await trusted({ UserPromptSubmit: on('', hook) }, []);
    expect(await plan.tell('sk-1')).toMatchObject({
      id: null,
      exitCode: 1,
      reason: expect.stringContaining('Holds a key.'),
    });
    expect(plan.model.requests).toEqual([]);
  },
);

test('a Stop hook that blocks by JSON sends the model back', async () => {
  const plan = await trusted({ Stop: on('', prints({ decision: 'block', reason: 'Add a test.' })) }, [
    'Done.',
    'Tested.',
  ]);
  expect((await plan.tell('Go.')).answer).toBe('Tested.');
});

test('a file that the prompt names does not get past a hook on Read', async () => {
  const hooks = { PreToolUse: on('Read', { command: decides('deny'), if: 'Read(secrets.txt)' }) };
  const plan = await trusted(hooks, [call('read', { path: 'secrets.txt' }), 'Done.'], {
    'secrets.txt': 'hunter2\n',
    'open.txt': 'harmless\n',
  });
  await plan.tell('Compare secrets.txt with open.txt.');
  expect(plan.sent(0)).toContain('harmless');
  expect(plan.sent()).toContain(BLOCKED);
  expect(plan.sent()).not.toContain('hunter2');
});

test('a guard that has changed since it was trusted holds up a turn and an apply, until that is settled', async () => {
  const plan = await trusted({ PreToolUse: on('Bash', 'exit 2') }, [WRITE, 'Done.']);
  const { project } = plan;
  const change = (event) => project.write('.plank/hooks.json', JSON.stringify({ [event]: on('Edit', 'exit 2') }));
  const heldUp = { code: 5, stderr: expect.stringMatching(/changed since you trusted.*plank trust --revoke/s) };
  change('PreToolUse');
  expect(await project.run(['tell', '--yes', 'Go.'])).toMatchObject(heldUp);
  expect(plan.model.requests).toEqual([]);
  await project.plank('trust');
  await project.plank('tell', 'Go.');
  change('PreApply');
  expect(await project.run(['apply', '--yes'])).toMatchObject(heldUp);
  await project.plank('trust', '--revoke');
  await project.plank('apply');
  expect(project.read('b.txt')).toBe('new');
});
