import { guided } from './guided.ts';

const fn = (name, value) => `export function ${name}() {\n  return ${value};\n}\n`;
const SHOP = {
  'src/tax.js': fn('taxRate', 1),
  'src/post.js': fn('postage', 1),
  'test/tax.test.js': "import { taxRate } from '../src/tax.js';\n",
};

test.each(['taxRate should be 2', 'The tax is too low', 'Fix tax.js', 'Make test/tax.test.js pass'])(
  'finds the file for "%s" without asking',
  async (prompt) => {
    const { tell, changed } = guided(SHOP, [fn('taxRate', 2)]);
    await tell(prompt);
    expect(changed()).toEqual(['src/tax.js']);
  },
);

test.each([
  [true, 'src/post.js', fn('postage', 2)],
  [false, 'I would change `src/post.js`, not src/tax.js.', `\`\`\`\n${fn('postage', 2)}\`\`\``],
])('in doubt, lets the model choose among real paths (steers: %s)', async (steers, ...answers) => {
  const { tell, changed, requests } = guided(SHOP, answers, { steers });
  await tell('Parcels are too cheap');
  expect(changed()).toEqual(['src/post.js']);
  expect(requests[0].choices).toEqual(steers ? ['src/post.js', 'src/tax.js'] : undefined);
});

test('stays with the last file when a follow-up names none', async () => {
  const { tell, read } = guided(SHOP, [fn('postage', 2), fn('postage', 3)]);
  await tell('Raise postage');
  await tell('Higher');
  expect(await read('src/post.js')).toBe(fn('postage', 3));
});

test('never shows a hidden file, or one that was not loaded where the plan forbids that', async () => {
  const hiding = guided({ 'secret.js': fn('taxRate', 1) }, [], { hidden: (path) => path === 'secret.js' });
  const strict = guided(SHOP, [], { config: { 'auto-load-context': false } });
  expect(await hiding.tell('Fix taxRate in secret.js')).toMatch('could not tell which file');
  expect(await strict.tell('Fix taxRate')).toMatch('could not tell which file');
});

test('creates a file that the task names, or asks for a name', async () => {
  const { tell, changed } = guided(SHOP, [fn('fee', 1), 'hello.py', 'print("hello")']);
  await tell('Create src/fee.js for Node.js, which reads rates.json');
  await tell('Write a Python script that says hello');
  expect(changed()).toEqual(['hello.py', 'src/fee.js']);
});

test('changes several named files in one growing conversation', async () => {
  const { tell, changed, requests } = guided(SHOP, [fn('taxRate', 2), fn('postage', 2)]);
  await tell('Double the numbers in src/tax.js and src/post.js');
  expect(changed()).toEqual(['src/post.js', 'src/tax.js']);
  expect(requests[1].messages[0]).toEqual(requests[0].messages[0]);
});

test.each([
  ['Rename taxRate to vatRate', []],
  ['Rename the function `taxRate()` in src/tax.js to `vatRate`, and update its callers.', []],
  ['Rename taxRate to vatRate and tidy it', [fn('vatRate', 1)]],
])('carries "%s" to the code that uses the name, and to nothing else', async (prompt, answers) => {
  const other = 'export const local = (taxRate) => taxRate;\n';
  const user = "import { taxRate } from './tax.js';\nconst taxRates = ['é🙂 taxRate', taxRate()];\n";
  const files = { ...SHOP, 'src/user.js': user, 'src/other.js': other };
  const { tell, read, changed } = guided(files, answers);
  await tell(prompt);
  expect(await read('src/tax.js')).toBe(fn('vatRate', 1));
  expect(changed()).toEqual(['src/tax.js', 'src/user.js', 'test/tax.test.js']);
  expect(await read('src/user.js')).toBe(user.replace('{ tax', '{ vat').replace(', tax', ', vat'));
});

test('renames a method and its own calls, and leaves other words alone', async () => {
  const text = 'class A:\n    def get(self):\n        return self.get() or "get"\n';
  const { tell, read } = guided({ 'a.py': text }, []);
  await tell('Rename the method A.get to fetch');
  expect(await read('a.py')).toBe(text.replaceAll('get(', 'fetch('));
});

test('moves and deletes files, and has their importers updated', async () => {
  const { tell, read, changed } = guided(SHOP, [' move', ' delete', "import { taxRate } from '../src/vat.js';\n"]);
  await tell('Rename src/tax.js to vat.js. Delete src/post.js.');
  expect(changed()).toEqual(['src/post.js', 'src/tax.js', 'src/vat.js', 'test/tax.test.js']);
  expect([await read('src/vat.js'), await read('src/post.js')]).toEqual([SHOP['src/tax.js'], undefined]);
});

test('does not offer to delete a file for what is to go from it', async () => {
  const { tell, calls } = guided(SHOP, [fn('postage', 2)]);
  await tell("Delete src/post.js's unused imports");
  expect(calls).toEqual(['write']);
});

test.each([
  ['Do not rename src/post.js to mail.js', [' edit', ' keep', ' move']],
  ['Do not delete src/post.js', [' edit', ' keep', ' delete']],
  ["Don't touch src/post.js", [' edit', ' keep']],
  ['Delete src/post.js', [' edit', ' keep', ' delete']],
])('leaves the file of "%s" alone if the model says so', async (prompt, choices) => {
  const { tell, changed, requests, stops } = guided({ 'src/post.js': fn('postage', 1) }, [' keep']);
  await tell(prompt);
  expect([changed(), requests.map((request) => request.choices)]).toEqual([[], [choices]]);
  expect(stops).toEqual([['The model made no change.', 'unfinished']]);
});

