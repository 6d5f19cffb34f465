kind: fix
prompt: >-
  range(1, 4) in src/range.js should give [1, 2, 3, 4], but the last number is missing.
files:
  src/range.js: |
    export function range(start, end) {
      const numbers = [];
      for (let n = start; n < end; n++) {
        numbers.push(n);
      }
      return numbers;
    }
setup: |
  import { range } from './src/range.js';
check: |
  assert.deepEqual(range(1, 4), [1, 2, 3, 4]);
hidden: |
  assert.deepEqual(range(3, 3), [3]);
  assert.deepEqual(range(5, 2), []);
solution:
  - path: src/range.js
    old: "n < end"
    new: "n <= end"
