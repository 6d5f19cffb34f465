import * as fs from 'node:fs';
import { join } from 'node:path';
import { keepLogins } from '../../src/sandbox/home/logins.ts';
import { Tree } from '../../src/sandbox/sync/tree.ts';
import { temporaryDir } from '../support/project.ts';

const FIRST = '{"pi":{"type":"oauth","refresh":"r1","expires":1}}';

/** Gives the user's file, and what they were told, after `act` has changed the agent's version or theirs. */
function after(act, first = FIRST) {
  const dir = temporaryDir();
  const [real, shown] = [join(dir, 'real'), join(dir, 'shown')];
  for (const path of first ? [real, shown] : []) fs.writeFileSync(path, first);
  const [tree, notices] = [new Tree(dir), []];
  const end = keepLogins(tree, [[real, 'shown']], (text) => notices.push(text));
  act({ dir, real, shown });
  end();
  tree.close();
  return { text: fs.existsSync(real) ? fs.readFileSync(real, 'utf8') : undefined, notices: notices.join(), real };
}

test('a renewal is saved for the user alone to read', () => {
  const { text, real } = after(({ shown }) => fs.writeFileSync(shown, '{"pi":{"refresh":"r2","expires":2}}'));
  expect(JSON.parse(text)).toEqual({ pi: { type: 'oauth', refresh: 'r2', expires: 2 } });
  expect(fs.statSync(real).mode & 0o777).toBe(0o600);
});

test.each([
  ['half a file', '{"pi":{"refresh":"r2"'],
  ['a command for a key', '{"pi":{"type":"api_key","key":"!touch x"}}'],
  ['a command for a token', '{"pi":{"refresh":"$(touch x)"}}'],
  ['another provider', '{"other":{"refresh":"r2"}}'],
  ['a list', '[]'],
])('%s does not cross', (_, written) => {
  expect(after(({ shown }) => fs.writeFileSync(shown, written)).text).toBe(FIRST);
});

test('neither does a sign-out, nor a link', () => {
  expect(after(({ shown }) => fs.rmSync(shown)).text).toBe(FIRST);
  const linked = after(({ dir, shown }) => {
    fs.writeFileSync(join(dir, 'other'), '{"pi":{"refresh":"r2"}}');
    fs.rmSync(shown);
    fs.symlinkSync('other', shown);
  });
  expect(linked.text).toBe(FIRST);
});

test("the user's own change wins, and a first sign-in stays in the sandbox", () => {
  const both = after(({ real, shown }) => {
    fs.writeFileSync(real, FIRST.replace('r1', 'users'));
    fs.writeFileSync(shown, FIRST.replace('r1', 'agents'));
  });
  expect(both).toMatchObject({ text: FIRST.replace('r1', 'users'), notices: expect.stringContaining('changed while') });
  const first = after(({ shown }) => fs.writeFileSync(shown, FIRST), '');
  expect(first).toMatchObject({ text: undefined, notices: expect.stringContaining('A first sign-in') });
  expect(after(({ shown }) => fs.writeFileSync(shown, '{}'), '').notices).toBe('');
});