test.each([
  ['Have src/post.js add the tax, by calling taxRate from src/tax.js', ['src/post.js']],
  ['Drop the call to round from src/tax.js. Fix src/post.js', ['src/post.js', 'src/tax.js']],
  ['Extract the callback taxRate from src/tax.js. Fix src/post.js', ['src/post.js', 'src/tax.js']],
])('only shows a file that defines what is taken from it: "%s"', async (prompt, files) => {
  const rewrites = [...(files.length > 1 ? [fn('taxRate', 2)] : []), fn('postage', 2)];
  const { tell, changed } = guided(SHOP, [' edit', ...rewrites]);
  await tell(prompt);
  expect(changed()).toEqual(files);
});

test('a question that names a file is answered', async () => {
  const { tell, changed } = guided(SHOP, ['It gives the rate.']);
  expect([await tell('What does src/tax.js do?'), changed()]).toEqual(['It gives the rate.', []]);
});

test("a script's usage comment is no demonstration", async () => {
  const script = '#!/bin/sh\n# Usage: deploy.sh HOST\nscp a "$1"\n';
  const { tell, read } = guided({}, [script]);
  await tell('Create deploy.sh');
  expect(await read('deploy.sh')).toBe(script);
});

test('renames nothing by itself that the model does not confirm', async () => {
  const { tell, changed } = guided(SHOP, Array(5).fill(SHOP['src/tax.js']), { renames: false });
  await tell('Rename taxRate to vatRate');
  expect(changed()).toEqual([]);
});

test.each([
  [' edit', fn('postage', '1 /* pence */'), ['src/post.js']],
  [' answer', 'It takes none.', []],
])('lets the model say whether a description is to be written down:%s', async (aim, answer, files) => {
  const { tell, changed } = guided(SHOP, [aim, answer]);
  await tell('Describe the arguments of postage in a comment in src/post.js');
  expect(changed()).toEqual(files);
});

// `total` is to be renamed where it is written `TOTAL`, and `KEYED` is a shorthand that keeps its key.
test.each([
  {
    'cart.js': `export function TOTAL(order) {\n  return order.total + order?.total + f({ total: 1 }, { KEYED });\n}\nconst g = (total) => total;\nfunction h({ total }) {\n  return total;\n}\nfunction k() {\n  for (const total of []) total;\n  {\n    let total;\n  }\n  return TOTAL;\n}\n`,
    'a.js':
      "import {\n  TOTAL,\n} from './cart.js';\nlog(TOTAL(order), order.total);\nconst a = {\n  total() {},\n};\n",
    'b.js': "import * as cart from './cart.js';\nimport { total } from './other.js';\nlog(cart.TOTAL(), total());\n",
    'c.js': "import { TOTAL as t } from './cart.js';\nexport { TOTAL } from './cart.js';\n",
  },
  {
    'cart.js': 'function TOTAL() {}\nmodule.exports = { TOTAL };\n',
    'a.js': "const { TOTAL } = require('./cart');\nconst cart = require('./cart');\nTOTAL(cart.TOTAL, order.total);\n",
  },
  {
    'cart.py':
      'def TOTAL(order):\n    return order.total + f(total=TOTAL)\n\n\ndef g(items):\n    total = 0\n    return total\n\n\ndef h(total=TOTAL):\n    return [total for total in total]\n',
    'a.py': 'import cart\nfrom cart import TOTAL\n\nprint(TOTAL(order), cart.TOTAL, order.total)\n',
  },
])('a rename knows scope, %#', async (files) => {
  const spelt = (name, keyed) =>
    Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path, text.replaceAll('TOTAL', name).replace('KEYED', keyed)]),
    );
  const { tell, read } = guided(spelt('total', 'total'), []);
  await tell('Rename total to sum everywhere');
  for (const [path, text] of Object.entries(spelt('sum', 'total: sum'))) expect(await read(path)).toBe(text);
});

test.each([
  ['chat', 'Is taxRate right'],
  ['tell', 'What does taxRate do?'],
])('only answers in %s "%s", with the file that it is about and no tools', async (mode, prompt) => {
  const { tell, requests, changed } = guided(SHOP, ['It gives 1.'], { mode });
  expect([await tell(prompt), changed()]).toEqual(['It gives 1.', []]);
  expect(requests[0]).toMatchObject({
    tools: [],
    messages: [{ content: expect.stringMatching(/^src.tax.js/) }, { content: prompt }],
  });
});

test('mends the code under a failing test, and only shows the test', async () => {
  const { tell, changed, asked } = guided(SHOP, [fn('taxRate', 2)]);
  await tell('Fix the failing test');
  expect([changed(), asked(0)]).toEqual([['src/tax.js'], expect.stringContaining('test/tax.test.js')]);
});

describe('a model that cannot look around is shown', () => {
  const files = { 'src/fee.js': 'export function fee() {}\n', 'test/cart.test.js': "test('a cart', () => {});\n" };

  test('the subject of a new test, and another test', async () => {
    const { tell, asked } = guided(files, ['fee();\n']);
    await tell('Write a test for fee in test/fee.test.js');
    expect(asked(0)).toMatch(/a cart.*export function fee/s);
  });

  test.each([
    ['what does fee do?', /export function fee/],
    ['what is this project for?', /src\/fee\.js: fee/],
    ['what is a monad?', /^what is a monad\?$/],
  ])('what it needs for: %s', async (question, shown) => {
    const { tell, requests } = guided(files, ['An answer.'], { mode: 'chat' });
    await tell(question);
    expect(requests[0].messages[0].content).toMatch(shown);
  });
});
