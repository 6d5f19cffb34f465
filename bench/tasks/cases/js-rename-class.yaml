kind: rename
prompt: >-
  Rename the class Cfg to Settings across the project.
files:
  lib/config.cjs: |
    class Cfg {
      constructor(values) {
        this.values = values;
      }

      get(key) {
        return this.values[key];
      }
    }

    module.exports = { Cfg };
  lib/app.cjs: |
    const { Cfg } = require('./config.cjs');

    function port() {
      return new Cfg({ port: 8080 }).get('port');
    }

    module.exports = { port };
setup: |
  import app from './lib/app.cjs';
  import config from './lib/config.cjs';
check: |
  assert.equal(new config.Settings({ a: 1 }).get('a'), 1);
hidden: |
  assert.deepEqual([config.Cfg, app.port()], [undefined, 8080]);
solution:
  - path: lib/config.cjs
    old: "Cfg"
    new: "Settings"
  - path: lib/app.cjs
    old: "Cfg"
    new: "Settings"
