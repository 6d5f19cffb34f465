// Programs that Python and Node load before a check's own code. At its exit, each process writes a `Report`
// (coverage.ts) into $PLANK_COVERAGE. The name of one that saw a failure starts with 0, so that it is printed first.

/**
 * A test is a function named `test…` in a file with `test` in its path. What ran since the last one is its set-up. Of a
 * failing test, `latest` is what ran since the last assertion that held. What runs only to describe an object, as a
 * failure's message does, belongs to no test.
 */
export const PYTHON_PROBE = `
import atexit, dis, json, linecache, os, re, sys, threading
root = os.path.realpath(os.environ['PLANK_ROOT']) + os.sep
failed, passed, paths = [], {}, {}
loaded, ran, latest, held, described = set(), set(), set(), set(), set()
test, raised, loading, describing, asserted = None, '', 0, 0, False

def path_of(name):
    if name not in paths:
        full = os.path.realpath(name)
        own = full.startswith(root) and full.endswith('.py') and '-packages' + os.sep not in full[len(root):]
        paths[name] = full[len(root):] if own else None
    return paths[name]

def grouped(lines):
    files = {}
    for path, line in list(lines): files.setdefault(path, []).append(line)
    return files

def text_at(frame):
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)

def is_called_by_name(frame):
    caller = frame.f_back
    return caller and path_of(caller.f_code.co_filename) and re.search(r'\\b(repr|str|format|print)\\(', text_at(caller))

def on_call(frame, event, arg):
    global test, raised, loading, describing, asserted
    code = frame.f_code
    path = path_of(code.co_filename)
    if path is None: return None
    imported = code.co_name == '<module>' and frame.f_globals.get('__name__') != '__main__'
    describes = code.co_name in ('__repr__', '__str__') and not is_called_by_name(frame)
    loading += imported
    describing += describes
    if test is None and code.co_name.startswith('test') and 'test' in path: test, raised, asserted = frame, '', False

    def on_event(frame, event, arg):
        global test, raised, loading, describing, asserted, latest, held
        if event == 'line':
            line = (path, frame.f_lineno)
            if loading: loaded.add(line)
            elif describing: described.add(line)
            elif frame is test:
                ran.add(line)
                if asserted and latest: held, latest = latest, set()
                asserted = 'assert' in text_at(frame)
            else:
                ran.add(line)
                latest.add(line)
        elif event == 'return' and imported: loading -= 1
        elif event == 'return' and describes: describing -= 1
        elif frame is test and event == 'exception': raised = arg[0].__name__
        elif frame is test and event == 'return':
            last = dis.opname[code.co_code[frame.f_lasti]]
            if 'YIELD' in last or last == 'RESUME': return on_event
            if 'RETURN' in last:
                for line in list(ran): passed[line] = passed.get(line, 0) + 1
            elif 'Skip' not in raised and len(failed) < 30:
                failed.append({'name': code.co_name, 'lines': grouped(ran), 'latest': grouped(latest or held)})
            test = None
            for lines in (ran, latest, held): lines.clear()
        return on_event
    return on_event

def report():
    sys.settrace(None)
    counts = {}
    for (path, line), count in passed.items(): counts.setdefault(path, {})[line] = count
    name = '%d-%d.json' % (0 if failed else 1, os.getpid())
    with open(os.path.join(os.environ['PLANK_COVERAGE'], name), 'w') as file:
        file.write(json.dumps({'failed': failed, 'passed': counts, 'other': grouped(ran), 'loaded': grouped(loaded | described)}, separators=(',', ':')) + '\\n')

atexit.register(report)
threading.settrace(on_call)
sys.settrace(on_call)
`;

/**
 * Tests are told apart under Node's runner, Mocha, and one that prints TAP as it goes, such as tape. Under any other, a
 * process that fails counts as one test.
 */
