// Loads the modules in dist/ with the V8 code that the build compiled for them, so that nothing is parsed at start.
// Node 20 has no such cache of its own, and none that is warm on the first run. V8 ignores another version's code.
const { readFileSync } = require('node:fs');
const { dirname, join, resolve } = require('node:path');
const { Script } = require('node:vm');

const DIST = join(__dirname, '../dist/');
const modules = new Map();

/** `name` is a path in dist/. The compiled code keeps it, so it must not be made from a path of the builder's. */
function compile(name, cachedData) {
  const source = readFileSync(DIST + name, 'utf8');
  const wrapped = `(function(module,exports,require,__import,__filename,__dirname){${source}\n})`;
  return new Script(wrapped, { filename: `dist/${name}`, cachedData });
}

/** Every command imports these parts of Node, and many use neither, so they are loaded at their first use. */
const SELDOM_USED = ['node:child_process', 'node:fs/promises', 'node:module'];

function requireOutside(id) {
  if (!SELDOM_USED.includes(id)) return require(id);
  const forward = (trap) => [trap, (_, key) => Reflect[trap](require(id), key)];
  return new Proxy({}, Object.fromEntries(['get', 'has', 'ownKeys', 'getOwnPropertyDescriptor'].map(forward)));
}

function load(name) {
  const file = resolve(DIST, name);
  if (!modules.has(file)) {
    const module = { exports: {} };
    modules.set(file, module);
    const isOwn = (id) => id.endsWith('.cjs') && (id.startsWith('.') || id.startsWith(DIST));
    const requires = (id) => (isOwn(id) ? load(resolve(dirname(file), id)) : requireOutside(id));
    const imports = async (id) => (isOwn(id) || id.startsWith('node:') ? requires(id) : import(id));
    requires.resolve = require.resolve;
    const run = compile(file.slice(DIST.length), readFileSync(`${file}.v8`)).runInThisContext();
    run(module, module.exports, requires, imports, file, dirname(file));
  }
  return modules.get(file).exports;
}

/** Loads a program. The library's host keeps its own way with rejections. */
function start(name) {
  // Node reserves 10 GiB of addresses for each WebAssembly memory, and starts its own `fetch` with one that nobody awaits.
  process.on('unhandledRejection', (error) => {
    if (!(error instanceof RangeError && error.message.includes('Wasm memory'))) throw error;
    process.stderr.write(
      'plank: ulimit -v leaves no room for WebAssembly, so code is not parsed. Set NODE_OPTIONS=--disable-wasm-trap-handler.\n',
    );
  });
  return load(name);
}

module.exports = { compile, load, start };
