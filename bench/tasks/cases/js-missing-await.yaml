kind: fix
prompt: >-
  src/users.js: userName always gives undefined, although loadUser finds the user.
files:
  src/users.js: |
    const USERS = { 1: { name: 'Ada' }, 2: { name: 'Linus' } };

    export async function loadUser(id) {
      return USERS[id];
    }

    export async function userName(id) {
      const user = loadUser(id);
      return user.name;
    }
setup: |
  import { loadUser, userName } from './src/users.js';
check: |
  assert.equal(await userName(1), 'Ada');
hidden: |
  assert.equal(await userName(2), 'Linus');
  assert.deepEqual(await loadUser(1), { name: 'Ada' });
solution:
  - path: src/users.js
    old: "= loadUser"
    new: "= await loadUser"
