// How the review page responds with many changed files, against the same page with few. It needs Chromium.
// Usage: node bench/review.js [files = 500] [runs = 7]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, run, sideBySide, temporaryDir, time } from './support.js';

const [many = 500, runs = 7] = process.argv.slice(2, 4).map(Number);
const FEW = 20;
const LINES = 200;

const model = await startModel();
const executablePath = process.env.PLANK_TEST_CHROMIUM ?? execFileSync('which', ['chromium']).toString().trim();
const browser = await chromium.launch({ executablePath });
const servers = [];

/** Serves a project in which one turn has changed two lines of each of `count` files. */
async function serve(count) {
  const base = temporaryDir();
  const cwd = join(base, 'project');
  const calls = [];
  for (let index = 0; index < count; index++) {
    const path = `d${index % 10}/f${index}.js`;
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    const lines = Array.from(
      { length: LINES },
      (_, line) => `export const value${line} = ${index}; // ${line % 100}.\n`,
    );
    fs.writeFileSync(join(cwd, path), lines.join(''));
    calls.push(['edit', { path, old: '// 50.', new: '// Changed.', all: true }]);
  }
  model.push({ calls }, 'Done.');
  const options = { cwd, env: { ...cleanEnv(join(base, 'home')), ...model.env } };
  await run([process.execPath, BIN, 'tell', '--no-stdin', '--ctx', '2000000', 'Change them'], options);
  const server = spawn(process.execPath, [BIN, 'diff', '--ui'], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  servers.push(server);
  const url = String(await once(server.stdout, 'data')).trim();
  return { url, page: await browser.newPage({ viewport: { width: 1400, height: 900 } }) };
}

/** Presses a key, and gives the page's `property` of `selector` after the first frame in which that has changed. */
function press(page, key, selector, property) {
  return page.evaluate(
    async ([key, selector, property]) => {
      const read = () => document.querySelector(selector)?.[property];
      const before = read();
      document.dispatchEvent(new KeyboardEvent('keydown', { key }));
      do await new Promise(requestAnimationFrame);
      while (read() === before);
      // The frame is laid out and painted after its callbacks.
      await new Promise((resolve) => setTimeout(resolve));
      return read();
    },
    [key, selector, property],
  );
}

const ACTIONS = {
  'first diff drawn': ({ page, url }) => page.goto(url).then(() => page.waitForSelector('.hunk.cursor')),
  'next file': ({ page }) => press(page, 'n', '.file.cursor', 'ariaLabel'),
  'change the layout': ({ page }) => press(page, 'v', '.diff', 'className'),
  async 'apply a file'({ page }) {
    const said = await press(page, 'A', '#toast', 'textContent');
    if (!said.includes('Applied')) throw new Error(`The file was not applied: ${said.trim()}`);
  },
};

/** What an action leaves to do afterwards must not be counted against the page whose turn is next. */
async function timeAlone(action, served) {
  const ms = await time(() => action(served));
  await served.page.waitForTimeout(300);
  return ms;
}

try {
  const pages = { small: await serve(FEW), large: await serve(many) };
  const rows = {};
  for (const [name, action] of Object.entries(ACTIONS)) {
    const trials = Object.entries(pages).map(([size, served]) => [size, () => timeAlone(action, served)]);
    const { small, large } = await sideBySide(Object.fromEntries(trials), runs);
    rows[name] = {
      [`${FEW} files, ms`]: Math.round(small),
      [`${many} files, ms`]: Math.round(large),
      ratio: Number((large / small).toFixed(2)),
    };
  }
  console.table(rows);
} finally {
  for (const server of servers) server.kill();
  await Promise.all([browser.close(), model.close()]);
}
