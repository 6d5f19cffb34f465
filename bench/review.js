// How the review page responds with many changed files, against the same page with few. It needs Chromium.
// Usage: node bench/review.js [files = 500] [runs = 7]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, median, run, temporaryDir, time } from './support.js';

const [many = 500, runs = 7] = process.argv.slice(2).map(Number);
const FEW = 20;
const LINES = 200;

const base = temporaryDir();
const model = await startModel();
const executablePath = process.env.PLANK_TEST_CHROMIUM ?? execFileSync('which', ['chromium']).toString().trim();
const browser = await chromium.launch({ executablePath });

/** A project in which one turn has changed two lines of each of `count` files. */
async function changedProject(count) {
  const cwd = join(base, `project-${count}`);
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
  return options;
}

async function typical(work) {
  const times = [];
  while (times.length < runs) times.push(await time(work));
  return median(times);
}

async function measure(count) {
  const options = { ...(await changedProject(count)), stdio: ['ignore', 'pipe', 'ignore'] };
  const server = spawn(process.execPath, [BIN, 'diff', '--ui'], options);
  try {
    const url = String(await once(server.stdout, 'data')).trim();
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    /** Presses a key, and waits for the first frame in which the page's `property` of `selector` has changed. */
    const press = (key, selector, property) =>
      page.evaluate(
        async ([key, selector, property]) => {
          const read = () => document.querySelector(selector)?.[property];
          const before = read();
          document.dispatchEvent(new KeyboardEvent('keydown', { key }));
          do await new Promise(requestAnimationFrame);
          while (read() === before);
        },
        [key, selector, property],
      );
    return {
      'first diff drawn': await typical(() => page.goto(url).then(() => page.waitForSelector('.hunk.cursor'))),
      'next file': await typical(() => press('n', '.file.cursor', 'ariaLabel')),
      'change the layout': await typical(() => press('v', '.diff', 'className')),
      'apply a file': await typical(() => press('A', '#toast', 'textContent')),
    };
  } finally {
    server.kill();
  }
}

try {
  const [small, large] = [await measure(FEW), await measure(many)];
  const row = (action) => ({
    [`${FEW} files, ms`]: Math.round(small[action]),
    [`${many} files, ms`]: Math.round(large[action]),
    ratio: Number((large[action] / small[action]).toFixed(2)),
  });
  console.table(Object.fromEntries(Object.keys(small).map((action) => [action, row(action)])));
} finally {
  await Promise.all([browser.close(), model.close()]);
}
