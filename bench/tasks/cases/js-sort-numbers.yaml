kind: fix
heldOut: true
prompt: >-
  lowest in src/scores.js puts 100 before 25. Make it sort numerically.
files:
  src/scores.js: |
    export function lowest(scores, count) {
      return [...scores].sort().slice(0, count);
    }

    export function best(scores) {
      return Math.max(...scores);
    }
setup: |
  import { best, lowest } from './src/scores.js';
check: |
  assert.deepEqual(lowest([100, 25, 3], 2), [3, 25]);
hidden: |
  const given = [9, 80, 7];
  assert.deepEqual(lowest(given, 3), [7, 9, 80]);
  assert.deepEqual(given, [9, 80, 7]);
  assert.equal(best(given), 80);
solution:
  - path: src/scores.js
    old: "sort()"
    new: "sort((a, b) => a - b)"
