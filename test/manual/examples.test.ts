// Runs the manual's shell examples as they are written, on the example project and a scripted model.
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { call } from '../support/plan.ts';
import { BIN, createProject, REPOSITORY, temporaryDir } from '../support/project.ts';
import { describeConfined } from '../support/sandbox.ts';
import { startModel } from '../support/server.ts';

const fixBy = (text) => [call('edit', { path: 'src/cart.js', old: 'sum += item.price;', new: text }), 'Fixed.'];
const FIX = fixBy('sum += item.price * item.quantity;');

/** A clone of the example project, with `plank` on its path. */
function shop(model, origin) {
  const bin = temporaryDir();
  symlinkSync(BIN, join(bin, 'plank'));
  const project = createProject({}, { env: { ...model.env, PATH: `${bin}:${process.env.PATH}` } });
  cpSync(join(REPOSITORY, 'examples/shop'), project.root, { recursive: true });
  project.git('add', '-A');
  project.git('commit', '-qm', 'Add the shop');
  if (origin) project.git('remote', 'add', 'origin', origin);
  return project;
}

/** Runs the block of a page that holds `text`, and gives what it printed. */
async function runBlock(project, page, text) {
  const blocks = readFileSync(join(REPOSITORY, page), 'utf8').match(/(?<=^```sh\n).*?(?=^```)/gms);
  const script = `exec </dev/null\n${blocks.find((block) => block.includes(text)) ?? 'false'}`;
  return (await promisify(execFile)('sh', ['-ec', script], { cwd: project.root, env: project.env })).stdout;
}

describeConfined('the manual', () => {
  test("the README's commands", async () => {
    const model = await startModel([...FIX, 'Looks right.']);
    const project = shop(model);
    const output = await runBlock(project, 'README.md', 'plank rewind');
    expect(output).toMatch(/\+ +sum \+= item\.price \* item\.quantity;.*fail 0.*Looks right\./s);
    expect(JSON.stringify(model.requests.at(-1))).toContain('diff --git a/src/cart.js');
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('the guide to CI', async () => {
    const [model, origin] = [await startModel(FIX), temporaryDir()];
    const [job, person] = [shop(model, origin), shop(model, origin)];
    job.git('init', '-q', '--bare', origin);
    job.write('.plank/fix-tests.md', 'Make the tests pass.');
    await runBlock(job, 'docs/ci.md', 'plank push');
    expect(job.read('transcript.html')).toContain('Make the tests pass.');
    await runBlock(person, 'docs/ci.md', 'plank pull');
    expect(person.git('show', 'HEAD')).toContain('item.quantity');
  });

  test('the guide to prompt iteration', async () => {
    const page = 'docs/prompt-iteration.md';
    const wordy = fixBy('const { price, quantity } = item;\n    sum += price * quantity;');
    const project = shop(await startModel([...fixBy('sum += item.price * 2;'), ...wordy]));
    await runBlock(project, page, 'plank tell -f task.md\n');
    expect(await runBlock(project, page, 'plank retry --name')).toContain('fail 0');
    expect(await runBlock(project, page, 'plank diff main..')).toMatch(/-.*price \* 2;.*\+.*price \* quantity/s);
    expect(project.read('src/cart.js')).toContain('price * quantity');
  });
});
