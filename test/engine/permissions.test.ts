import { call, startPlan } from '../support/plan.ts';
import { describeConfined, writeHome } from '../support/sandbox.ts';

const bash = (command) => call('bash', { command });
const FILES = { 'secrets/plan.txt': 'the launch is on Friday\n', 'migrations/1.sql': 'one\n', 'a.txt': 'a\n' };

async function start(permissions, script, files = {}) {
  const settings = { '.claude/settings.json': JSON.stringify({ permissions }) };
  const plan = await startPlan({ ...FILES, ...settings, ...files }, [...script, 'Done.'], { server: { git: true } });
  await plan.configure('auto-exec', 'true');
  const results = () =>
    plan.model.requests.at(-1).messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return { ...plan, results };
}

describeConfined("Claude Code's rules", () => {
  test('what a Read rule denies reaches the model by no tool and no command, with no trust given', async () => {
    const plan = await start({ deny: ['Read(./secrets/**)'] }, [
      call('read', { path: 'secrets/plan.txt' }),
      call('search', { query: 'launch' }),
      bash('cat secrets/plan.txt'),
      bash('grep -r launch . --exclude-dir=.git; git show HEAD:secrets/plan.txt; git log -p'),
    ]);
    await plan.tell('Look at secrets/plan.txt');
    expect(plan.results()[0]).toMatch(/is not allowed by the deny rule Read\(.\/secrets\/\*\*\) in .*settings.json/);
    expect(JSON.stringify(plan.model.requests)).not.toContain('Friday');
  });

  test('a denied directory outside the project is closed to commands, even inside one that is allowed', async () => {
    const plan = await start({ deny: ['Read(~/notes/private/**)'] }, []);
    writeHome(plan.project, 'notes/private/diary', 'closed\n');
    writeHome(plan.project, 'notes/list', 'open\n');
    await plan.tell('Nothing yet');
    plan.model.push(bash('find ~/notes -type f -exec cat {} +'), 'Done.');
    await plan.project.plank('tell', 'Look', '--allow-read', `${plan.project.home}/notes`);
    expect(plan.results()).toEqual(['open']);
  });

  test('programs still run what a Read rule keeps from the tools to save tokens', async () => {
    const script = [
      call('read', { path: 'node_modules/a.js' }),
      bash('cat node_modules/a.js'),
      bash('node node_modules/a.js'),
    ];
    const plan = await start({ deny: ['Read(node_modules/**)'] }, script, {
      'node_modules/a.js': 'console.log(6 * 7)',
    });
    await plan.tell('Run it');
    expect(plan.results()).toEqual([
      expect.stringContaining('not allowed'),
      expect.stringContaining('not allowed'),
      '42',
    ]);
  });

  test('what an Edit rule denies is changed by no tool and no command, and the rest is applied', async () => {
    const plan = await start({ deny: ['Edit(./migrations/**)'] }, [
      call('edit', { path: 'migrations/1.sql', old: 'one', new: 'two' }),
      call('write', { path: 'migrations/2.sql', content: 'two\n' }),
      call('remove', { path: 'migrations' }),
      call('move', { from: 'a.txt', to: 'migrations/a.txt' }),
      bash('ln -s migrations link; sed -i s/one/two/ migrations/1.sql; echo b > b.txt'),
      call('write', { path: 'link/3.sql', content: 'three\n' }),
      bash('cat migrations/*'),
    ]);
    expect(await plan.tell('Migrate', { apply: true })).toMatchObject({ exitCode: 0 });
    expect(plan.project.git('status', '--short')).toBe('?? b.txt\n?? link\n');
    expect(plan.results().at(-1)).toBe('one');
    expect(plan.notices.join('\n')).toContain('Not kept: the change to migrations/1.sql, because of the deny rule');
  });

  test('apply refuses a protected change that was made some other way, even with --yes', async () => {
    const plan = await start({}, [call('write', { path: 'migrations/2.sql', content: 'two\n' })]);
    await plan.tell('Migrate');
    plan.project.write('.claude/settings.local.json', '{"permissions": {"deny": ["Edit(migrations/**)"]}}');
    const { code, stderr } = await plan.project.run(['apply', '--yes']);
    expect({ code, written: plan.project.exists('migrations/2.sql') }).toEqual({ code: 1, written: false });
    expect(stderr).toContain('The change to migrations/2.sql falls under the deny rule Edit(migrations/**)');
  });

  test('rules for commands, pages and whole tools hold, and one that cannot is named', async () => {
    const deny = ['Bash(touch:*)', 'Bash(rm -rf *)', 'WebFetch(domain:127.0.0.1)', 'Write', 'Agent(model:opus)'];
    const plan = await start({ deny }, []);
    const calls = [
      bash('true && touch b.txt'),
      call('remove', { path: 'migrations' }),
      call('visit_page', { url: plan.model.url }),
      call('write', { path: 'b.txt', content: '' }),
      call('remove', { path: 'a.txt' }),
    ];
    await plan.tell('Nothing yet');
    plan.model.push(...calls, 'Done.');
    const { changes } = await plan.tell('Try');
    expect(plan.results().map((result) => /deny rule (.*) in \//.exec(result)?.[1])).toEqual([
      ...deny.slice(0, 4),
      undefined,
    ]);
    expect(changes).toEqual([{ path: 'a.txt', change: 'deleted' }]);
    expect(plan.notices.join('\n')).toMatch(/The deny rule "Agent\(model:opus\)" in .* cannot be honoured/);
  });

  test('an ask rule is put to a person once, and --yes does not answer it', async () => {
    const script = [
      bash('touch b.txt'),
      call('read', { path: 'secrets/plan.txt' }),
      call('write', { path: 'migrations/2.sql', content: 'two\n' }),
      bash('echo three >> migrations/2.sql'),
    ];
    const plan = await start({ ask: ['Bash(touch *)', 'Read(secrets/**)', 'Edit(migrations/**)'] }, script);
    expect(await plan.project.run(['tell', 'Try', '--yes', '--apply'])).toMatchObject({ code: 4 });
    expect([plan.project.git('status', '--short'), plan.sent().includes('Friday')]).toEqual(['', false]);

    const asked = [];
    plan.opened.user.askInPerson = async (question) => asked.push(question.split('?')[0]) > 0;
    plan.model.push(...script, 'Done.');
    await plan.tell('Try again', { apply: true });
    expect(asked).toEqual([
      'Allow `touch b.txt`',
      'Allow `Read secrets/plan.txt`',
      'Allow the change to migrations/2.sql',
    ]);
    expect(plan.project.read('migrations/2.sql')).toBe('two\nthree\n');
  });
});
