// A preload that lets a trial act just before each file operation of the code under test. The product knows nothing of it.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const READS = 'access exists fstat lstat read readdir readFile readlink realpath stat'.split(' ');
const WRITES =
  'appendFile chmod chown close copyFile cp fsync link mkdir mkdtemp open rename rm rmdir symlink unlink write writeFile'.split(
    ' ',
  );
const ON_HANDLES = ['chmod', 'chown', 'close', 'sync', 'writeFile'];

const opened = new Map();
let watcher;
/** Above 0 inside an operation or the watcher, whose own operations do not count. */
let depth = 0;

/**
 * `before({name, path, to, writes, tear})` is called for each operation under `dir` and each program that is started, until
 * the returned function is called. To fail the operation, it gives an error code. `tear` writes half of the data.
 */
globalThis.watchFiles = (dir, before) => {
  watcher = { dir, before };
  return () => {
    watcher = undefined;
  };
};

function nested(work) {
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}

/** As in Node's own errors, one from an open file names no path. */
function intercept(name, target, args, tear) {
  const path = opened.get(target) ?? String(name === 'symlink' ? args[1] : target);
  if (!watcher || depth > 0 || !(name === 'spawn' || path.startsWith(watcher.dir))) return;
  const isRead = READS.includes(name) || name === 'close' || (name === 'open' && (args[1] ?? 'r') === 'r');
  const to = /^(rename|link)$/.test(name) ? String(args[1]) : undefined;
  const code = nested(() => watcher.before({ name, path, to, writes: !isRead, tear }));
  if (!code || name === 'spawn') return;
  const hasPath = !opened.has(target) && !(/File$/.test(name) && code !== 'EACCES');
  throw Object.assign(new Error(`${code}: injected, ${name}`), { code, syscall: name, ...(hasPath && { path }) });
}

for (const name of [...READS, ...WRITES]) {
  const original = fs[`${name}Sync`];
  const hooked = (...args) => {
    const [target, data, options] = args;
    const tear = () => /^(write|append)File$/.test(name) && original(target, data.slice(0, data.length >> 1), options);
    try {
      intercept(name, target, args, tear);
    } catch (error) {
      if (name === 'exists') return false;
      if (name === 'close') original(target);
      throw error;
    }
    const result = nested(() => original(...args));
    if (name === 'open') opened.set(result, String(target));
    if (name === 'close') opened.delete(target);
    return result;
  };
  fs[`${name}Sync`] = Object.assign(hooked, original);

  const promised = fs.promises[name];
  if (!promised) continue;
  fs.promises[name] = async (...args) => {
    intercept(name, args[0], args, () => {});
    const result = await promised(...args);
    return name === 'open' ? hookHandle(result, String(args[0])) : result;
  };
}

const { fsync } = fs;
fs.fsync = (descriptor, done) => {
  try {
    intercept('fsync', descriptor, [], () => {});
  } catch (error) {
    return done(error);
  }
  fsync(descriptor, done);
};

function hookHandle(handle, path) {
  opened.set(handle, path);
  for (const name of ON_HANDLES) {
    const original = handle[name].bind(handle);
    handle[name] = async (...args) => {
      const tear = () => name === 'writeFile' && fs.writeSync(handle.fd, args[0].slice(0, args[0].length >> 1));
      if (name === 'close') await original();
      try {
        intercept(name, handle, args, tear);
      } finally {
        if (name === 'close') opened.delete(handle);
      }
      return name === 'close' ? undefined : original(...args);
    };
  }
  return handle;
}

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  intercept('spawn', `${program} ${args.join(' ')}`, [], () => {});
  return spawn(program, args, options);
};

syncBuiltinESMExports();
