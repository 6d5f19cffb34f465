// Times the commands, the REPL, ACP, MCP, the library and the review page, in a project of 100 files and in a real one.
// Each round starts from a fresh clone and an empty home. It needs Chromium, and `script` for the REPL's terminal.
// Usage: node bench/interfaces.js REPOSITORY [rounds = 3]
import { ok } from 'node:assert';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { openProject } from '../dist/index.js';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, makeProject, median, run, temporaryDir, time } from './support.js';

const [repository, rounds = 3] = process.argv.slice(2);
const FILE = 'probe.js';
const ANSWER = 'No findings.';
const TYPING_MS = 300;
const COMMANDS =
  `--version, --help, doctor, models, config, tell Go., status, diff, log, tree, show, convo, context, usage, tasks,
  plans, branches, ps, mcp, btw Why?, chat Why?, review, repro Next., blame ${FILE}, export-transcript, exec -- true,
  bisect -- test ! -f made, load ${FILE}, ls, update, rm ${FILE}, load --map, clear, checkpoint here, undo, redo, rewind 1,
  rollback here, fork, checkout main, compact, remember Tabs., apply --yes, unapply --yes, reject --all, new other,
  tell Go., land --yes, rename renamed, archive, gc`.split(/,\s+/);

let edits = 0;
/** A prompt of "Go." gets a write and a command. Anything else gets an answer. */
const model = await startModel(({ messages }) => {
  if (messages.at(-1).role !== 'user' || !/Go\.\s*$/.test(messages.at(-1).content)) return ANSWER;
  const write = ['write', { path: `made${++edits}.js`, content: 'export {};\n' }];
  return { calls: [write, ['bash', { command: `touch made; echo // ${edits} >> ${FILE}` }]] };
});
const executablePath = process.env.PLANK_TEST_CHROMIUM ?? execFileSync('which', ['chromium']).toString().trim();

/** Starts a server that speaks JSON-RPC, and gives a function that calls it. */
function connect(args, options) {
  const child = spawn(process.execPath, [BIN, ...args], { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function call(method, params) {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.method || message.id !== id) continue;
      ok(message.result && !message.result.isError, JSON.stringify(message));
      return message.result;
    }
  }
  return { call, close: () => Promise.all([once(child, 'close'), child.stdin.end()]) };
}

/** Each is given `timed(name, work)`, and the options for a process in the project. */
const INTERFACES = {
  async plank(timed, options) {
    for (const line of COMMANDS) await timed(line, () => run([process.execPath, BIN, ...line.split(' ')], options));
  },
  async REPL(timed, options) {
    const line = `stty cols 100 rows 40; exec '${process.execPath}' '${BIN}'`;
    const child = spawn('script', ['-qec', line, '/dev/null'], { ...options, env: { ...options.env, TERM: 'xterm' } });
    let screen = '';
    child.stdout.on('data', (chunk) => {
      screen += chunk;
    });
    const until = async (text, typed = '') => {
      screen = '';
      child.stdin.write(typed);
      while (!screen.includes(text)) await once(child.stdout, 'data', { signal: AbortSignal.timeout(30_000) });
    };
    const enter = '\x1b[13u';
    await timed('start', () => until('0 pending'));
    const steps = [
      ['complete a path', FILE, `@${FILE.slice(0, 4)}\t`],
      ['a turn', '3 pending', ` Go.${enter}`],
      ['a second turn', '4 pending', `Go.${enter}`],
      ['/diff', 'export', `/diff${enter}`],
    ];
    for (const [name, shown, typed] of steps) {
      await sleep(TYPING_MS);
      await timed(name, () => until(shown, typed));
    }
    child.stdin.end(`q\x15/quit${enter}`);
    await once(child, 'close');
  },
  async ACP(timed, options) {
    const { call, close } = connect(['acp'], options);
    await timed('start', () => call('initialize', { protocolVersion: 1, clientCapabilities: {} }));
    const { sessionId } = await timed('a new session', () => call('session/new', { cwd: options.cwd, mcpServers: [] }));
    const prompt = (text) => call('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    await timed('a turn', () => prompt('Go.'));
    await timed('a second turn', () => prompt('Go.'));
    await timed('/diff', () => prompt('/diff'));
    await close();
  },
  async MCP(timed, options) {
    const { call, close } = connect(['mcp', 'serve'], options);
    const clientInfo = { name: 'bench', version: '1' };
    await timed('start', () => call('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }));
    const tools = { read: { path: FILE }, search: { query: 'probe' }, write: { path: 'new.js', content: '\n' } };
    const calls = [...Object.entries(tools), ['bash', { command: 'true' }], ['diff'], ['status']];
    for (const [name, input] of calls) await timed(name, () => call('tools/call', { name, arguments: input }));
    await timed('a second bash', () => call('tools/call', { name: 'bash', arguments: { command: 'true' } }));
    await close();
  },
  async library(timed, { cwd, env }) {
    const project = await timed('openProject', () => openProject(cwd, { home: env.HOME, env }));
    await timed('tell', () => project.tell('Go.'));
    await timed('diff', () => project.diff());
    await timed('exec', () => project.exec(['true']));
    await timed('edit', () => project.edit('Edit', (fs) => fs.writeFileSync(FILE, fs.readFileSync(FILE, 'utf8') + 1)));
    await timed('apply', () => project.apply());
  },
  async page(timed, options) {
    await run([process.execPath, BIN, 'tell', 'Go.'], options);
    const browser = await chromium.launch({ executablePath });
    const page = await browser.newPage();
    const server = spawn(process.execPath, [BIN, 'diff', '--ui'], options);
    const url = String(await timed('start', () => once(server.stdout, 'data'))).trim();
    await timed('first diff drawn', () => page.goto(url).then(() => page.waitForSelector('.file.cursor')));
    server.kill();
    await browser.close();
  },
};

const base = temporaryDir();
const sources = { small: makeProject(join(base, 'small'), 100), large: resolve(repository) };
const times = {};
for (let round = 0; round < rounds; round++) {
  for (const [name, use] of Object.entries(INTERFACES)) {
    for (const [size, source] of Object.entries(sources)) {
      const dir = join(base, `${round}-${name}-${size}`);
      const options = { cwd: join(dir, 'project'), env: { ...cleanEnv(join(dir, 'home')), ...model.env } };
      await run(['git', 'clone', '-q', source, options.cwd], { env: options.env });
      writeFileSync(join(options.cwd, FILE), '// probe\n');
      await use(async (step, work) => {
        let result;
        const ms = await time(async () => {
          result = await work();
        });
        times[`${name} ${step}`] ??= { small: [], large: [] };
        times[`${name} ${step}`][size].push(ms);
        return result;
      }, options);
    }
  }
}
await model.close();
const rows = Object.entries(times).map(([step, all]) => {
  const [small, large] = [all.small, all.large].map(median);
  return { step, 'small, ms': Math.round(small), 'large, ms': Math.round(large), ratio: +(large / small).toFixed(1) };
});
console.table(rows.sort((a, b) => b['large, ms'] - a['large, ms']));
