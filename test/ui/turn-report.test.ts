import { TurnReport } from '../../src/ui/turn-report.ts';

test.each([
  [{ reading: 84.2, writing: 30.6 }, 'reading 84 and writing 31 a second'],
  [{ reading: 67, writing: 0 }, 'reading 67 a second'],
  [{ reading: 0, writing: 0 }, '$0.00'],
])('the closing line gives only the speeds that were measured: %j', (speed, ending) => {
  const report = new TurnReport((_, text) => text);
  report.note({ type: 'step.finished', speed });
  const [line] = report.closing({ id: null, edited: [], usage: { input: 9, cached: 0, output: 2, cost: 0 } });
  expect(line.split('; ').at(-1)).toBe(ending);
});
