import { ensurePlace } from '../../src/engine/plans/create.ts';
import { openDraft, recordTurn } from '../../src/engine/plans/record.ts';
import { fileReviewer, reviewOverview, saveFindings, settleParts, undoVerdict } from '../../src/engine/review-page.ts';
import { FILE } from '../../src/vfs/changeset.ts';
import { openPage } from './browser.ts';
import { startPlan } from './plan.ts';
import { until } from './project.ts';
import { projectWithModel } from './server.ts';

/** A project, and a `tell` in which the model writes `{path: content}` (or removes, for `null`) and then answers. */
export async function projectToReview(files, options) {
  const { project, model } = await projectWithModel(files, [], options);
  const script = (writes, answer = 'Done.') => {
    const calls = Object.entries(writes).map(([path, content]) =>
      content === null ? ['remove', { path }] : ['write', { path, content }],
    );
    model.push({ calls }, answer);
  };
  const tell = (prompt, writes, answer) => {
    script(writes, answer);
    return project.plank('tell', prompt);
  };
  return { project, model, script, tell };
}

const serving = [];
afterAll(() => {
  for (const { child } of serving) child.kill('SIGKILL');
});

/** Starts `plank diff --ui`, and gives its link beside the running command. */
export async function servePage(project, ...args) {
  const run = project.start(['diff', '--ui', ...args]);
  serving.push(run);
  await until(() => run.output.stdout.includes('\n') || run.child.exitCode !== null);
  if (run.child.exitCode !== null) throw new Error(run.output.stderr);
  return { ...run, url: run.output.stdout.split('\n')[0] };
}

/**
 * A plan that changes in this process, which is much cheaper than commands. `change` is a prompt that makes
 * `{path: content}` pending (or a deletion, for `null`). A function gives the content from the file's present text.
 */
export async function planToReview(files) {
  const plan = await startPlan(files);
  await ensurePlace(plan.opened);
  const change = (text, writes) =>
    recordTurn(plan.place(), 'tell', async ({ workspace }) => {
      for (const [path, given] of Object.entries(writes)) {
        const content = typeof given === 'function' ? given(String((await workspace.read(path)).bytes)) : given;
        await workspace.write(path, content === null ? undefined : { bytes: Buffer.from(content), mode: FILE });
      }
      return { summary: text, prompt: { text } };
    });
  const overview = () => reviewOverview(plan.place());
  const listed = async (path) => (await overview()).files.find((file) => file.path === path);
  const lines = async (path) => fileReviewer(plan.place())(path, (await listed(path)).versions);
  /** Applies or rejects a file, or the hunk of it with this index, and gives the turn. */
  const settle = async (verdict, path, hunk) => {
    const edits = hunk === undefined ? undefined : (await lines(path)).diff.sections[hunk].edits;
    return (await settleParts(plan.place(), verdict, [{ ...(await listed(path)), edits }])).turn;
  };
  /** Takes back a verdict, by default the last. */
  const undo = async (id) => undoVerdict(plan.place(), id ?? (await overview()).verdicts[0]);
  const addFindings = async (findings) =>
    saveFindings(plan.place(), findings, (await openDraft(plan.place())).workspace);
  return { ...plan, change, overview, listed, lines, settle, undo, addFindings };
}

/** Serves a project's review and opens it. `settled` waits until the page takes verdicts again after a change. */
export async function openReview(project, args = [], options) {
  const run = await servePage(project, ...args);
  const { page, problems } = await openPage(run.url, options);
  await page.waitForSelector('.hunk.cursor');
  return {
    ...{ run, page, problems },
    texts: (selector) => page.locator(selector).allTextContents(),
    said: (text) => page.waitForSelector(`#messages p:has-text(${JSON.stringify(text)})`),
    settled: () => page.waitForSelector('.file.fresh', { state: 'detached' }),
  };
}
