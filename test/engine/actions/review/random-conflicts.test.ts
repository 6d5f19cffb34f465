import fc from 'fast-check';
import { mergeBranch } from '../../../../src/engine/plans/history/combine.ts';
import { recordTurn } from '../../../../src/engine/plans/record.ts';
import { settleConflict } from '../../../../src/engine/review-page.ts';
import { publish } from '../../../../src/store/publish.ts';
import { branchRef } from '../../../../src/store/refs.ts';
import { FILE } from '../../../../src/vfs/changeset.ts';
import { planToReview } from '../../../support/review.ts';

const SLOTS = 4;
const RUNS = Number(process.env.CONFLICT_RUNS ?? 25);
const LOOKALIKES = ['', '', '=======\n', '<<<<<<< HEAD\n', '>>>>>>> quoted\n', '======= \n'];

const slot = fc.nat(SLOTS - 1);
const step = fc.oneof(
  fc.record({ kind: fc.constant('settle'), slot, choice: fc.constantFrom('mine', 'plan', 'both', 1) }),
  fc.record({ kind: fc.constantFrom('user edits', 'user edits', 'model edits'), slot }),
);
const scenario = fc.record({
  encoding: fc.constantFrom('utf8', 'crlf', 'utf16'),
  // Who has changed each slot at the start.
  slots: fc.array(fc.record({ by: fc.subarray(['user', 'main', 'other']), extra: fc.constantFrom(...LOOKALIKES) }), {
    minLength: SLOTS,
    maxLength: SLOTS,
  }),
  steps: fc.array(step, { minLength: 3, maxLength: 8 }),
});

/** What a slot should show: the user's text and the pending sides, less those that equal a text which they replaced. */
function expectedSides({ disk, sides, bases }) {
  const left = [disk, ...sides];
  for (const base of bases) if (left.includes(base)) left.splice(left.lastIndexOf(base), 1);
  return new Set(left).size === 1 ? [left[0]] : left;
}

/** A turn takes in what the user has saved so far. */
function record(state) {
  const left = expectedSides(state);
  const bases = state.bases.filter((base) => ![state.disk, ...state.sides].includes(base));
  Object.assign(state, { sides: left, bases: [state.disk, ...(left.length > 1 ? bases : [])] });
}

test(
  'hunks can be settled, edited by the user and edited by the model in any order',
  async () => {
    const plan = await planToReview({});
    let run = 0;
    const check = async ({ encoding, slots, steps }) => {
      const path = `file-${++run}`;
      const join = (texts) => texts.map((text, at) => `before ${at}\n${text}after ${at}\n`).join('');
      const save = (text) =>
        encoding === 'utf16'
          ? Buffer.from(`\ufeff${text}`, 'utf16le')
          : Buffer.from(encoding === 'crlf' ? text.replaceAll('\n', '\r\n') : text);
      const plain = (text) => text.replaceAll('\r', '').replace('\ufeff', '');
      const load = (bytes) => plain(bytes.toString(encoding === 'utf16' ? 'utf16le' : 'utf8'));
      const write = (place, change) =>
        recordTurn(place, 'tell', async ({ workspace }) => {
          const text = change(load((await workspace.read(path)).bytes));
          await workspace.write(path, { bytes: save(text), mode: FILE });
          return { summary: 'Edit' };
        });
      const textBy = (who) =>
        slots.map(({ by, extra }, at) =>
          by.includes(who) ? `${who} ${at}\n${who === by.at(-1) ? extra : ''}é ${who} ${at}\n` : `base ${at}\n`,
        );

      plan.project.write(path, save(join(textBy('nobody'))));
      const other = { ...plan.place(), branch: `other-${run}` };
      const refs = [{ ref: branchRef(other.plan, other.branch), to: (await plan.tip()).id }];
      await publish(other.store, { reason: 'fork', refs });
      await write(other, () => join(textBy('other')));
      await write(plan.place(), () => join(textBy('main')));
      await mergeBranch(plan.place(), other.branch);
      const states = textBy('user').map((disk, at) => {
        const base = `base ${at}\n`;
        return { disk, sides: [textBy('main')[at], textBy('other')[at]], bases: [base, base] };
      });
      const disputed = () => states.filter((state) => expectedSides(state).length > 1);

      const verify = async () => {
        plan.project.write(path, save(join(states.map(({ disk }) => disk))));
        const { conflicts, files } = await plan.overview();
        expect(conflicts).toEqual(disputed().length > 0 ? [path] : []);
        const hunks = conflicts.length > 0 ? (await plan.lines(path)).conflicts : [];
        const shown = hunks.map(({ sides }) => sides.map(({ lines }) => plain(lines.join(''))));
        expect(shown).toEqual(disputed().map(expectedSides));
        for (const { label } of hunks.flatMap(({ sides }) => sides))
          expect(label).toMatch(/^(project|plan|main|other-\d+)$/);
        return { hunks, listed: files.find((file) => file.path === path) };
      };
      const act = async ({ kind, slot, choice }, number) => {
        const { hunks, listed } = await verify();
        const fresh = `${kind} in step ${number}\n`;
        if (kind === 'user edits') return Object.assign(states[slot], { disk: fresh });
        const state = kind === 'settle' ? disputed()[slot % hunks.length] : states[slot];
        if (!state) return;
        const sides = expectedSides(state);
        const start = hunks[disputed().indexOf(state)]?.start;
        if (kind === 'settle') await settleConflict(plan.place(), { ...listed, start, choice });
        else
          await write(plan.place(), (text) =>
            text.replace(RegExp(`(?<=before ${slot}\n).*(?=after ${slot})`, 's'), fresh),
          );
        states.forEach(record);
        const kept = { mine: sides[0], plan: sides.at(-1), both: sides.join(''), 1: sides[1] }[choice] ?? fresh;
        Object.assign(state, { sides: [kept], bases: [state.disk] });
        const stored = (await plan.tip()).changes.get(path)?.file;
        if (stored) expect(load(await other.store.blobs.read(stored.oid))).not.toMatch(/^<+ (project|main)/m);
      };
      for (const [number, each] of steps.entries()) await act(each, number);
      while (disputed().length > 0) await act({ kind: 'settle', slot: 0, choice: 'plan' });

      if ((await verify()).listed) await plan.settle('apply', path);
      expect(load(plan.project.read(path, null))).toBe(join(states.flatMap(expectedSides)));
    };
    await fc.assert(fc.asyncProperty(scenario, check), { seed: 20270102, numRuns: RUNS, endOnFailure: true });
  },
  RUNS * 4000,
);
