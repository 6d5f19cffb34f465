import { describeInBrowser, openPage } from '../../support/browser.ts';
import { numbered } from '../../support/changes.ts';
import { until } from '../../support/project.ts';
import { projectToReview, servePage } from '../../support/review.ts';

const TAG = '<script>alert(1)</script>';

async function review(project, ...args) {
  const run = await servePage(project, ...args);
  const { page, problems } = await openPage(run.url);
  await page.waitForSelector('.hunk.cursor');
  const texts = (selector) => page.locator(selector).allTextContents();
  const said = (text) => page.waitForSelector(`#toast:has-text(${JSON.stringify(text)})`, { state: 'attached' });
  return { run, page, problems, texts, said };
}

describeInBrowser('the review page', () => {
  test('settles hunks and files from the keyboard, and shows the prompt behind each', async () => {
    const { project, tell } = await projectToReview({ a: numbered(40), b: 'old\n' });
    await tell('First', { a: numbered(40, { 2: 'two', 20: 'twenty' }), b: null, c: 'new\n' });
    await tell('Second', { a: numbered(40, { 2: 'two', 20: 'twenty', 38: 'late' }) });
    const { run, page, problems, texts, said } = await review(project);
    expect(await texts('.file.cursor .origin')).toEqual(['First', 'First', 'Second']);

    await page.keyboard.type('ja');
    await said('Applied a hunk of a.');
    expect(project.read('a')).toBe(numbered(40, { 20: 'twenty' }));
    expect(await texts('.file.cursor .origin')).toEqual(['First', 'Second']);
    await page.keyboard.press('r');
    await said('Rejected a hunk of a.');
    expect(await texts('.file.cursor .code.added')).toEqual(['two']);

    await page.keyboard.press('n');
    await page.waitForSelector('.file.cursor[aria-label=b]');
    await page.keyboard.press('R');
    await said('Rejected b.');
    await page.click('text=Apply all');
    await page.keyboard.press('Enter');
    await said('Applied 2 files.');
    expect(project.read('a')).toBe(numbered(40, { 2: 'two', 20: 'twenty' }));
    expect([project.read('b'), project.read('c')]).toEqual(['old\n', 'new\n']);
    expect(await texts('#empty')).toEqual(['Nothing is pending.']);
    expect(problems).toEqual([]);

    run.child.kill('SIGINT');
    expect((await run.done).code).toBe(0);
    await said('Plank has stopped serving this page');
  });

  test('sends comments to its own branch, and keeps them through a reload, moved lines and a failure', async () => {
    const { project, model, script, tell } = await projectToReview({ 'a.txt': 'one\ntwo\n' });
    await tell('Translate', { 'a.txt': 'one\nzwei\n' });
    const { page, problems, texts, said } = await review(project);
    await page.click('.number.added');
    await page.keyboard.type('French, rather');
    await page.reload();
    expect(await page.inputValue('.comment textarea')).toBe('French, rather');

    project.write('a.txt', 'zero\none\ntwo\n');
    await page.reload();
    await page.waitForSelector('.comment textarea[aria-label="Comment on line 3"]');
    await project.plank('new', 'elsewhere');

    const send = async () => {
      await page.keyboard.press('s');
      await page.keyboard.press('Control+Enter');
    };
    model.push({ status: 401, body: 'No such key' });
    await send();
    await said('No such key');
    script({ 'a.txt': 'zero\none\ndeux\n' }, 'It is French now.');
    await send();
    await said('The model has answered.');
    expect(JSON.stringify(model.requests.at(-1).messages)).toContain('In a.txt line 3:\\n> zwei\\nFrench, rather');
    expect([await texts('.code.added'), await texts('.comment')]).toEqual([['deux'], []]);
    expect(await page.textContent('#latest')).toContain('It is French now.');
    expect(project.read('a.txt')).toBe('zero\none\ntwo\n');
    expect(problems).toEqual([]);
  });

  test('compares branches, keeps text as text, and changes its theme and layout', async () => {
    const path = '"><img src=x onerror=alert(1)>/<b>.html';
    const { project, tell } = await projectToReview({ a: 'zero\n' });
    await tell('One way', { a: 'one\n' });
    await project.plank('fork', '1', '--name', 'other');
    await tell(`Add ${TAG}`, { a: 'un\n', [path]: `${TAG}\n` }, `Added ${TAG}`);
    const { page, problems, texts } = await review(project, 'main..other');
    await page.waitForSelector('.split');
    expect([await texts('.code.removed'), await texts('.code.added')]).toEqual([['one'], [TAG, 'un']]);
    expect(await texts('.path')).toEqual([path, 'a']);
    expect(await texts('[aria-label=a] .origin')).toEqual(['One way', `Add ${TAG}`]);
    expect(await page.textContent('#latest .prose')).toContain(`Added ${TAG}`);
    expect(await page.locator('body script, img, .verdicts').count()).toBe(0);

    await page.selectOption('#to', { label: 'main' });
    await page.waitForSelector('text=These two have the same files.');
    await page.click('#plan-tree >> text=One way');
    await page.waitForSelector('.code.removed:text("zero")');

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.type('tv');
    await page.reload();
    await page.waitForSelector('.diff.unified');
    expect(await background()).not.toBe(light);
    expect(problems).toEqual([]);
  });

  test('asks on the page before it undoes committed work', async () => {
    const { project, tell } = await projectToReview({ a: 'zero\n' });
    await tell('Count', { a: 'one\n' });
    await project.plank('apply', '--commit');
    await project.plank('fork', '1');
    const { page, said } = await review(project);
    await page.keyboard.press('A');
    await page.waitForSelector('#question:has-text("work that you have committed")');
    expect(project.read('a')).toBe('one\n');
    await page.keyboard.press('Enter');
    await said('Applied a.');
    expect(project.read('a')).toBe('zero\n');
  });

  test('with 500 files, draws only those near the screen and still reaches the last', async () => {
    const { project, tell } = await projectToReview({});
    const paths = Array.from({ length: 500 }, (_, index) => `d${index % 5}/f${1000 + index}.txt`);
    await tell('Many', Object.fromEntries(paths.map((path) => [path, numbered(30, { 1: path })])));
    const { page, problems, texts, said } = await review(project);
    expect(await texts('.leaf')).toHaveLength(500);
    await page.click('.leaf >> text=f1499.txt');
    await page.waitForSelector('.hunk.cursor >> text=d4/f1499.txt');
    await page.keyboard.press('A');
    await said('Applied d4/f1499.txt.');
    expect(await page.locator('.diff').count()).toBeLessThan(30);

    await page.keyboard.type('/f100');
    expect(await page.locator('.file:visible').count()).toBe(10);
    expect(problems).toEqual([]);
  });
});

