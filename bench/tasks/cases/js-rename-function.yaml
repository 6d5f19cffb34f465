kind: rename
prompt: >-
  Rename calcTot to orderTotal everywhere.
files:
  src/order.js: |
    export function calcTot(lines) {
      return lines.reduce((sum, line) => sum + line.price * line.count, 0);
    }
  src/receipt.js: |
    import { calcTot } from './order.js';

    export function receipt(lines) {
      return `Total: ${calcTot(lines)}`;
    }
  src/shipping.js: |
    import { calcTot } from './order.js';

    export function shipsFree(lines) {
      return calcTot(lines) >= 50;
    }
setup: |
  import * as order from './src/order.js';
  import { receipt } from './src/receipt.js';
  import { shipsFree } from './src/shipping.js';
  const lines = [{ price: 20, count: 3 }];
check: |
  assert.equal(order.orderTotal(lines), 60);
hidden: |
  assert.deepEqual([order.calcTot, receipt(lines), shipsFree(lines)], [undefined, 'Total: 60', true]);
solution:
  - path: src/order.js
    old: "calcTot"
    new: "orderTotal"
  - path: src/receipt.js
    old: "calcTot"
    new: "orderTotal"
  - path: src/shipping.js
    old: "calcTot"
    new: "orderTotal"
