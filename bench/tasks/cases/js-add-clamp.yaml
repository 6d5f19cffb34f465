kind: feature
prompt: >-
  Add clamp(value, low, high) to src/math.js and export it.
files:
  src/math.js: |
    export function square(x) {
      return x * x;
    }

    export function average(a, b) {
      return (a + b) / 2;
    }
setup: |
  import * as math from './src/math.js';
check: |
  assert.equal(math.clamp(9, 0, 5), 5);
hidden: |
  assert.deepEqual([math.clamp(-1, 0, 5), math.clamp(3, 0, 5), math.square(3), math.average(1, 3)], [0, 3, 9, 2]);
solution:
  - path: src/math.js
    old: "export function average"
    new: "export function clamp(value, low, high) {\n  return Math.min(high, Math.max(low, value));\n}\n\nexport function average"
