import { parseFindings } from '../../src/engine/actions/findings/review.ts';
import { readReview } from '../../src/engine/review-page.ts';
import { call, startPlan } from '../support/plan.ts';
import { describeConfined } from '../support/sandbox.ts';
import { projectWithModel } from '../support/server.ts';

const FILES = { 'src/a.js': 'const a = 1;\nconst b = 2;\n' };
const EDIT = call('edit', { path: 'src/a.js', old: 'b = 2', new: 'b = 3' });

test.each([
  'src/a b.js:2: high: It is wrong.',
  '- `src/a b.js:2`: **High**: It is wrong.',
  '1. **./src/a b.js:2-4: HIGH:** It is wrong.\r',
  '```\nsrc/a b.js:2: [high] - It is wrong.\n```',
])('reads the finding in %j', (line) => {
  expect(parseFindings(`Overall risk: low: one thing.\n\n${line}`)).toEqual({
    findings: [{ path: 'src/a b.js', line: 2, severity: 'high', text: 'It is wrong.' }],
    summary: 'Overall risk: low: one thing.',
  });
});

test.each([
  '',
  'Looks risky to me.',
  'a.js:1: low: Fine.\nb.js:2: critical: Loses data.',
  'a.js:2 loses data\nNo findings.',
  '1. **High** - `a.txt:5`: data is lost\na.txt:1: low: Unused.',
  'a.txt:1: low: Unused.\n  - _High_: a.txt, line 5, loses data.',
  'No findings in the tests.\n**High:** `a.txt:5` loses data.',
  'No findings in the tests. The rest loses data.',
])('%j is no whole review', (answer) => expect(parseFindings(answer).problem).toBeDefined());

test('prose may name a place', () => {
  expect(parseFindings('I followed the low-level call at a.js:2.\n**No findings.**').problem).toBeUndefined();
});

test('findings on the pending changes are checked, printed, kept as comments and gated', async () => {
  const findings = 'Two things.\nsrc/a.js:1: low: Unused.\nsrc/a.js:2: medium: Off by one.\n  Use 2.';
  const plan = await startPlan(FILES, [EDIT, 'Done.', 'src/a.js:9: high: No.', findings, findings, 'Hm.', 'Hm.']);
  const { id } = await plan.tell('Make b three');
  expect(await plan.project.run(['review', '--exit-code'])).toMatchObject({
    code: 1,
    stdout: 'Two things.\n\nsrc/a.js:2: medium: Off by one.\n  Use 2.\nsrc/a.js:1: low: Unused.\n',
  });
  expect(plan.sent(2)).toMatch(/Make b three.*\+const b = 3/);
  expect(plan.sent(2)).not.toContain('Done.');
  expect(plan.sent(3)).toContain('src/a.js has no line 9.');
  const { findings: listed } = await plan.project.json('review', '--exit-code', '--severity', 'high');
  expect(listed[1]).toEqual({ path: 'src/a.js', line: 1, severity: 'low', text: 'Unused.' });

  expect(await plan.project.run(['review'])).toMatchObject({ code: 4, stdout: 'Hm.\n\n' });
  expect(readReview(plan.place()).comments[0]).toMatchObject({ severity: 'medium', anchor: { code: 'const b = 3;' } });
  expect((await plan.tip()).id).toBe(id);
});

describeConfined('the pending changes', () => {
  test("are what a review's commands see, and stay as they were", async () => {
    const trial = call('bash', { command: 'tail -1 src/a.js; echo trial > src/a.js' });
    const plan = await startPlan(FILES, [EDIT, 'Done.', trial, 'No findings.']);
    await plan.tell('Make b three');
    await plan.project.plank('review', '--exit-code');
    expect(plan.model.requests[3].messages.at(-1).content).toBe('const b = 3;\n[Dropped: src/a.js (modified).]');
    expect([await plan.shows('src/a.js'), plan.project.read('src/a.js')]).toEqual([
      'const a = 1;\nconst b = 3;\n',
      FILES['src/a.js'],
    ]);
  });
});

describeConfined('a git range', () => {
  test('is reviewed from where it parted, with commands on its own files, and nothing changes', async () => {
    const command = 'cat new.js src/a.js; ls; echo trial > src/a.js; touch made; git commit -qam Trial';
    const script = [call('bash', { command }), 'No findings.'];
    const { project, model } = await projectWithModel({ ...FILES, '.plankignore': 'secret\n' }, script);
    project.git('checkout', '-qb', 'feature');
    for (const [path, text] of [
      ['src/a.js', 'theirs\n'],
      ['new.js', 'fresh\n'],
      ['secret', 'hunter2\n'],
    ])
      project.write(path, text);
    project.git('add', '-A');
    project.git('commit', '-qm', 'Add the feature');
    project.git('checkout', '-q', 'main');
    project.write('later.js', 'later\n');
    project.git('add', '-A');
    project.git('commit', '-qm', 'Go on');

    expect(await project.plank('review', 'main..feature', '--exit-code')).toBe('No findings.\n');
    const sent = JSON.stringify(model.requests[0].messages.at(-1));
    expect(sent).toMatch(/Add the feature.*secret changed, and is hidden.*\+theirs/);
    expect(sent).not.toMatch(/hunter2|later\.js/);
    expect(model.requests[1].messages.at(-1).content).toMatch(/^fresh\ntheirs\nnew\.js\nsrc\n\[Dropped: made/);
    expect(project.git('status', '--porcelain') + project.git('log', '-1', '--format=%s')).toBe('Go on\n');
    expect(await project.run(['review', 'mian'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no commit named mian'),
    });
  });
});

test('a piped diff is refused, so that no gate passes without reading it', async () => {
  const { project } = await projectWithModel(FILES);
  const input = '+const b = 3;\n';
  expect(await project.run(['review', '--exit-code'], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('plank chat'),
  });
  expect((await project.run(['review', '--no-stdin'], { input })).code).toBe(0);
});