export const NODE_PROBE = `
const fs = require('node:fs');
const root = fs.realpathSync(process.env.PLANK_ROOT) + '/';
const report = { failed: [], passed: {}, other: {}, loaded: {} };
const sources = new Map();
const session = new (require('node:inspector').Session)();
let hasTests = false;

function sourceOf(url) {
  if (!sources.has(url)) {
    const full = url.startsWith('file:') ? require('node:url').fileURLToPath(url) : url;
    const path = full.slice(root.length);
    const text = full.startsWith(root) && !path.includes('node_modules/') && fs.existsSync(full) && fs.readFileSync(full, 'utf8');
    let at = 0;
    const starts = text && text.split('\\n').map((line) => (at += line.length + 1) - line.trimStart().length - 1);
    sources.set(url, text && { path, starts, length: text.length });
  }
  return sources.get(url);
}

function firstFrom(starts, offset) {
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (starts[middle] < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

function take() {
  const ran = {};
  session.post('Profiler.takePreciseCoverage', (error, { result } = { result: [] }) => {
    for (const { url, functions } of result) {
      const source = sourceOf(url);
      if (!source) continue;
      const whole = functions.find(({ functionName, ranges }) => !functionName && ranges[0].startOffset === 0);
      // Code that a runner has transformed no longer fits the file's lines.
      if (whole && Math.abs(whole.ranges[0].endOffset - source.length) > 1) report.transformed = true;
      const owners = new Map();
      for (const one of functions)
        for (const { startOffset, endOffset, count } of one.ranges)
          for (let row = firstFrom(source.starts, startOffset); source.starts[row] < endOffset; row++) owners.set(row + 1, count > 0 && one);
      for (const [line, owner] of owners) if (owner) ((owner === whole ? report.loaded : ran)[source.path] ??= []).push(line);
    }
  });
  return ran;
}

function keepOther(lines) {
  for (const path in lines) report.other[path] = [...new Set([...(report.other[path] ?? []), ...lines[path]])];
}

function endTest(name, passed) {
  const lines = take();
  if (!passed) return report.failed.length < 30 && report.failed.push({ name, lines });
  for (const path in lines) for (const line of lines[path]) (report.passed[path] ??= {})[line] = (report.passed[path][line] ?? 0) + 1;
}

function beginTest() {
  if (!hasTests) keepOther(take());
  hasTests = true;
}

// A comment opens each test. Subtests are printed only after they have run.
function followTap() {
  const { write } = process.stdout;
  let isTap = false, test;
  process.stdout.write = function (chunk, ...rest) {
    const text = typeof chunk === 'string' ? chunk : '';
    if (text.startsWith('TAP version')) isTap = true;
    else if (text.includes('# Subtest') || (hasTests && !test)) isTap = false;
    else if (isTap && text.startsWith('# ')) {
      if (test) endTest(test.name, test.passed);
      beginTest();
      test = { name: text.slice(2).trim(), passed: true };
    } else if (test && text.startsWith('not ok')) test.passed = false;
    return write.call(this, chunk, ...rest);
  };
}

function isNodeTest(path = '') {
  const isOwn = path.startsWith(root) && fs.statSync(path, { throwIfNoEntry: false })?.isFile();
  return isOwn && /['"]node:test['"]/.test(fs.readFileSync(path, 'utf8'));
}

// Node's runner has no inspector in the process that starts the others.
function connects() {
  try {
    session.connect();
    return true;
  } catch {
    return false;
  }
}

if (require('node:worker_threads').isMainThread && connects()) {
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  if (process.env.NODE_TEST_CONTEXT || isNodeTest(process.argv[1])) {
    report.command = [process.execPath, ...process.execArgv, '--test', process.argv[1]];
    require('node:test').beforeEach(beginTest);
    require('node:test').afterEach((test) => endTest(test.name, !test.error));
  } else {
    const set = (value) => {
      Object.defineProperty(globalThis, 'afterEach', { value, writable: true, configurable: true });
      globalThis.beforeEach?.(beginTest);
      value(function () { if (this?.currentTest) endTest(this.currentTest.title, this.currentTest.state !== 'failed'); });
    };
    Object.defineProperty(globalThis, 'afterEach', { set, configurable: true });
    followTap();
  }
  const { emit } = process;
  // Last of all, since some runners set the exit code only as they leave.
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === 'exit') write(process.exitCode ?? rest[0]);
    return result;
  };
  const { reallyExit } = process;
  process.reallyExit = (code) => reallyExit.call(process, write(code));
}

function write(code) {
  if (report.isWritten) return code;
  report.isWritten = true;
  if (code && report.failed.length === 0) endTest('', false);
  else keepOther(take());
  fs.writeFileSync(process.env.PLANK_COVERAGE + '/' + (report.failed.length ? 0 : 1) + '-' + process.pid + '.json', JSON.stringify(report) + '\\n');
  return code;
}
`;

/** Takes all tests but those in $PLANK_TESTS out of Mocha's suites, however Mocha was started. */
export const MOCHA_FILTER = `
const titles = JSON.parse(process.env.PLANK_TESTS);
function prune(suite) {
  suite.tests = suite.tests.filter(({ title }) => titles.includes(title));
  suite.suites.forEach(prune);
}
Object.defineProperty(globalThis, 'before', {
  configurable: true,
  set(value) {
    Object.defineProperty(globalThis, 'before', { value, writable: true, configurable: true });
    value(function () { prune(this.test.parent); });
  },
});
`;
