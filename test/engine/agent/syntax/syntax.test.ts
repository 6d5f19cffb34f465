import { definitionsIn } from '../../../../src/engine/agent/syntax/definitions.ts';
import { brokenSyntax, errorsIn } from '../../../../src/engine/agent/syntax/syntax.ts';
import { withTree } from '../../../../src/engine/agent/syntax/tree.ts';
import { call, startPlan } from '../../../support/plan.ts';

const readSyntax = (path, text) =>
  withTree(path, text, (root) => ({ errors: errorsIn(root), definitions: definitionsIn(root) }));

const names = ({ definitions }) =>
  definitions.map(({ parent, name }) => (parent ? `${parent}.${name}` : name)).join(' ');

test.each([
  [
    'a.js',
    "const fs = require('fs');\nexport const f = () => { const local = 1; };\nclass A { m() {} }\nlet v;",
    'f A A.m v',
  ],
  ['a.ts', 'export interface I { x: 1 }\ntype T = 1;\nenum E {}\nexport default function f(): void {}', 'I T E f'],
  ['a.py', 'LIMIT = 3\n@cached\ndef f(x):\n    y = 1\nclass A:\n    def m(self): pass\n', 'LIMIT f A A.m'],
  ['a.go', 'package p\ntype T struct{}\nconst (\n A = 1\n)\nfunc (t T) M() {}\nfunc F() {}\n', 'T A M F'],
  ['a.rs', 'struct S;\nimpl S { fn new() -> S { S } }\npub fn f() {}', 'S S S.new f'],
  ['A.java', 'class A { A() {} int m() { return 1; } }', 'A A.A A.m'],
  ['a.c', 'typedef int id;\nstatic char *f(int x) { return 0; }', 'id f'],
  ['a.rb', 'module M\n  class A\n    def m; end\n  end\nend\n', 'M M.A A.m'],
  ['a.php', '<?php\nclass A { function m() {} }\nfunction f() {}', 'A A.m f'],
  ['a.cs', 'namespace N { class A { void M() {} } }', 'A A.M'],
  ['a.sh', 'f() { echo; }\n', 'f'],
])('lists the definitions of %s', async (path, text, expected) => {
  const syntax = await readSyntax(path, text);
  expect([names(syntax), syntax.errors]).toEqual([expected, []]);
});

test('gives the lines and the signature, whatever the line endings and the accents', async () => {
  const text = '// é🙂\r\n\r\nexport async function café(\r\n  a,\r\n) {\r\n  return a;\r\n}\r\n';
  expect((await readSyntax('a.js', text)).definitions).toEqual([
    { name: 'café', kind: 'function', line: 3, endLine: 7, signature: 'export async function café( a, )' },
  ]);
});

test('gives nothing for a kind of file that it has no grammar for, or a huge one', async () => {
  expect(await readSyntax('notes.txt', '(')).toBeUndefined();
  expect(await readSyntax('a.js', 'x;'.repeat(1 << 20))).toBeUndefined();
});

test('reports an error only in a file that had none', async () => {
  expect(await brokenSyntax('a.js', '', 'let a;\nf(1;\n')).toBe('a missing ")" at line 2: f(1;');
  expect(await brokenSyntax('a.py', '', 'x = 1\ndef f(x)\n    return x\n')).toMatch('at line 2');
  expect(await brokenSyntax('a.js', 'g(;', 'f(1;')).toBeUndefined();
  expect(await brokenSyntax('a.js', 'g(;', 'f(1);')).toBeUndefined();
});

test('the model is warned of a file that it broke, until it is mended', async () => {
  const edit = (old, text) => call('edit', { path: 'a.js', old, new: text });
  const { tell, model } = await startPlan({ 'a.js': 'f(1);\n' }, [
    edit('1)', '2'),
    edit('2', '3'),
    edit('3', '4)'),
    'Done.',
  ]);
  await tell('Go');
  const results = model.requests.at(-1).messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => /Warning: the file (.*), with/.exec(content)?.[1])).toEqual([
    'no longer parses',
    'still does not parse',
    undefined,
  ]);
});
