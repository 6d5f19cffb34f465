import { existsSync } from 'node:fs';
import { projectWithModel } from '../support/server.ts';

const sent = (request) => JSON.stringify(request.messages);

test('chat reads but never writes, and shares its prefix with tell', async () => {
  const calls = [
    ['read', { path: 'a' }],
    ['write', { path: 'a', content: 'changed' }],
    ['bash', { command: 'touch b' }],
  ];
  const { project, model } = await projectWithModel({ a: 'kept' }, [{ calls }, 'It says kept.', 'Nothing to do.']);
  expect(await project.plank('chat', 'What is in it?')).toBe('It says kept.\n');
  expect(sent(model.requests[1])).toContain('Tool error: write is not allowed');
  expect((await project.json('status')).changes).toEqual([]);

  await project.plank('tell', 'Go on.');
  const [, asked, told] = model.requests;
  expect(told.tools).toEqual(asked.tools);
  expect(told.messages.slice(0, asked.messages.length)).toEqual(asked.messages);
});

test('--no-save stands alone and leaves no store', async () => {
  const { project, model } = await projectWithModel({}, ['Fine.']);
  const { stdout } = await project.run(['chat', '--no-save', 'review this'], { input: '+added line\n' });
  expect(stdout).toBe('Fine.\n');
  expect(sent(model.requests[0])).toMatch(/review this.*\+added line/);
  expect(existsSync((await project.json('status')).store)).toBe(false);
});

test('an empty pipe is a usage error', async () => {
  const { project } = await projectWithModel({}, []);
  expect(await project.run(['chat'], { input: '' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('empty'),
  });
});

test('a pipe too large for the window becomes a document that is read in pages', async () => {
  const input = Array.from({ length: 5000 }, (_, line) => `line ${line + 1} of the log\n`).join('');
  const script = [{ calls: [['read', { path: 'piped-1.txt', start_line: 4999 }]] }, 'Seen.'];
  const { project, model } = await projectWithModel({}, script);
  const { code, stderr } = await project.run(['chat', 'How does it end?', '--ctx', '8192'], { input });
  expect([code, stderr]).toEqual([0, expect.stringContaining('kept whole')]);
  expect(sent(model.requests[0])).toContain('piped-1.txt (5000 lines)');
  expect(sent(model.requests[1])).toContain('line 5000 of the log');
});

test('a prompt file reads the same with a byte-order mark and CRLF', async () => {
  const { project, model } = await projectWithModel({}, () => 'Yes.');
  const text = 'Un café,\r\nsvp.\r\n';
  project.write('p8.md', `\ufeff${text}`);
  project.write('p16.md', Buffer.from(`\ufeff${text}`, 'utf16le'));
  for (const file of ['p8.md', 'p16.md']) await project.plank('chat', '--no-save', '-f', file);
  for (const request of model.requests) expect(sent(request)).toContain('Un café,\\nsvp."');
});

test('a dropped connection is retried, and the answer is printed once and as text', async () => {
  const { project } = await projectWithModel({}, [{ text: 'The ans', drop: true }, 'The answer\x1b[2J']);
  expect(await project.plank('chat', 'Well?')).toBe('The answer\\x1b[2J\n');
});

test('a 401 ends the command at once, in the words of the server', async () => {
  const { project, model } = await projectWithModel({}, () => ({ status: 401, body: 'bad key, friend' }));
  expect(await project.run(['chat', 'Well?'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('bad key, friend'),
  });
  expect(model.requests).toHaveLength(1);
});

test('a reader that leaves early loses nothing', async () => {
  const { project } = await projectWithModel({}, ['x'.repeat(300_000)]);
  const { child, done } = project.start(['chat', 'Say a lot.', '--json']);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await done).toMatchObject({ code: 0, stderr: '' });
  expect((await project.json('log')).turns[0].status).toBe('done');
});

test('a silent standard input is given up on with a notice', async () => {
  const { project } = await projectWithModel({}, ['Yes.']);
  const { code, stderr } = await project.run(['chat', 'Well?'], { input: null });
  expect([code, stderr]).toEqual([0, expect.stringContaining('Nothing came on standard input')]);
});
