import { createHash } from 'node:crypto';
import { call, startPlan } from '../../../support/plan.ts';
import { temporaryDir } from '../../../support/project.ts';
import { describeConfined } from '../../../support/sandbox.ts';

const bash = (command) => call('bash', { command });
const random = (seed) => createHash('sha256').update(seed).digest('hex').slice(0, 36);

async function start(files, untracked = {}) {
  const plan = await startPlan(files, [], { server: { git: true } });
  const { project, model } = plan;
  const origin = temporaryDir();
  project.git('init', '-q', '--bare', origin);
  project.git('remote', 'add', 'origin', origin);
  // These turns run in the test's process, so their commits do not see the identity in the project's temporary home.
  project.git('config', 'user.name', 'Test');
  project.git('config', 'user.email', 'test@example.com');
  for (const [path, content] of Object.entries(untracked)) project.write(path, content);
  await plan.configure('auto-exec', 'true');
  return {
    project,
    work: (...replies) => model.push(...replies, 'Done.') && plan.tell('Work'),
    push: (...flags) => project.run(['push', ...flags]),
    objectsThere: () => project.git('--git-dir', origin, 'cat-file', '--batch-all-objects', '--batch'),
  };
}

describeConfined('before a push', () => {
  test("pending commits are searched for the user's notes and for secrets, and a pull brings them", async () => {
    const { project, work, push, objectsThere } = await start(
      { 'a.txt': 'a\n' },
      { 'notes.txt': 'private thoughts\n' },
    );
    await work(bash('git add -A; git commit -qm Notes'));
    expect((await push()).stderr).toContain('from notes.txt. Send it to origin?');
    expect(objectsThere()).toBe('');
    expect((await push('--yes')).code).toBe(0);
    const elsewhere = { env: { XDG_STATE_HOME: temporaryDir() } };
    expect((await project.run(['pull'], elsewhere)).code).toBe(0);
    expect((await project.run(['apply', '--commit'], elsewhere)).stdout).toContain('adds 1 commit to main');
    project.git('reset', '-q', '@~');

    project.write('.env', `API_KEY=${random('key')}\n`);
    await project.plank(
      'exec',
      '--keep',
      '--',
      'cp .env copy; git add copy; git commit -qm In; git rm -q copy; git commit -qm Out',
    );
    expect(await push('--yes')).toMatchObject({ code: 1, stderr: expect.stringMatching(/Nothing was sent.*in copy/) });
  });

  test('untracked notes that a command deleted are named, and sent only if the user agrees', async () => {
    const { project, work, push, objectsThere } = await start(
      { 'a.txt': 'a\n' },
      { 'notes.txt': 'private thoughts\n' },
    );
    await work(bash('git clean -fd'));
    await project.plank('reject', '--all');
    expect(await push()).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('from notes.txt. Send it to origin?'),
    });
    expect(objectsThere()).toBe('');

    expect((await push('--yes')).code).toBe(0);
    await work(call('write', { path: 'b.txt', content: 'b\n' }));
    expect((await push()).code).toBe(0);
  });

  test('uncommitted lines, a stashed version and a copy are named too', async () => {
    const mine = { 'a.txt': 'a\nmy own line\n', 'notes.txt': 'private thoughts\n', 'b.txt': 'b\nstashed line\n' };
    const { project, work, push } = await start({ 'a.txt': 'a\n', 'b.txt': 'b\n' }, mine);
    project.git('stash');
    project.git('stash', 'apply');
    await work(bash('echo more | tee -a a.txt b.txt; cp notes.txt copy.txt'));
    expect((await push()).stderr).toContain('from a.txt, b.txt, notes.txt.');
  });

  test('what is committed, what the model read and what the plan itself wrote need no question', async () => {
    const secret = `ghp_${random('committed')}`;
    const files = {
      '.gitattributes': 'crlf.txt eol=crlf\n',
      'crlf.txt': 'one\r\n',
      'image.bin': '\0\x01',
      'a.js': `${secret}\n`,
    };
    const { project, work, push } = await start(files, { 'draft.txt': 'a draft of mine\n' });
    await work(
      call('read', { path: 'draft.txt' }),
      bash(
        `echo more | tee -a draft.txt crlf.txt image.bin; echo gone > a.js; seq 5 > made.txt; echo ghp_${random('fake')} > fake.txt`,
      ),
    );
    await project.plank('apply');
    project.git('commit', '-qam', 'Apply');
    await work(bash('seq 9 > made.txt'));
    expect(await push()).toMatchObject({ code: 0 });
  });

  test('a secret in a file of the plan is refused, even with --yes', async () => {
    const key = random('key');
    const { project, work, push, objectsThere } = await start(
      { '.gitignore': 'dist\n.env\n' },
      { '.env': `API_KEY=${key}\n`, 'dist/main.js': key },
    );
    await work(bash('cat dist/main.js - > bundle.js <<< ";"'));
    expect(await push('--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('API_KEY from .env, in bundle.js'),
    });
    expect(objectsThere()).toBe('');
    await project.plank('config', 'secrets.allow', 'API_KEY');
    expect((await push()).code).toBe(0);
  });

  test.each([
    ['changed', 'sed -i s/one/two/ secrets.yml', 1],
    ['printed', 'cat secrets.yml', 1],
    ['left alone', 'echo more >> a.txt', 0],
  ])('a file that git encrypts was %s', async (_, command, code) => {
    const secrets = {
      '.gitattributes': 'secrets.yml filter=git-crypt\n',
      'secrets.yml': 'first: one\nsecond: open sesame\n',
    };
    const { project, work, push, objectsThere } = await start({ 'a.txt': 'a\n' }, secrets);
    project.git('config', 'filter.git-crypt.clean', 'base64');
    project.git('add', '-A');
    project.git('commit', '-qm', 'Encrypt');
    await work(bash(command));
    expect(await push('--yes')).toMatchObject({
      code,
      stderr: expect.stringContaining(code ? 'Git encrypts secrets.yml' : ''),
    });
    expect(objectsThere()).not.toContain('sesame');
  });
});
