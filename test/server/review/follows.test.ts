import { describeInBrowser } from '../../support/browser.ts';
import { numbered } from '../../support/changes.ts';
import { until } from '../../support/project.ts';
import { openReview, planToReview } from '../../support/review.ts';

describeInBrowser('the review page', () => {
  test('credits each hunk of a renamed file to its own prompt', async () => {
    const { project, change } = await planToReview({ old: numbered(30), same: 'same\n' });
    await change('First edit', { old: numbered(30, { 1: 'first' }) });
    await change('Second edit', { old: numbered(30, { 1: 'first', 15: 'second' }) });
    await change('Rename', { old: null, new: numbered(30, { 1: 'first', 15: 'second' }), same: null, twin: 'same\n' });
    await change('Third edit', { new: numbered(30, { 1: 'first', 15: 'second', 29: 'third' }) });
    const { page, texts } = await openReview(project);
    await page.waitForSelector('[aria-label=twin] .origin');
    expect(await texts('.origins')).toEqual(['First edit', 'Second edit', 'Third edit', 'Rename']);
  });

  test('shows output only under its own result, and notices an edit to a file that is not pending', async () => {
    const { project, model, tell, change, configure } = await planToReview({ a: 'a\n', other: 'other\n' });
    project.git('init', '-q');
    await configure('check', 'cat a; grep -q good a');
    await change('Spoil', { a: 'bad output\n' });
    const { page } = await openReview(project, ['--no-sandbox']);
    await page.keyboard.press('x');
    await page.waitForSelector('#check.failed pre >> text=bad output');

    await change('Fix', { a: 'good\n' });
    model.push('Done.');
    await tell('Look', { check: 'cat a; grep -q good a', sandbox: { unconfined: true } });
    await page.waitForSelector('#check.passed');
    expect(await page.textContent('#check')).not.toContain('bad output');

    project.write('other', 'edited\n');
    await page.waitForSelector('#check >> text=out of date');
    project.write('other', 'other\n');
    await page.waitForSelector('#check.passed');
  });

  test('takes 1 2 3 typed at once, also where a conflict holds a line of seven =', async () => {
    const version = (word, more) => numbered(30, { 2: `${word} 2`, 10: `${word} 10`, 20: `${word} 20`, ...more });
    const { project, change, shows } = await planToReview({ a: numbered(30) });
    await change('Edit', { a: version('plan') });
    project.write('a', version('mine', { 2: 'Title\n=======' }));
    const { page } = await openReview(project);
    await page.keyboard.type('123');
    await page.waitForSelector('#conflicts', { state: 'detached' });
    expect(await shows('a')).toBe(numbered(30, { 2: 'Title\n=======', 10: 'plan 10', 20: 'mine 20\nplan 20' }));
  });

  test('shows the user’s own edit in the conflict that is left, and no advice for a command line', async () => {
    const { project, change, shows } = await planToReview({ a: numbered(20) });
    await change('Edit', { a: numbered(20, { 2: 'plan 2', 10: 'plan 10' }) });
    project.write('a', numbered(20, { 2: 'mine 2', 10: 'mine 10' }));
    const { page, texts, said, settled } = await openReview(project);
    await page.keyboard.press('A');
    await said('conflicts with the plan');
    expect(await page.textContent('#toast')).not.toMatch(/plank|--/);
    await settled();
    await page.keyboard.press('2');
    await said('Settled a conflict in a.');
    project.write('a', numbered(20, { 2: 'mine 2', 10: 'by hand' }));
    await page.waitForSelector('.conflict >> text=by hand');
    expect(await texts('.conflict pre')).toEqual(['by hand\n', 'plan 10\n']);
    await settled();
    await page.click('text=Keep mine');
    await page.waitForSelector('#conflicts', { state: 'detached' });
    expect(await shows('a')).toBe(numbered(20, { 2: 'plan 2', 10: 'by hand' }));
  });

  test('dismisses one finding for a double click, can undo that, and says when typing is not saved', async () => {
    const { project, change, overview, addFindings } = await planToReview({ a: 'one\n' });
    await change('Translate', { a: 'eins\n' });
    await addFindings(['First', 'Second'].map((text) => ({ path: 'a', line: 1, severity: 'low', text })));
    const { page, run, texts } = await openReview(project);
    const stored = async () => (await overview()).comments.map(({ severity, text }) => `${severity} ${text}`).sort();
    await page.locator('.finding >> text=Dismiss').first().dblclick();
    expect(await texts('.finding p')).toEqual(['low Second']);
    await until(async () => (await stored()).length === 1);
    await page.click('#toast >> text=Undo');
    await until(async () => (await stored()).length === 2);
    expect(await stored()).toEqual(['low First', 'low Second']);

    await page.keyboard.type('cSaved');
    expect(await page.isVisible('.written .unsaved')).toBe(false);
    run.child.kill('SIGKILL');
    await page.waitForSelector('.written .unsaved');
    await page.keyboard.type(' and more');
    expect(await page.inputValue('.written textarea')).toBe('Saved and more');
  });
});
