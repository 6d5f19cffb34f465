import { mergeFinely } from '../../../../src/engine/actions/land/fine-merge.ts';
import { FILE } from '../../../../src/vfs/changeset.ts';
import { mergeVersions } from '../../../../src/vfs/merge.ts';

/** In a text, `«base|ours|theirs|merged»` stands for what each version has there. */
const versionsOf = (text) => [0, 1, 2, 3].map((at) => text.replace(/«(.*?)»/gs, (_, all) => all.split('|')[at]));

const MERGES = {
  'imports, in JavaScript': ['a.js', "import { a«|, b|, c|, b, c» } from './x.js';\n"],
  'parameters and arguments': ['a.js', 'function f(«|a|b|a, b») {\n  return g(1«|, a|, b|, a, b»);\n}\n'],
  'a name and a value in one line': ['a.js', 'const «total|sum|total|sum» = price * «2|2|3|3»;\n'],
  'functions at the end of a file': [
    'a.js',
    'start();\n«|\nfunction a() {\n  log();\n}\n|\nfunction b() {\n  log();\n}\n|\nfunction a() {\n  log();\n}\n\nfunction b() {\n  log();\n}\n»',
  ],
  'first statements': ['a.js', 'function f() {\n«|  a();\n|  b();\n|  a();\n  b();\n»  end();\n}\n'],
  'first items': ['a.js', 'f([«|1, |2, |1, 2, »0]);\n'],
  'a list that one side spreads over lines': ['a.js', 'f(«a|\n  a,\n  b,\n|a, c|\n  a,\n  b, c\n»);\n'],
  'the same import among others': [
    'a.js',
    "«|import 'a';\nimport 'x';\n|import 'x';\nimport 'b';\n|import 'a';\nimport 'x';\nimport 'b';\n»start();\n",
  ],
  'an edit to code that the other side puts in a block': [
    'a.js',
    'function f() {\n«  a();\n  b(1);|  if (ok) {\n    a();\n    b(1);\n  }|  a();\n  b(2);|  if (ok) {\n    a();\n    b(2);\n  }»\n}\n',
  ],
  'elements with one name': [
    'a.jsx',
    'x = (\n  <p>\n    <R a />\n«|    <R b />\n|    <R c />\n|    <R b />\n    <R c />\n»  </p>\n);\n',
  ],
  'CRLF and accents': ['a.js', 'f(\r\n  "é",\r\n«|  "ü",\r\n|  "ñ",\r\n|  "ü",\r\n  "ñ",\r\n»);\r\n'],
  'members of a TypeScript interface': ['a.ts', 'interface A {\n  a: 1;\n«|  b: 2;\n|  c: 3;\n|  b: 2;\n  c: 3;\n»}\n'],
  'dependencies in JSON': [
    'package.json',
    '{\n  "a": "1"«|,\n  "b": "2"|,\n  "c": "3"|,\n  "b": "2",\n  "c": "3"»\n}\n',
  ],
  'imports, fields and cases, in Go': [
    'a.go',
    'package a\n\nimport (\n\t"fmt"\n«|\t"io"\n|\t"os"\n|\t"io"\n\t"os"\n»)\n\ntype T struct {\n\tA int\n«|\tB int\n|\tC int\n|\tB int\n\tC int\n»}\n\n' +
      'func f(a int«|, b int|, c int|, b int, c int») {\n\tswitch a {\n\tcase 1:\n\t\tone()\n«|\tcase 2:\n\t\ttwo()\n|\tcase 3:\n\t\tthree()\n|\tcase 2:\n\t\ttwo()\n\tcase 3:\n\t\tthree()\n»\t}\n}\n',
  ],
  'methods of two Go types with one name': [
    'a.go',
    'package a\n«|\nfunc (a A) Len() {}\n|\nfunc (b B) Len() {}\n|\nfunc (a A) Len() {}\n\nfunc (b B) Len() {}\n»',
  ],
  'uses, derives, variants and arms, in Rust': [
    'a.rs',
    'use a::{A«|, B|, C|, B, C»};\n\n#[derive(Debug«|, Clone|, Eq|, Clone, Eq»)]\nenum E {\n    A,\n«|    B,\n|    C,\n|    B,\n    C,\n»}\n\n' +
      'fn f(e: E) -> u8 {\n    // By kind.\n    match e {\n        E::A => 1,\n«|        E::B => 2,\n|        E::C => 3,\n|        E::B => 2,\n        E::C => 3,\n»    }\n}\n',
  ],
  'Rust tests with their attributes': [
    'a.rs',
    'fn f() {}\n«|\n#[test]\nfn a() {}\n|\n#[test]\nfn b() {}\n|\n#[test]\nfn a() {}\n\n#[test]\nfn b() {}\n»',
  ],
  'parameters and their documentation, in Python': [
    'a.py',
    'def f(a«|, b=1|, c=2|, b=1, c=2»):\n    """Does it.\n\n«|    :param b: B.\n|    :param c: C.\n|    :param b: B.\n    :param c: C.\n»    """\n    return a\n',
  ],
  'entries in a changelog': ['CHANGES.md', '# New\n\n«|- One\n|- Two\n|- One\n- Two\n»- Old\n'],
};

