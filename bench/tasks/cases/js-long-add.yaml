kind: feature
prompt: >-
  Add a method has(name) to Inventory in src/inventory.js: true if at least one of the item is in stock.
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
  assert.equal(shelf.has('ink'), true);
hidden: |
  shelf.remove('ink', 2);
  assert.deepEqual([shelf.has('ink'), shelf.has('cap'), shelf.totalValue()], [false, false, 9]);
solution:
  - path: src/inventory.js
    old: "  /** How many of"
    new: "  has(name) {\n    return this.count(name) > 0;\n  }\n\n  /** How many of"
