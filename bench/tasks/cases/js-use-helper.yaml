kind: feature
prompt: >-
  In src/post.js, make heading capitalize the title, using capitalize from src/strings.js.
files:
  src/strings.js: |
    export function capitalize(text) {
      return text.charAt(0).toUpperCase() + text.slice(1);
    }
  src/post.js: |
    export function heading(post) {
      return `# ${post.title}`;
    }
setup: |
  import { heading } from './src/post.js';
  import { capitalize } from './src/strings.js';
check: |
  assert.equal(heading({ title: 'hello there' }), '# Hello there');
hidden: |
  assert.deepEqual([heading({ title: 'a' }), capitalize('ok')], ['# A', 'Ok']);
solution:
  - path: src/post.js
    new: "import { capitalize } from './strings.js';\n\nexport function heading(post) {\n  return `# ${capitalize(post.title)}`;\n}\n"
