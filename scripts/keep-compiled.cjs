// Preloaded by rehearse.js. A script that has a file in COMPILED_DIR starts from the code there, and adds what this run compiles.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join, relative } = require('node:path');
const vm = require('node:vm');

vm.Script = class extends vm.Script {
  constructor(source, options) {
    const file = join(process.env.COMPILED_DIR, relative('dist', options.filename));
    const isKept = existsSync(file);
    super(source, isKept ? { ...options, cachedData: readFileSync(file) } : options);
    if (isKept) process.once('exit', () => writeFileSync(file, this.createCachedData()));
  }
};
