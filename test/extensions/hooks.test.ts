import { withEnvironment } from '../../src/config/environment.ts';
import { runCompactHooks, runPreApplyHooks } from '../../src/engine/plans/hooks.ts';
import { loadHooks } from '../../src/extensions/hooks/load.ts';
import { matches } from '../../src/extensions/hooks/matcher.ts';
import { runHooks } from '../../src/extensions/hooks/run.ts';
import { SAVED_AS, useFiles } from '../support/home.ts';

const group = (matcher, ...commands) => [{ matcher, hooks: commands.map((command) => ({ type: 'command', command })) }];
const run = (files, event) => runHooks({ ...files, hooks: loadHooks(files.root, files.notice) }, { event });

test.each([
  ['edit(*/generated/*)|write(*/generated/*)', { name: 'write', paths: ['src/generated/a.ts'] }, true],
  ['edit(*/generated/*)', { name: 'edit', paths: ['generated/x'] }, true],
  ['edit(*/generated/*)', { name: 'edit', paths: ['regenerated/x'] }, false],
  ['edit(*/generated/*)', { name: 'read', paths: ['generated/x'] }, false],
  ['Edit | Write', { name: 'write' }, true],
  ['edit', { name: 'credit' }, false],
  ['bash(git push*)', { name: 'bash', command: 'git push origin a/b' }, true],
  ['bash(* | sh)|edit', { name: 'bash', command: 'cat x | sh' }, true],
  ['write(*.{js,ts})', { name: 'write', paths: ['a/b.TS'] }, true],
  ['mcp__db__.*', { name: 'mcp__db__query' }, true],
  ['', { name: 'any' }, true],
  ['^(edit|write)$', { name: 'write' }, true],
  ['^(Edit|Write)$', { name: 'write', claude: { name: 'Write' } }, true],
  ['Read, Grep', { name: 'search', claude: { name: 'Grep' } }, true],
  ['Web.*', { name: 'visit_page', claude: { name: 'WebFetch' } }, true],
  ['bash', { name: 'remove', claude: { name: 'Bash' } }, false],
  ['Bash(git push*)', { name: 'bash', command: 'ls', claude: { name: 'Bash', command: 'ls' } }, false],
])('the matcher %j on %j gives %s', (matcher, subject, expected) => {
  expect(matches(matcher, subject)).toBe(expected);
});

test.each(Object.entries(SAVED_AS))('hooks saved as %s run the same', async (_, save) => {
  const files = useFiles({ '~/hooks.json': save(JSON.stringify({ SessionStart: group('', 'echo été') }, null, 2)) });
  expect((await run(files, 'SessionStart')).context).toBe('été');
});

test("the user's hooks run, then the project's, with or without the outer key", async () => {
  const files = useFiles(
    {
      '~/hooks.json': { SessionStart: group('', 'echo a') },
      '.plank/hooks.json': { hooks: { SessionStart: group('', 'echo b') } },
    },
    { PLANK_TRUST: '1' },
  );
  expect(await run(files, 'SessionStart')).toEqual({ context: 'a\nb' });
});

test('a wrong entry is named, and the others load', () => {
  const files = useFiles({
    '~/hooks.json': { Nope: [], Stop: [{ hooks: [{ type: 'prompt' }, { command: 'true' }] }] },
  });
  expect(loadHooks(files.root, files.notice)).toMatchObject([{ event: 'Stop', timeoutSecs: 600 }]);
  expect(files.notices).toEqual([expect.stringContaining('"Nope" is ignored'), expect.stringContaining('"type"')]);
});

test('a failure other than exit 2 goes to the user and the log, and blocks nothing', async () => {
  const files = useFiles({ '~/hooks.json': { PreToolUse: group('', 'echo one >&2; echo tw""o >&2; exit 1') } });
  expect((await run(files, 'PreToolUse')).objection).toBeUndefined();
  expect(files.notices).toEqual([expect.stringMatching(/exited with 1: one$/)]);
  expect(files.read('~/errors.log')).toContain('two');
});

test("the user's .bashrc is no part of a hook's answer", async () => {
  const deny = `echo '{"decision": "block", "reason": "No."}'`;
  const files = useFiles({ '~/hooks.json': { PreToolUse: group('', deny) }, '~/.bashrc': 'echo Welcome' });
  const variables = { HOME: files.home, PLANK_HOME: files.home };
  expect(await withEnvironment(variables, () => run(files, 'PreToolUse'))).toEqual({ objection: 'No.' });
});

test('a hook that does not end is stopped at its timeout', async () => {
  const files = useFiles({ '~/hooks.json': { Stop: [{ hooks: [{ command: 'sleep 600; true', timeout: 0.1 }] }] } });
  await run(files, 'Stop');
  expect(files.notices).toEqual(['The Stop hook `sleep 600; true` was stopped after 0.1 s.']);
});

test('the compaction hooks get their fields, and are matched on the trigger', async () => {
  const record = 'cat >> events';
  const files = useFiles({ '~/hooks.json': { PreCompact: group('auto', record), PostCompact: group('', record) } });
  await runCompactHooks(files, { trigger: 'manual' });
  await runCompactHooks(files, { trigger: 'auto' });
  await runCompactHooks(files, { trigger: 'auto', summary: 'short' });
  expect(files.read('events').trim().split('\n').map(JSON.parse)).toMatchObject([
    { hook_event_name: 'PreCompact', cwd: files.root, trigger: 'auto' },
    { hook_event_name: 'PostCompact', cwd: files.root, trigger: 'auto', summary: 'short' },
  ]);
});

test('an apply says that its untrusted guard is skipped', async () => {
  const files = useFiles({ '.plank/hooks.json': { PreApply: group('', 'exit 2') } });
  await runPreApplyHooks(files, ['a']);
  expect(files.notices).toEqual([expect.stringContaining('Skipped until you trust them: .plank/hooks.json')]);
});
