// Runs the manual's shell examples as they are written, on the example project and a scripted model.
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { call } from '../support/plan.ts';
import { BIN, createProject, REPOSITORY, temporaryDir } from '../support/project.ts';
import { describeConfined } from '../support/sandbox.ts';
import { startModel } from '../support/server.ts';

const edit = (path, old, text) => call('edit', { path, old, new: text });
const FIX = [edit('src/cart.js', 'sum += item.price;', 'sum += item.price * item.quantity;'), 'Fixed.'];
const REDUCED = 'export const total = (items) => items.reduce((sum, item) => sum + item.price * item.quantity, 0);\n';
const addCoupon = (name, percent) =>
  edit('src/coupons.js', '  FIVER:', `  ${name}: { percent: ${percent}, minimum: 0 },\n  FIVER:`);

/** Jobs ask in any order, so the reply is the first here whose words are in the prompt. */
const TUTORIAL_REPLIES = [
  ['Review this change', 'Looks right.'],
  ['diff --git', 'Change the shop'],
  ['The tests fail', FIX[0]],
  ['Use reduce', call('write', { path: 'src/cart.js', content: REDUCED })],
  ['6.5 percent', edit('src/tax.js', 'TX: 6.25', 'TX: 6.25, WA: 6.5')],
  ['Washington', edit('src/tax.js', 'TX: 6.25', 'TX: 6.25, WA: 6')],
  ['shipping fee', edit('src/shipping.js', 'export', '/** Orders of $50 or more ship free. */\nexport')],
  ['WINTER coupon', addCoupon('WINTER', 5)],
  ['SUMMER coupon', addCoupon('SUMMER', 15)],
];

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

const blocksOf = (page) => readFileSync(join(REPOSITORY, page), 'utf8').match(/(?<=^```sh\n).*?(?=^```)/gms);

async function runScript(script, cwd, env) {
  return (await promisify(execFile)('sh', ['-ec', `exec </dev/null\n${script}`], { cwd, env })).stdout;
}

/** Runs the block of a page that holds `text`, and returns what it printed. */
function runBlock(project, page, text) {
  return runScript(blocksOf(page).find((block) => block.includes(text)) ?? 'false', project.root, project.env);
}

describeConfined('the manual', () => {
  test("the README's commands", async () => {
    const model = await startModel([...FIX, 'Looks right.']);
    const project = shop(model);
    const output = await runBlock(project, 'README.md', 'plank undo');
    expect(output).toMatch(/\+ +sum \+= item\.price \* item\.quantity;.*fail 0.*Looks right\./s);
    expect(JSON.stringify(model.requests.at(-1))).toContain('diff --git a/src/cart.js');
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('the guide to CI', async () => {
    const [model, origin] = [await startModel(FIX), temporaryDir()];
    const [job, person] = [shop(model, origin), shop(model, origin)];
    job.git('init', '-q', '--bare', origin);
    job.write('.plank/fix-tests.md', 'Make the tests pass.');
    await runBlock(job, 'docs/scripting.md', 'plank push');
    expect(job.read('transcript.html')).toContain('Make the tests pass.');
    await runBlock(person, 'docs/scripting.md', 'plank pull');
    expect(person.git('show', 'HEAD')).toContain('item.quantity');
  });

  test('the tutorial, from an empty home', async () => {
    const model = await startModel(({ messages }) => {
      const { role, content } = messages.at(-1);
      const [, reply = 'Looks right.'] =
        TUTORIAL_REPLIES.find(([prompt]) => JSON.stringify(content).includes(prompt)) ?? [];
      return role === 'tool' ? 'Done.' : reply;
    });
    const { home, env } = shop(model);
    const [install, ...steps] = blocksOf('docs/tutorial.md');
    expect(install).toContain('npm link');
    const output = await runScript(steps.join(''), REPOSITORY, env);

    expect(output).toMatch(
      /\+ +sum \+= item\.price \* item\.quantity;.*fail 0.*-.*WA: 6\b.*\+.*WA: 6\.5.*Looks right\./s,
    );
    const read = (path) => readFileSync(join(home, 'shop', path), 'utf8');
    expect(read('src/tax.js')).toContain('WA: 6.5');
    expect(read('src/coupons.js')).toMatch(/SUMMER.*WINTER/s);
    expect(read('src/shipping.js')).toContain('ship free');
    expect(read('src/cart.js')).toBe(REDUCED);
  });
});
