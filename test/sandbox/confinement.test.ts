import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { checkSandbox } from '../../src/sandbox/health.ts';
import { temporaryDir } from '../support/project.ts';
import { createSandbox, describeBackends, writeHome } from '../support/sandbox.ts';

/** Runs `use` with a server of the test's own, which greets whoever connects. */
async function withServer(address, use) {
  const server = createServer((socket) => socket.on('error', () => {}).end('hello'));
  await new Promise((resolve) => server.listen(address, resolve));
  try {
    await use(server.address());
  } finally {
    server.close();
  }
}

describeBackends('confinement', (backend) => {
  test('a write outside the workspace never reaches the disk, until writablePaths allows it', async () => {
    const { project, run, sh } = createSandbox(backend);
    writeHome(project, 'cache/old', '');
    const denied = await run('echo x > ~/cache/f; echo x > /usr/plank-test');
    expect([denied.exitCode, denied.notes]).toEqual([1, [expect.stringContaining('"writablePaths"')]]);
    expect(fs.existsSync(join(project.home, 'cache/f'))).toBe(false);
    writeHome(project, '.plank/sandbox.json', { writablePaths: ['~/cache'] });
    await sh('echo x > ~/cache/f');
    expect(fs.readFileSync(join(project.home, 'cache/f'), 'utf8')).toBe('x\n');
  });

  test("a writable parent opens neither the project nor Plank's own files", async () => {
    const { project, run, changes } = createSandbox(backend, { a: 'a\n' });
    writeHome(project, '.plank/sandbox.json', { writablePaths: [dirname(project.root)] });
    await run('echo x > a; echo {} > ~/.plank/hooks.json');
    expect([project.read('a'), changes()]).toEqual(['a\n', ['modified a']]);
    expect(fs.readdirSync(join(project.home, '.plank'))).toEqual(['sandbox.json']);
  });

  test('the temporary directory is private to one command', async () => {
    const { sh } = createSandbox(backend);
    const outside = temporaryDir();
    await sh(`test ! -e ${outside} && mkdir -p ${outside} && echo x > ${outside}/f && echo x > $TMPDIR/f`);
    await sh('test ! -e $TMPDIR/f');
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test('a toolchain on the PATH runs from the temporary directory, and what else lies beside it stays hidden', async () => {
    const { project, sh } = createSandbox(backend);
    const home = temporaryDir();
    for (const path of ['bin/tool', 'lib/part', 'notes']) writeHome({ home }, path, `cat ${home}/lib/part`);
    project.env.PATH += `:${home}/bin`;
    expect(await sh(`. tool && test ! -e ${home}/notes`)).toBe(`cat ${home}/lib/part`);
  });

  test("keys and Plank's directories stay out of reach where the whole home is readable", async () => {
    const { project, run } = createSandbox(backend);
    for (const path of ['.ssh/id', '.netrc', '.plank/MEMORY.md', 'state/plank/x'])
      writeHome(project, path, 'dummy-key');
    writeHome(project, 'plain', 'readable');
    Object.assign(project.env, { OPENAI_API_KEY: 'dummy-key', GH_TOKEN: 'dummy-key', DB: 'pg://u:dummy-key@db' });
    const { output } = await run('env; cd; cat plain .ssh/id .netrc .plank/MEMORY.md state/plank/x', {
      allowRead: [project.home],
    });
    expect(output).toContain('readable');
    expect(output).not.toContain('dummy-key');
  });

  test('the network is off and explained, until it is allowed', async () => {
    const { project, run, sh } = createSandbox(backend);
    await withServer({ host: '127.0.0.1', port: 0 }, async ({ port }) => {
      const fetch = `cat < /dev/tcp/127.0.0.1/${port}`;
      expect(await run(fetch)).toMatchObject({ exitCode: 1, notes: [expect.stringContaining('--network')] });
      expect(await sh(fetch, { network: true })).toBe('hello');
      writeHome(project, '.plank/sandbox.json', { network: true });
      expect(await sh(fetch)).toBe('hello');
      project.write('.plank/sandbox.json', '{"network": false}');
      expect((await run(fetch)).exitCode).toBe(1);
    });
  });

  test("a private loopback works, and the host's sockets do not", async () => {
    const { project, sh } = createSandbox(backend);
    const path = join(project.home, 'agent.sock');
    const script = `const net = require('net');
      const own = net.createServer((socket) => socket.end('own ')).listen(0, '127.0.0.1', () =>
        net.connect(own.address().port, '127.0.0.1').on('end', () => {
          own.close();
          net.connect(process.argv[1]).on('error', () => console.log('refused')).pipe(process.stdout);
        }).pipe(process.stdout));`;
    await withServer({ path }, async () => {
      expect(await sh([process.execPath, '-e', script, path])).toBe('own refused\n');
    });
  });

  test('doctor names the back end', async () => {
    const { project, sh } = createSandbox(backend);
    await sh('true');
    expect(await checkSandbox(project.root)).toMatchObject([
      { ok: true, detail: expect.stringContaining(backend) },
      { ok: true, detail: expect.stringContaining('copy-on-write') },
      { ok: true, detail: expect.stringMatching(/of memory and 8,192 processes, by .* of disk/) },
      { ok: true, detail: 'filtered by seccomp' },
      { ok: true, name: 'scratch layers' },
    ]);
  });
});

describe('with nothing to confine a command', () => {
  const withoutBubblewrap = (files) => {
    const sandbox = createSandbox('auto', files);
    sandbox.project.env.PATH = temporaryDir();
    return sandbox;
  };

  (process.platform === 'linux' ? test : test.skip)('it is refused, and doctor says what to install', async () => {
    const { project, run } = withoutBubblewrap();
    await expect(run(': > f')).rejects.toMatchObject({
      kind: 'needs-answer',
      next: expect.stringContaining('--no-sandbox'),
    });
    expect(await checkSandbox(project.root)).toMatchObject([
      { ok: false, next: expect.stringContaining('bubblewrap') },
      { ok: true, name: 'scratch layers' },
    ]);
  });

  test.each([
    ['--no-sandbox', {}, { unconfined: true }],
    ['"enabled": false', { enabled: false }, {}],
    ['"excludedCommands"', { excludedCommands: ['echo *'] }, {}],
  ])('%s runs it on the mirror, and says so', async (why, file, options) => {
    const { project, sh, changes } = withoutBubblewrap({ a: 'a\n' });
    writeHome(project, '.plank/sandbox.json', file);
    const notices = [];
    await sh('echo x > a', { ...options, notice: (text) => notices.push(text) });
    expect([notices, changes(), project.read('a')]).toEqual([[expect.stringContaining(why)], ['modified a'], 'a\n']);
  });
});
