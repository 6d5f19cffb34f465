import { call, startPlan } from '../../../support/plan.ts';

const fn = (name, value) => `export function ${name}() {\n  return ${value};\n}\n`;
const FILES = {
  'src/tax.js': `${fn('taxRate', 1)}\n${fn('isTaxed', true)}`,
  'src/post.js': `import { taxRate } from './tax.js';\n\n${fn('postage', 'taxRate()')}`,
  'test/tax.test.js': "import { taxRate } from '../src/tax.js';\nassert.equal(taxRate(), 2);\n",
};
const write = (path, content) => call('write', { path, content });
const small = (script) => startPlan(FILES, script, { model: 'smollm3', actions: 'native' });

test('is shown the likely file, few tools, and no absolute path', async () => {
  const { tell, model, sent, project } = await small([write('src/tax.js', fn('taxRate', 2)), 'Done.']);
  await tell('taxRate should be 2');
  expect(sent(0)).toContain('isTaxed');
  expect(sent(0)).not.toContain(project.root);
  const tools = model.requests[0].tools.map((tool) => tool.function.name);
  expect(tools).toEqual(['read', 'write', 'edit', 'remove', 'move', 'list', 'search', 'bash']);
});

test('a write of one function keeps the rest of the file', async () => {
  const { tell, shows } = await small([write('src/tax.js', fn('taxRate', 2)), 'Done.']);
  await tell('taxRate should be 2');
  expect(await shows('src/tax.js')).toBe(FILES['src/tax.js'].replace('1', '2'));
});

test("a larger model's write is taken as it is", async () => {
  const { tell, shows, sent } = await startPlan(FILES, [write('src/tax.js', fn('taxRate', 2)), 'Done.']);
  await tell('taxRate should be 2');
  expect(await shows('src/tax.js')).toBe(fn('taxRate', 2));
  expect(sent(0)).not.toContain('isTaxed');
});

test.each([
  ['does not parse', call('edit', { path: 'src/tax.js', old: 'return 1', new: 'return (1' })],
  ['changes an assertion', write('test/tax.test.js', FILES['test/tax.test.js'].replace('2', '1'))],
])('a call that %s is refused', async (fault, reply) => {
  const { tell, sent, shows } = await small([call('read', { path: 'test/tax.test.js' }), reply, 'Done.', 'Done.']);
  expect((await tell('Make the failing test pass')).exitCode).toBe(4);
  expect(sent()).toContain(`Nothing was written. That ${fault}`);
  for (const [path, text] of Object.entries(FILES)) expect(await shows(path)).toBe(text);
});

test('a task that is answered in prose is asked for once more, and a question is not', async () => {
  const { tell, model, sent } = await small(['Sure.', 'No.', 'It is 1.']);
  await tell('Raise the tax rate');
  expect([model.requests.length, sent()]).toEqual([2, expect.stringContaining('No file has changed yet')]);
  expect((await tell('What does src/tax.js give?')).answer).toBe('It is 1.');
  expect(model.refusals).toEqual([]);
});

test('is told once of each file that still uses a name that it took out', async () => {
  const renamed = (path) => write(path, FILES[path].replaceAll('taxRate', 'vatRate'));
  const { tell, model, shows } = await small([renamed('src/tax.js'), 'Done.', renamed('src/post.js'), 'Done.', 'No.']);
  await tell('Rename taxRate to vatRate in src/tax.js');
  expect(JSON.stringify(model.requests.at(-1).messages).match(/[\w/.]+(?= still uses taxRate)/g)).toEqual([
    expect.stringMatching(/src\/post.js$/),
    expect.stringMatching(/test\/tax.test.js$/),
  ]);
  expect([await shows('src/post.js'), model.refusals]).toEqual([expect.stringContaining('vatRate()'), []]);
});

test('renaming a method does not let its class go', async () => {
  const text = 'class Queue:\n    def put(self):\n        pass\n\n    def take(self):\n        pass\n';
  const script = [write('q.py', 'def add(self):\n    pass\n'), 'Done.', 'Done.'];
  const { tell, shows } = await startPlan({ 'q.py': text }, script, { model: 'smollm3', actions: 'native' });
  await tell('Rename Queue.put to add in q.py');
  expect(await shows('q.py')).toMatch(/^class Queue:.*def take/s);
});

test.each([
  ['deploy.sh', '#!/bin/sh\nusage() { :; }\n# Usage: deploy.sh HOST\nscp a "$1"\n'],
  ['pkg/__init__.py', ''],
])('%s is written as it was given', async (path, content) => {
  const { tell, shows } = await small([write(path, content), 'Done.']);
  await tell(`Create ${path}`);
  expect(await shows(path)).toBe(content);
});

test('an exact edit may take a definition out, whatever the words', async () => {
  const { tell, shows } = await small([
    call('edit', { path: 'src/tax.js', old: fn('isTaxed', true), new: '' }),
    'Done.',
  ]);
  await tell('We have no need of isTaxed in src/tax.js');
  expect(await shows('src/tax.js')).not.toContain('isTaxed');
});

test('a file that it has not seen is not written over', async () => {
  const { tell, shows, sent, project } = await small([write('NOTES.md', 'New\n'), 'Done.', 'Done.']);
  project.write('NOTES.md', 'Old\n');
  await tell('Document src/tax.js');
  expect([await shows('NOTES.md'), sent()]).toEqual(['Old\n', expect.stringContaining('Read it first')]);
});

test('continue goes by the task that it continues', async () => {
  const { tell, goOn, shows } = await small([call('list', {}), write('src/tax.js', fn('taxRate', 1)), 'Done.']);
  await tell('Remove isTaxed from src/tax.js', { maxSteps: 1 });
  await goOn();
  expect(await shows('src/tax.js')).toBe(fn('taxRate', 1));
});
