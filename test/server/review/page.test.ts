import { describeInBrowser, openPage, seriousFaults } from '../../support/browser.ts';
import { numbered } from '../../support/changes.ts';
import { DIVERGED, RESOLVE, startGitPlan } from '../../support/commits.ts';
import { startHost } from '../../support/host.ts';
import { until } from '../../support/project.ts';
import { openReview, planToReview, projectToReview, servePage } from '../../support/review.ts';
import { describeConfined } from '../../support/sandbox.ts';

const TAG = '<script>alert(1)</script>';

describeInBrowser('the review page', () => {
  describeConfined('with pending commits', () => {
    test("goes commit by commit, and shows a merge's resolution apart from what it brings", async () => {
      const { project, work } = await startGitPlan(DIVERGED);
      await work(`git merge main; ${RESOLVE}; git commit -m '${TAG}'; echo rest > rest`);
      const { page, problems, texts } = await openReview(project);
      expect((await texts('#commits b'))[0]).toBe('The plan merges main into topic: 1 commit.');
      for (const title of [TAG, 'Not in any commit']) await page.getByText(title).first().click();
      await until(async () => (await texts('#commits .file')).length === 2);
      expect(await texts('#commits .code.added')).toEqual(['both', 'rest']);
      expect(problems).toEqual([]);
    });
  });

  test('settles hunks and files from the keyboard, and shows the prompt behind each', async () => {
    const { project, tell } = await projectToReview({ a: numbered(40), b: 'old\n' });
    await tell('First', { a: numbered(40, { 2: 'two', 20: 'twenty' }), b: null, c: 'new\n' });
    await tell('Second', { a: numbered(40, { 2: 'two', 20: 'twenty', 38: 'late' }) });
    const { run, page, problems, texts, said } = await openReview(project);
    expect(await texts('.file.cursor .origin')).toEqual(['First', 'First', 'Second']);

    await page.keyboard.type('ja');
    await said('Applied a hunk of a.');
    expect(project.read('a')).toBe(numbered(40, { 20: 'twenty' }));
    expect(await texts('.file.cursor .origin')).toEqual(['First', 'Second']);
    await page.keyboard.press('r');
    await said('Rejected a hunk of a.');
    expect(await texts('[aria-label=a] .code.added')).toEqual(['two']);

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
    const { page, problems, texts, said } = await openReview(project);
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
    const { page, problems, texts } = await openReview(project, ['main..other']);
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
    const { page, said } = await openReview(project);
    await page.keyboard.press('A');
    await page.waitForSelector('#question:has-text("work that you have committed")');
    expect(project.read('a')).toBe('one\n');
    await page.keyboard.press('Enter');
    await said('Applied a.');
    expect(project.read('a')).toBe('zero\n');
  });

  test('with 500 files, draws only those near the screen and still reaches the last', async () => {
    const { project, change } = await planToReview({});
    const paths = Array.from({ length: 500 }, (_, index) => `d${index % 5}/f${1000 + index}.txt`);
    await change('Many', Object.fromEntries(paths.map((path) => [path, numbered(30, { 1: path })])));
    project.write('d3/f1498.txt', 'mine\n');
    const { page, problems, texts, said } = await openReview(project);
    expect(await texts('.leaf')).toHaveLength(500);
    expect(await texts('.leaf:has(.badge) .name, .file-head:has(.badge) .path')).toEqual(['f1498.txt', 'd3/f1498.txt']);
    await page.locator('[data-path="d2/f1252.txt"]').evaluate((file) => file.scrollIntoView());
    await page.waitForSelector('[aria-label="d2/f1252.txt"] .hunk');
    await page.click('.leaf >> text=f1499.txt');
    await page.waitForSelector('.hunk.cursor >> text=d4/f1499.txt');
    await page.keyboard.press('A');
    await said('Applied d4/f1499.txt.');
    expect(await page.locator('.diff').count()).toBeLessThan(30);

    await page.keyboard.type('/f100');
    expect(await page.locator('.file:visible').count()).toBe(10);
    expect(problems).toEqual([]);
  });

  test('keeps comments and the note with their plan, across tabs, an interrupt and a restart', async () => {
    const { project, model, change } = await planToReview({ a: 'one\n' });
    await change('Translate', { a: 'eins\n' });
    const { run, page, said } = await openReview(project);
    await page.keyboard.type('cFrench');
    await page.keyboard.press('Escape');
    await page.keyboard.type('sAll of it');
    const other = (await openPage(run.url)).page;
    await until(async () => (await other.inputValue('.comment textarea')) === 'French');
    await other.close();

    model.push({ hang: true });
    await page.keyboard.press('Control+Enter');
    await said('The model is working');
    await until(() => model.requests.length === 1);
    run.child.kill('SIGINT');
    await run.done;
    await said('Plank has stopped serving this page');
    expect(await page.isVisible('#working')).toBe(false);
    // What is typed now reaches no server.
    await page.fill('.comment textarea', 'Say it in French');

    const { port } = new URL(run.url);
    const elsewhere = await planToReview({ a: 'one\n' });
    await elsewhere.change('Translate', { a: 'eins\n' });
    const reopen = async (served) => {
      const again = await servePage(served, '--port', port);
      await page.goto(again.url);
      await page.waitForSelector('.hunk');
      const boxes = await page.locator('textarea').evaluateAll((all) => all.map(({ value }) => value));
      expect(await page.isVisible('#toast')).toBe(false);
      again.child.kill('SIGINT');
      await again.done;
      return boxes;
    };
    expect(await reopen(elsewhere.project)).toEqual(['']);
    expect(await reopen(project)).toEqual(['Say it in French', 'All of it']);
  });

  test('shows findings among the comments, to send or to dismiss', async () => {
    const { project, model, change, overview, sent, addFindings } = await planToReview({ a: 'one\n', b: 'far\n' });
    await change('Translate', { a: 'eins\n' });
    const { page, texts, said } = await openReview(project);
    await addFindings([
      { path: 'a', line: 1, severity: 'high', text: `Not ${TAG}` },
      { path: 'b', line: 1, severity: 'low', text: 'Still English' },
    ]);
    await page.waitForSelector('.hunk .finding');
    expect(await texts('.finding p')).toEqual(['low Still English', `high Not ${TAG}`]);
    model.push('Mended.');
    await page.click('.hunk .finding >> text=Send to model');
    await said('The model has answered.');
    expect([sent().includes('In a line 1:'), sent().includes('Still English')]).toEqual([true, false]);
    await page.click('#other-comments >> text=Dismiss');
    await until(async () => (await overview()).comments.length === 0);
  });

  test('undoes one verdict, from its message, a key or the tree, and hunks keep their prompt', async () => {
    const { project, change, shows } = await planToReview({ a: 'a\n', b: 'b\n' });
    await change('Shout', { a: 'A\n', b: 'B\n' });
    const { page, texts, said, settled } = await openReview(project);
    await page.click('text=Reject all');
    expect(await page.textContent('#confirm p')).toMatch(/^Undo takes.*in the plan's tree/);
    await page.keyboard.press('Enter');
    await page.click('#toast >> text=Undo');
    await said('Undid: Reject a, b.');
    await page.keyboard.type('RA');
    await said('Applied b.');
    await page.click('[aria-label="Undo: Reject a"]');
    await said('Undid: Reject a.');
    expect([await shows('a'), project.read('b')]).toEqual(['A\n', 'B\n']);
    await page.keyboard.press('u');
    await said('Undid: Apply b.');
    expect(project.read('b')).toBe('b\n');

    await project.plank('apply');
    await page.waitForSelector('#empty');
    await project.plank('unapply');
    await page.waitForSelector('[aria-label=b] .origin');
    await settled();
    expect(await texts('.origin')).toEqual(['Shout', 'Shout']);
  });

  test('marks a conflict on its file and in the tree, settles it, and unmarks a viewed file that changes', async () => {
    const { project, change, shows } = await planToReview({ a: 'a\n', z: numbered(20) });
    await change('Edit', { a: 'A\n', z: numbered(20, { 2: 'plan', 18: 'plan' }) });
    project.write('z', numbered(20, { 2: 'mine', 18: 'mine' }));
    const { page, texts, said, settled } = await openReview(project);
    expect(await texts('[aria-label=z] .file-head .badge, .leaf[title=z] .badge')).toEqual(['Conflict', 'Conflict']);
    await page.waitForSelector('.conflict');
    await page.keyboard.type('na');
    await page.waitForSelector('#toast.failed');
    expect(project.read('z')).toBe(numbered(20, { 2: 'mine', 18: 'mine' }));
    await settled();
    await page.click('.conflict >> text=Keep both');
    await said('Settled a conflict in z.');
    await page.keyboard.press('2');
    await page.waitForSelector('#conflicts', { state: 'detached' });
    expect(await shows('z')).toBe(numbered(20, { 2: 'mine\nplan', 18: 'plan' }));

    await Promise.all([page.waitForResponse(/viewed$/), page.keyboard.type('pm')]);
    await page.reload();
    await page.waitForSelector('[aria-label=z] .hunk');
    expect([await texts('.leaf.viewed .name'), await texts('[aria-label=a] .hunk')]).toEqual([['a'], []]);
    await change('Again', { a: 'AA\n' });
    await page.waitForSelector('[aria-label=a] .hunk');
    await settled();
    expect(await page.isChecked('[aria-label=a] input')).toBe(false);
  });

  test('runs the check in its directory, says when the result is out of date, and follows a new setting', async () => {
    const { project, model, tell, change, configure } = await planToReview({ 'lib/a': 'good\n' });
    model.push('Done.');
    await tell('Look', { check: 'cat a; grep -q good a', checkDir: 'lib', sandbox: { unconfined: true } });
    await change('Spoil', { 'lib/a': 'bad <b>\n' });
    const { page } = await openReview(project, ['--no-sandbox']);
    expect(await page.textContent('#check p')).toMatch(/passed, but that result is out of date.*good a in lib/s);
    await page.click('text=Run again');
    await page.waitForSelector('#check.failed pre >> text=bad <b>');

    await configure('check', 'cat lib/a');
    await page.waitForSelector('#check >> text=The check has not run');
    await page.keyboard.press('x');
    await page.waitForSelector('#check.passed');
    expect((await project.json('status')).check).toMatchObject({ command: 'cat lib/a', passed: true });
  });

  describeConfined('in a sandbox', () => {
    test('asks whether the check may reach a host, and takes a double tap for one answer', async () => {
      const { project, change, configure } = await planToReview({});
      const { name, command } = await startHost();
      await configure('check', command);
      await change('Add', { a: 'a\n' });
      const { page, said } = await openReview(project);
      await page.keyboard.press('x');
      await said(`A command wants to reach ${name}`);
      await page.click('#check >> text=Stop');
      await page.waitForSelector('#check-question', { state: 'detached' });
      await page.click('#check >> text="Run"');
      // The second tap comes in the very frame that draws the next question.
      await page.evaluate(() => {
        const tap = (_, observer) => {
          if (!messages.textContent.includes('from now on')) return;
          document.querySelector('#check-question button').click();
          observer.disconnect();
        };
        new MutationObserver(tap).observe(messages, { subtree: true, childList: true, characterData: true });
      });
      await page.click('#check-question >> text="Yes"');
      await page.click('#check-question:has-text("from now on") >> text="No"');
      await page.waitForSelector('#check.passed pre >> text=reached');
    });
  });

  test('tells the model which of three equal lines a comment is on, after an apply, an edit and a rename', async () => {
    const equal = numbered(40, { 5: 'same', 15: 'same', 25: 'same' });
    const { project, model, change, sent } = await planToReview({ a: numbered(40) });
    await change('Edit', { a: equal });
    const { page, texts, said } = await openReview(project);
    await page.keyboard.type('jcThis one');
    await page.keyboard.press('Escape');
    await page.keyboard.press('a');
    await said('Applied a hunk of a.');
    await change('Move', { a: null, b: `top\n${equal}` });
    await page.waitForSelector('[aria-label=b] .comment >> text=b:16');
    expect([await texts('.leaf .name'), await texts('.leaf .change')]).toEqual([['b'], ['R']]);
    model.push('Done.');
    await page.keyboard.press('s');
    await page.keyboard.press('Control+Enter');
    await said('The model has answered.');
    expect(sent()).toContain('In b line 16:\\n> same\\nThis one');
  });

  test('filters by any spelling of an accent, follows branches, and has Back, and keys for the tree', async () => {
    const { project, change } = await planToReview({});
    await change('Add', { a: 'a\n', 'cafe\u0301': 'c\n' });
    await project.plank('clone', 'kept');
    await project.plank('checkout', 'main');
    const { run, page, texts, said } = await openReview(project);
    await page.keyboard.type('/CAFÉ');
    expect(await texts('.file:visible.cursor .path')).toEqual(['cafe\u0301']);
    await page.keyboard.type('x');
    await page.keyboard.press('Escape');
    expect([await page.inputValue('#filter'), await page.locator('.file:visible').count()]).toEqual(['', 2]);
    expect(await page.isVisible('.file.cursor')).toBe(true);

    await page.keyboard.press('b');
    await page.waitForSelector('text=These two have the same files.');
    await change('More', { m: 'm\n' });
    await page.waitForSelector('.comparing [aria-label=m]');
    await page.goBack();
    await page.waitForSelector('#verdicts');
    await page.keyboard.type('gk');
    await page.keyboard.press('Enter');
    await page.waitForSelector('.comparing');
    expect(await texts('.path')).toEqual(['a', 'cafe\u0301']);

    await page.goto(`${run.url}#main..${'0'.repeat(40)}`);
    await said('is not a turn');
    await page.waitForSelector('#verdicts');
  });

  test('leaves a phone room for the diff, and axe-core finds nothing serious at either width', async () => {
    const path = `${'a-long-directory/'.repeat(12)}price.js`;
    const code = (word) => numbered(30, { 2: `const ${word} = f('${word}', 1); // ${word}`, 25: word });
    const { project, change, configure, addFindings } = await planToReview({ [path]: code('one'), z: 'z\n' });
    await configure('check', 'true');
    await change('Rename the constant that holds the price', { [path]: code('two'), z: 'plan\n' });
    await addFindings([{ path, line: 2, severity: 'medium', text: 'Unused' }]);
    project.write('z', 'mine\n');
    const { page } = await openReview(project, [], { viewport: { width: 390, height: 800 } });
    await page.keyboard.type('cWhy?');
    const box = (selector) => page.locator(selector).first().boundingBox();
    expect((await box('main')).height).toBeGreaterThan(680);
    expect((await box('.path')).height).toBeLessThan(45);
    expect((await box('.origin')).width).toBeGreaterThan(200);
    expect(await page.evaluate(() => [document.body, main].some((at) => at.scrollWidth > 390))).toBe(false);
    expect(await seriousFaults(page)).toEqual([]);
    await page.click('#drawer');
    await page.click('.leaf[title=z]');
    await page.waitForSelector('.file.cursor .conflict');
    await page.setViewportSize({ width: 1280, height: 800 });
    expect(await seriousFaults(page)).toEqual([]);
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
  const note = (text) => ({ comments: [{ id: 'note', edited: 0, text }] });
  expect((await post('comments', note(' '))).status).toBe(400);

  project.write('a', numbered(20, { 19: 'mine' }));
  expect(await post('apply', { parts })).toMatchObject({
    status: 409,
    error: expect.stringContaining('a has changed'),
  });

  model.push({ hang: true });
  expect((await post('comments', note('Again'))).status).toBe(202);
  await until(() => model.requests.length === 3);
  expect(await post('reject', { parts })).toMatchObject({
    status: 409,
    error: expect.stringContaining('still working'),
  });
  expect(project.read('a')).toBe(numbered(20, { 19: 'mine' }));
});
