import fc from 'fast-check';
import { parsePatch } from '../../../src/vfs/edit/patch-format.ts';
import { asOneEdit, patchText } from '../../../src/vfs/edit/patch-text.ts';
import { replaceText } from '../../../src/vfs/edit/replace.ts';
import { beginsWith, call, startPlan } from '../../support/plan.ts';

const patchOf = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
const update = (path, ...lines) => [`*** Update File: ${path}`, ...lines].join('\n');
const asTool = (patch) => call('apply_patch', { input: patch });
const asCommand = (patch, before = '', after = '') =>
  call('bash', { command: `${before}apply_patch <<'EOF'\n${patch}\nEOF${after}` });

/** Runs a turn that makes one call, and gives that call's result. */
async function run(files, reply, { before, ...more } = {}) {
  const plan = await startPlan(files, [reply, 'Done.'], { model: 'gpt-5.5' });
  await before?.(plan);
  const finished = await plan.tell('Patch.', more);
  return { ...plan, finished, result: plan.model.requests.at(-1).messages.at(-1).content };
}

describe('the text of a patch', () => {
  const patched = (text, ...lines) =>
    patchText('a', text, parsePatch({ patch: patchOf(update('a', ...lines)) })[0].hunks);

  test.each([
    [
      'takes the first place after its anchor',
      'def a():\n  x\ndef b():\n  x\n',
      ['@@ def b():', '-  x', '+  y'],
      'def a():\n  x\ndef b():\n  y\n',
    ],
    ['takes hunks in order', 'x\nx\nx\n', ['@@', '-x', '+1', '@@', '-x', '+2'], '1\n2\nx\n'],
    ['takes the end of the file', 'x\nx\n', ['@@', '-x', '+y', '*** End of File'], 'x\ny\n'],
    ['matches whole lines only', 'max\nx\n', ['-x', '+y'], 'max\ny\n'],
    ['keeps the unchanged lines as they are', 'a  \n“b”\nc\n', [' a', ' "b"', '-c', '+d'], 'a  \n“b”\nd\n'],
    ['adds no last line break', 'a\nb', [' a', '-b', '+c'], 'a\nc'],
    ['appends where it has no context', 'a\n', ['@@', '+b'], 'a\nb\n'],
    ['fills an empty file', '', ['@@', '+a'], 'a\n'],
    [
      'ignores line numbers and a blank line between hunks',
      'a\nb\n',
      ['@@ -9,1 +9,1 @@', '-a', '+c', '', '@@', '-b', '+d'],
      'c\nd\n',
    ],
  ])('%s', (_, text, lines, expected) => expect(patched(text, ...lines)).toBe(expected));

  test('one edit makes any text into any other', () => {
    const text = fc
      .array(fc.constantFrom('a\n', 'b\n', 'ab\n', '\n', '  a\n'), { maxLength: 12 })
      .chain((lines) => fc.constantFrom('', 'a').map((end) => lines.join('') + end));
    fc.assert(
      fc.property(text, text, (before, after) => {
        fc.pre(before !== after);
        const edit = asOneEdit(before, after);
        expect(replaceText(before, edit.old, edit.new).text).toBe(after);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe.each([
  ['the tool', asTool],
  ['the command', asCommand],
])('%s', (_, send) => {
  test('adds, changes, moves and deletes, and keeps a byte-order mark and line endings', async () => {
    const files = { 'a.txt': '\ufeffcafé\r\ntwo\r\nthree\n', 'b.txt': 'b\n', 'c.txt': 'c\n' };
    const patch = patchOf(
      update('a.txt', ' café', '-two', '+2'),
      update('b.txt', '*** Move to: sub/b.txt', '@@', '-b', '+B'),
      '*** Delete File: c.txt',
      '*** Add File: d.txt\n+d',
    );
    const { shows, model } = await run(files, send(patch));
    const texts = await Promise.all(['a.txt', 'b.txt', 'sub/b.txt', 'c.txt', 'd.txt'].map(shows));
    expect(texts).toEqual(['\ufeffcafé\r\n2\r\nthree\n', undefined, 'B\n', undefined, 'd\n']);
    expect(beginsWith(model.requests[1], model.requests[0])).toBe(true);
  });

  test('changes nothing if one file does not fit', async () => {
    const { result, finished } = await run(
      { 'a.txt': 'a\n', 'b.txt': 'b\n' },
      send(patchOf(update('a.txt', '-a', '+A'), update('b.txt', '-x', '+X'))),
    );
    expect(result).toContain('Nothing was changed: b.txt lacks these lines.');
    expect(finished.changes).toEqual([]);
  });

  test('is held to deny rules, hidden files and hooks', async () => {
    const hook = {
      matcher: 'Edit|Write',
      hooks: [{ type: 'command', command: 'grep -q generated && { echo No. >&2; exit 2; }; true' }],
    };
    const files = { '.claude/settings.json': '{"permissions": {"deny": ["Edit(locked.txt)"]}}', '.env': 'A=1\n' };
    const before = ({ project }) => project.write('../home/.plank/hooks.json', JSON.stringify({ PreToolUse: [hook] }));
    for (const [path, refusal] of [
      ['locked.txt', 'is not allowed by the deny rule'],
      ['generated.txt', 'a hook blocked this call: No.'],
      ['.env', 'is hidden from you'],
    ]) {
      const { result, finished } = await run(
        { ...files, [path]: 'A=1\n' },
        send(patchOf(update(path, '-A=1', '+A=2'))),
        { before },
      );
      expect(result).toContain(refusal);
      expect(finished.changes).toEqual([]);
    }
  });

  test('keeps a secret beside the change out of the request, and warns of broken syntax', async () => {
    const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
    const file = `const a = 1;\nconst token = '${token}';\nconst b = 2;\n`;
    const patch = patchOf(
      update('a.js', '@@', '-const a = 1;', '+const a = (1;', '@@', '-const b = 2;', '+const b = 3;'),
    );
    const { result, shows, sent } = await run({ 'a.js': file }, send(patch));
    expect(await shows('a.js')).toBe(`const a = (1;\nconst token = '${token}';\nconst b = 3;\n`);
    expect(result).toContain('Warning: the file no longer parses');
    expect(sent()).not.toContain(token);
  });

  test('is refused in chat, and only proposed with --no-build', async () => {
    const reply = send(patchOf(update('a.txt', '-a', '+A')));
    expect((await run({ 'a.txt': 'a\n' }, reply, { kind: 'chat', mode: 'chat' })).result).toContain(
      'not allowed in chat',
    );
    const { shows, tip } = await run({ 'a.txt': 'a\n' }, reply, { noBuild: true });
    expect(await shows('a.txt')).toBe('a\n');
    expect((await tip()).state.proposals).toMatchObject([{ name: 'edit' }]);
  });
});

test('the command may follow cd, and other commands may follow it', async () => {
  const { result } = await run(
    { 'sub/a.txt': 'a\n' },
    asCommand(patchOf(update('a.txt', '-a', '+patched')), 'cd sub && ', '\ncat a.txt'),
  );
  expect(result).toBe('Edited sub/a.txt at line 1.\npatched');
});

test('in the middle of a command, the model is told how to call it', async () => {
  const { result } = await run({}, asCommand(patchOf('*** Add File: a.txt\n+a'), 'true; '));
  expect(result).toContain('Make it the first command of its call');
});
