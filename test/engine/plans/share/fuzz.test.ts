import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { exportTranscript } from '../../../../src/engine/actions/export-transcript.ts';
import { reportWindow } from '../../../../src/engine/features/context/report.ts';
import { applyPending } from '../../../../src/engine/plans/apply/apply.ts';
import { planTree } from '../../../../src/engine/plans/history/tree.ts';
import { pull } from '../../../../src/engine/plans/share/pull.ts';
import { readStatus } from '../../../../src/engine/plans/status.ts';
import { reportUsage } from '../../../../src/engine/plans/usage/spent.ts';
import { PlankError } from '../../../../src/errors.ts';
import { unpackStore } from '../../../support/fixture.ts';
import { startPlan } from '../../../support/plan.ts';

const ODD_VALUES = [
  undefined,
  null,
  true,
  -1,
  0.5,
  1e308,
  '',
  '../out',
  '/etc',
  '__proto__',
  'f'.repeat(40),
  [],
  [null],
  {},
];

const { store } = unpackStore(1);
const env = { PATH: process.env.PATH };
const git = (args, input) =>
  execFileSync('git', ['--git-dir', store, '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
    env,
    input,
    encoding: 'utf8',
  }).trim();
const tip = git(['rev-parse', 'sample/other']);
const FILES = Object.fromEntries(['turn.json', 'state.json'].map((name) => [name, git(['show', `${tip}:${name}`])]));

/** The path of keys to every value in a JSON value. */
const placesIn = (value) =>
  Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, inner]) => [
    [key],
    ...placesIn(inner).map((path) => [key, ...path]),
  ]);
const PLACES = Object.entries(FILES).flatMap(([name, json]) => placesIn(JSON.parse(json)).map((path) => [name, path]));

/** Makes the plan `odd`, whose tip has one value replaced. */
function alter([name, path], value) {
  const json = JSON.parse(FILES[name]);
  path.slice(0, -1).reduce((inner, key) => inner[key], json)[path.at(-1)] = value;
  const blob = git(['hash-object', '-w', '--stdin'], JSON.stringify(json));
  const tree = git(['mktree'], git(['ls-tree', tip]).replace(new RegExp(`\\w+(?=\\t${name})`), blob));
  git(['update-ref', 'refs/heads/odd/main', git(['commit-tree', '-p', `${tip}^`, '-m', 'Odd', tree])]);
}

test('a pulled turn with any one odd value is refused, or can be read, continued and applied', async () => {
  const outcomes = new Set();
  const allowingRefusal = (error) => {
    if (!(error instanceof PlankError)) throw error;
  };
  const property = fc.asyncProperty(
    fc.constantFrom(...PLACES),
    fc.constantFrom(...ODD_VALUES),
    async (where, value) => {
      alter(where, value);
      const plan = await startPlan({ 'a.txt': 'ONE\ntwo\nthree\n', 'crlf.txt': 'x\r\ny\r\n' }, () => 'Done.');
      const { refused } = await pull(plan.opened, store, 'odd');
      outcomes.add(refused.length);
      if (refused.length > 0) return;
      const { status } = await readStatus(plan.opened);
      for (const read of [planTree, reportWindow, reportUsage]) await read(plan.place());
      for (const format of ['markdown', 'jsonl']) await text(exportTranscript(plan.place(), status.turn, format));
      await plan.tell('Go on').catch(allowingRefusal);
      expect(plan.model.refusals).toEqual([]);
      await applyPending(plan.place(), {}).catch(allowingRefusal);
      expect(plan.project.exists('../out')).toBe(false);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 20, endOnFailure: true });
  expect(outcomes).toEqual(new Set([0, 1]));
});