test('its server does nothing to a change that is no longer as it was shown', async () => {
  const { project, model, tell } = await projectToReview({ a: numbered(20) });
  await tell('First', { a: numbered(20, { 2: 'two' }) });
  const { url } = await servePage(project);
  const post = async (path, body, headers) => {
    const response = await fetch(url + path, { method: 'POST', body: JSON.stringify(body), headers });
    return { status: response.status, ...(await response.json().catch(() => ({}))) };
  };
  const parts = (await post('overview', {})).files;
  expect((await post('apply', { parts }, { origin: 'http://other.example' })).status).toBe(403);
  expect((await post('apply', { parts: [{ path: 'a' }] })).status).toBe(400);
  expect((await post('comments', { comments: [], note: ' ' })).status).toBe(400);

  project.write('a', numbered(20, { 19: 'mine' }));
  expect(await post('apply', { parts })).toMatchObject({
    status: 409,
    error: expect.stringContaining('a has changed'),
  });

  model.push({ hang: true });
  expect((await post('comments', { comments: [], note: 'Again' })).status).toBe(202);
  await until(() => model.requests.length === 3);
  expect(await post('reject', { parts })).toMatchObject({
    status: 409,
    error: expect.stringContaining('still working'),
  });
  expect(project.read('a')).toBe(numbered(20, { 19: 'mine' }));
});
