kind: fix
heldOut: true
prompt: >-
  lowStock in src/inventory.js lists the items above the limit. It should list those below it.
files:
  src/inventory.js: |
    export class Inventory {
      constructor() {
        this.stock = new Map();
        this.prices = new Map();
      }

      /** Puts more of an item on the shelf. */
      add(name, count, price) {
        this.stock.set(name, this.count(name) + count);
        this.prices.set(name, price);
      }

      /** How many of an item there are. */
      count(name) {
        return this.stock.get(name) ?? 0;
      }

      /** Takes some of an item off the shelf. */
      remove(name, count) {
        this.stock.set(name, this.count(name) - count);
      }

      /** The names of the items that are running out. */
      lowStock(limit) {
        return [...this.stock].filter(([, count]) => count > limit).map(([name]) => name);
      }

      /** What everything on the shelves is worth. */
      totalValue() {
        let total = 0;
        for (const [name, count] of this.stock) {
          total += count * this.prices.get(name);
        }
        return total;
      }

      /** The names of all the items, in order. */
      names() {
        return [...this.stock.keys()].sort();
      }

      /** One line for each item. */
      report() {
        return this.names().map((name) => `${name}: ${this.count(name)}`).join('\n');
      }
    }
setup: |
  import { Inventory } from './src/inventory.js';
  const shelf = new Inventory();
  shelf.add('ink', 2, 5);
  shelf.add('pen', 9, 1);
check: |
  assert.deepEqual(shelf.lowStock(5), ['ink']);
hidden: |
  assert.deepEqual([shelf.lowStock(1), shelf.totalValue(), shelf.report()], [[], 19, 'ink: 2\npen: 9']);
solution:
  - path: src/inventory.js
    old: "count > limit"
    new: "count < limit"