test.each(Object.entries(MERGES))('merges %s', async (_, [path, text]) => {
  const [base, ours, theirs, merged] = versionsOf(text);
  const [old, mine, yours] = [base, ours, theirs].map((one) => ({ bytes: Buffer.from(one), mode: FILE }));
  expect(mergeVersions({ base: old, ours: mine, theirs: yours }, { ours: 'a', theirs: 'b' }).conflicted).toBe(true);
  expect(await mergeFinely(path, base, ours, theirs)).toBe(merged);
  expect(await mergeFinely(path, base, theirs, ours)).toBeDefined();
});

const CONFLICTS = {
  'one value': ['a.js', 'const a = «1|2|3»;\n'],
  'two methods called on one value': ['a.js', 'function f(s) {\n  return «s|s.toLowerCase()|s.toUpperCase()»;\n}\n'],
  'one value passed to two functions': ['a.py', 'x = «a.b|floor(a.b)|ceil(a.b)»\n'],
  'one argument passed to two functions': ['a.js', 'f(1, «a|g(a, 1)|g(a, 2)»);\n'],
  'two terms added to one value': ['a.js', 'x = «a * b|a * b + 1|a * b + 2»;\n'],
  'parts of one version number': ['package.json', '{ "version": "«1.2.3|2.2.3|1.2.4»" }\n'],
  'an edit and a deletion': ['a.go', 'package a\n\nfunc f() {\n\tg()\n«\th(1)\n||\th(2)\n»}\n'],
  'two definitions of one name': ['a.rs', 'fn f() {}\n«|fn g() { 1 }\n|fn g() { 2 }\n»'],
  'two values for a new key': ['a.json', '{ "a": 1«|, "b": 2|, "b": 3» }\n'],
  'two values for a new key in YAML': ['a.yml', 'a: 1\n«|b: 2\n|b: 3\n»'],
  'two values for a new key in a file with no grammar': ['a.toml', 'a = 1\n«|b = 2\n|b = 3\n»'],
  'additions that do not parse together': ['a.js', 'if (a) b();«| else c();| else d();»\n'],
  'edits whose precedence would change': ['a.py', 'x = «a|a * 2|a + 1»\n'],
  'a side that does not parse': ['a.js', 'f(a«|, b(|, c»);\n'],
};

test.each(Object.entries(CONFLICTS))('leaves a conflict for %s', async (_, [path, text]) => {
  const [base, ours, theirs] = versionsOf(text);
  expect(await mergeFinely(path, base, ours, theirs)).toBeUndefined();
});
