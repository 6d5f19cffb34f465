kind: find
prompt: >-
  Change the default port to 8080.
files:
  src/defaults.js: |
    export const defaults = {
      host: 'localhost',
      port: 3000,
      retries: 2,
    };
  src/address.js: |
    import { defaults } from './defaults.js';

    export function address(options = {}) {
      const { host, port } = { ...defaults, ...options };
      return `http://${host}:${port}`;
    }
  src/log.js: |
    export function logLine(level, message) {
      return `[${level}] ${message}`;
    }
setup: |
  import { address } from './src/address.js';
  import { defaults } from './src/defaults.js';
check: |
  assert.equal(address(), 'http://localhost:8080');
hidden: |
  assert.deepEqual(defaults, { host: 'localhost', port: 8080, retries: 2 });
  assert.equal(address({ port: 1 }), 'http://localhost:1');
solution:
  - path: src/defaults.js
    old: "3000"
    new: "8080"
