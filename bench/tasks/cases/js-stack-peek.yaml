kind: feature
heldOut: true
prompt: >-
  Give the Stack class in src/stack.js a peek method that returns the top item without removing it.
files:
  src/stack.js: |
    export class Stack {
      constructor() {
        this.items = [];
      }

      push(item) {
        this.items.push(item);
      }

      pop() {
        return this.items.pop();
      }
    }
setup: |
  import { Stack } from './src/stack.js';
  const stack = new Stack();
  stack.push(1);
  stack.push(2);
check: |
  assert.equal(stack.peek(), 2);
hidden: |
  assert.equal(stack.pop(), 2);
  assert.equal(stack.peek(), 1);
solution:
  - path: src/stack.js
    old: "  pop() {"
    new: "  peek() {\n    return this.items.at(-1);\n  }\n\n  pop() {"
