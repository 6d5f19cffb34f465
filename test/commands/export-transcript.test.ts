import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { recordTurn } from '../../src/engine/plans/record.ts';
import { describeInBrowser, openPage, seriousFaults } from '../support/browser.ts';
import { numbered } from '../support/changes.ts';
import { createProject } from '../support/project.ts';
import { planToReview, projectToReview } from '../support/review.ts';

const TAG = '<script>alert(1)</script>';
const PATH = '<img src=x onerror=alert(1)>.js';

let project = null;
beforeAll(async () => {
  const made = await projectToReview({ 'a.py': 'n = 1\n' });
  project = made.project;
  await made.tell('Count to two', { 'a.py': 'n = 2\n' }, 'It is **two** now.');
  await project.plank('apply');
  await made.tell(
    `Add ${TAG}`,
    { [PATH]: `${TAG}\n\`\`\`\n` },
    `${TAG} ![a](https://example.com/a.png)\n\`\`\`js\nopen`,
  );
});

const lines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('JSONL has a line a turn with its own changes, up to the turn that is named', async () => {
  const turns = lines(await project.plank('export-transcript', '--format', 'jsonl'));
  expect(turns.map(({ kind, number, changes }) => [kind, number, changes.map(({ path }) => path)])).toEqual([
    ['tell', 1, ['a.py']],
    ['apply', undefined, []],
    ['tell', 2, [PATH]],
  ]);
  expect(turns[0]).toMatchObject({ prompt: { text: 'Count to two' }, answer: 'It is **two** now.' });

  const args = ['export-transcript', project.root, '--branch', turns[0].id.slice(0, 6), '-o', 'first.jsonl'];
  expect((await project.run(args, { cwd: project.home })).code).toBe(0);
  expect(lines(project.read('../home/first.jsonl'))).toEqual([turns[0]]);
});

test('a directory as --output gets a file named after the plan and the turn', async () => {
  const { file, turn } = await project.json('export-transcript', '--output', '../exports/');
  expect(file).toBe(project.path(`../exports/count-two-${turn.slice(0, 8)}.html`));
  expect(readFileSync(file, 'utf8')).toMatch(/^<!doctype html>/);
});

test('Markdown keeps fences in a file or an answer from swallowing what follows', async () => {
  const { marked } = await import('marked');
  const tokens = marked.lexer(await project.plank('export-transcript', '--format', 'markdown'));
  const patches = tokens.filter(({ lang }) => lang === 'diff').map(({ text }) => text);
  expect(patches).toEqual([expect.stringMatching(/-n = 1\n\+n = 2$/), expect.stringMatching(/\+```$/)]);
});

test.each([
  [['--branch', 'nowhere'], 2, 'nowhere is not a turn'],
  [['out.html'], 2, '--output'],
  [['-o', 'a.py/out.html'], 1, 'a.py'],
  [['--json', '--format', 'html'], 2, 'needs --output'],
  [['-o', 'a.pdf'], 2, 'No export has the extension .pdf'],
])('%j is refused with the cause', async (args, code, words) => {
  expect(await project.run(['export-transcript', ...args])).toMatchObject({
    code,
    stderr: expect.stringContaining(words),
  });
});

test('an export replaces an export, and any other file only when asked to', async () => {
  project.write('../README.md', '# Mine\n');
  const refused = await project.run(['export-transcript', '-o', '../README.md']);
  expect([refused.code, project.read('../README.md')]).toEqual([5, '# Mine\n']);
  await project.plank('export-transcript', '-o', '../README.md', '--yes');
  for (const format of ['html', 'jsonl', 'json', 'markdown']) {
    await project.plank('export-transcript', '-o', '../README.md', '--format', format);
  }
  await project.plank('export-transcript', '-o', '../a.json');
  expect(JSON.parse(project.read('../a.json')).map(({ kind }) => kind)).toEqual(['tell', 'apply', 'tell']);
});

test('a project with no plan says so', async () => {
  expect((await createProject().run(['export-transcript'])).stderr).toContain('no current plan');
});

describeInBrowser('the exported page', () => {
  test('shows prompts, answers and diffs, loads nothing, and keeps text as text', async () => {
    await project.plank('export-transcript', '--output', '../page.html');
    const { page, problems } = await openPage(pathToFileURL(project.path('../page.html')).href);
    expect(await page.locator('.prompt').allTextContents()).toEqual(['Count to two', `Add ${TAG}`]);
    expect(await page.locator('.prose strong').textContent()).toBe('two');
    expect(await page.locator('.prose').last().textContent()).toContain(TAG);
    expect(await page.locator('.file .path').allTextContents()).toEqual(['a.py', PATH]);
    expect(await page.locator('.code.added').allTextContents()).toEqual(['n = 2', TAG, '```']);
    expect(await page.locator('script, img').count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test('names its branch and the fork, and shows images, steering, compactions and all that was applied', async () => {
    const { project, change, place } = await planToReview({});
    const many = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`f${index}`, `${index}\n`]));
    await change('Shared', { ...many, long: numbered(400) });
    await applyPending(place());
    await change('One way', { a: 'a\n' });
    await project.plank('fork', '2', '--name', 'other');
    const images = [{ mediaType: 'image/gif', base64: 'R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==' }];
    const user = (kind, content, more) => ({ role: 'user', kind, content, ...more });
    const table = `| ${'Responsibilities | '.repeat(6)}\n|${'-|'.repeat(6)}`;
    const written = 'Write &lt; as in [the guide](docs/guide.md).\n\n<div>\n  indented\n</div>';
    await recordTurn(place(), 'tell', async () => ({
      ...{ summary: 'Another way', prompt: { text: 'Another way' } },
      messages: [
        user('prompt', 'Another way', { images }),
        user('prompt', 'Use tabs'),
        { role: 'assistant', content: `${table}\n\n${written}`, calls: [] },
      ],
      restart: { at: 2, conversation: [user('summary', 'We made 31 files.')] },
    }));

    expect(await project.plank('export-transcript', '--branch', 'main', '--format', 'markdown')).toMatch(
      /Branch main: 2 prompts.*- f29 \(added, \+1 -0\).*The branch main and other diverge here\.\*\n\n## Prompt 2.*1 file is pending.*\n- a \(added/s,
    );
    await project.plank('export-transcript', '--output', '../page.html');
    const { page, problems } = await openPage(pathToFileURL(project.path('../page.html')).href, {
      viewport: { width: 390, height: 800 },
    });
    const texts = (selector) => page.locator(selector).allTextContents();
    expect(await page.title()).toContain('/other');
    expect(await texts('.fork, .fork + article h2, .steering, .compaction .prose p')).toEqual([
      'The branch other and main diverge here',
      'Another way',
      'The user added: Use tabs',
      'We made 31 files.',
    ]);
    expect(await texts('.compaction ~ .prose :is(p, pre), .end h2')).toEqual([
      'Write &lt; as in the guide (docs/guide.md).',
      '<div>\n  indented\n</div>',
      'At the end, nothing is pending',
    ]);
    expect(await texts('.written li')).toHaveLength(31);
    const seen = await page.evaluate(() => ({
      image: document.querySelector('img').naturalWidth,
      arrow: getComputedStyle(document.querySelector('.file:not([open]) summary'), '::before').content,
      isWordWhole: document.querySelector('th').offsetHeight < 40,
      width: document.documentElement.scrollWidth,
    }));
    expect(seen).toEqual({ image: 1, arrow: '"▸"', isWordWhole: true, width: 390 });
    expect([await seriousFaults(page), problems]).toEqual([[], []]);
  });
});
