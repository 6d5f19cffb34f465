import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { howToGetOverlay } from '../../src/sandbox/confine/backend.ts';
import { systemCallFilter } from '../../src/sandbox/confine/seccomp.ts';
import { delegatedCgroup, enterCgroup } from '../../src/sandbox/process/cgroup.ts';
import { usageOfFamily } from '../../src/sandbox/process/resources.ts';
import { BIN, temporaryDir, until } from '../support/project.ts';
import { createSandbox, describeBackends, describeConfined, waitUntil, writeHome } from '../support/sandbox.ts';

const CONNECT = `require('net').connect(process.argv[1]).on('error', () => console.log('refused')).pipe(process.stdout)`;

async function withSocket(path, use) {
  const server = createServer((socket) => socket.on('error', () => {}).end('connected\n'));
  await new Promise((resolve) => server.listen(path, resolve));
  await use().finally(() => server.close());
}

describeBackends('bounds on processes', (backend) => {
  test.each([
    [
      'maxMemoryMB',
      100,
      `${process.execPath} -e 'held = Buffer.alloc(2e8, 1); setTimeout(() => {}, 6e4)'`,
      '100 MB of memory',
    ],
    ['maxProcesses', 40, 'for n in $(seq 50); do sleep 60 & done; wait', '40 processes'],
    ['maxDiskMB', 5, 'while head -c 8000000 /dev/zero >> /tmp/big; do sleep 0.3; done', 'wrote more than 5 MB'],
  ])('passing %s ends the command, says so, and the next one runs', async (key, limit, command, words) => {
    const { project, withShell, changes } = createSandbox(backend);
    writeHome(project, '.plank/sandbox.json', { [key]: limit });
    await withShell(async ({ run, sh }) => {
      const { exitCode, notes } = await run(`echo x > before; ${command}`, { timeoutMs: 30_000 });
      expect([exitCode, notes]).toEqual([137, [expect.stringMatching(`${words}.*"${key}"`)]]);
      expect(await sh('rm -f /tmp/big; cat before')).toBe('x\n');
    });
    expect(changes()).toEqual(['added before']);
  });

  test('a socket or a pipe that is made later, in a readable place, leads nowhere', async () => {
    const { project, withShell } = createSandbox(backend);
    const places = [temporaryDir(), join(project.home, '.pyenv')];
    fs.mkdirSync(places[1]);
    const use = async ({ run }) => {
      const probes = places.map((at) => `${process.execPath} -e "${CONNECT}" ${at}/s; echo typed 1<> ${at}/p`);
      const script = `echo waiting; ${waitUntil(`ls ${places[0]} | grep -q ready`)}; ${probes.join('; ')}`;
      const heard = [];
      const running = run(script, { onOutput: (text) => heard.push(text) });
      await until(() => heard.length > 0);
      const readers = places.map((at) => {
        execFileSync('mkfifo', [join(at, 'p')]);
        return fs.openSync(join(at, 'p'), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      });
      await withSocket(join(places[0], 's'), () =>
        withSocket(join(places[1], 's'), async () => {
          fs.writeFileSync(join(places[0], 'ready'), '');
          expect((await running).output).toBe('waiting\nrefused\nrefused\n');
        }),
      );
      expect(readers.map((reader) => fs.readFileSync(reader, 'utf8'))).toEqual(['', '']);
    };
    await withShell(use, { allowRead: [places[0]] });
  });
});

describeConfined('what a command inherits', () => {
  test("a container engine's socket is refused in writablePaths, and another socket is not", async () => {
    const { project, sh } = createSandbox('auto');
    const dir = temporaryDir();
    const [docker, database] = [join(dir, 'docker.sock'), join(dir, 'database.sock')];
    writeHome(project, '.plank/sandbox.json', { writablePaths: [dir, docker, database] });
    const notices = [];
    const connect = (path) => sh([process.execPath, '-e', CONNECT, path], { notice: (text) => notices.push(text) });
    await withSocket(docker, async () => expect(await connect(docker)).toBe('refused\n'));
    await withSocket(database, async () => expect(await connect(database)).toBe('connected\n'));
    expect(notices[0]).toMatch(/docker\.sock in "writablePaths" is ignored.*"excludedCommands"/);
  });

  test("a check gets descriptors 0 to 2 only, and the user's own command gets the rest", () => {
    const { project } = createSandbox('auto');
    const script = `plank() { "$NODE" "$BIN" "$@"; }
      plank debug -- 'echo written >&200; [ "$(ls /proc/self/fd | xargs)" = "0 1 2 3" ] && [ ! -e /proc/1/fd/200 ]' 200>~/lock 1>&2 &&
      plank exec -- cat <(echo substituted) ~/.gitconfig; cat ~/lock`;
    writeHome(project, '.gitconfig', '');
    const env = { ...project.env, NODE: process.execPath, BIN };
    expect(spawnSync('bash', ['-c', script], { cwd: project.root, env, encoding: 'utf8' }).stdout).toBe(
      'substituted\n',
    );
  });

  test('endless output reaches a listener only in part', async () => {
    const { run } = createSandbox('auto');
    let heard = '';
    const onOutput = (text) => {
      heard += text;
    };
    await run('yes | head -c 40000000; echo end', { onOutput });
    expect(heard.length).toBeLessThan(9_000_000);
    expect(heard.slice(-10_000)).toMatch(/characters left out\]\n[y\n]+end\n$/);
  });

  test("the kernel's keyring and unusual sockets are refused, and nested namespaces are not", async () => {
    const { sh } = createSandbox('auto');
    const keyctl = { x64: 250, arm64: 219 }[process.arch];
    const perl = `syscall(${keyctl}, 0, -3, 0); print "$!\\n"; socket(S, 40, 1, 0); print "$!\\n"; print socket(U, 1, 1, 0)`;
    expect(await sh(`perl -e '${perl}'; unshare -U true`)).toBe(
      'Operation not permitted\nAddress family not supported by protocol\n1',
    );
  });
});

/** Runs a classic BPF program on one system call, as the kernel would. */
function verdictOf(program, architecture, number, ...args) {
  const data = { 0: number, 4: architecture, 16: args[0], 24: args[1] };
  for (let at = 0, loaded = 0; ; at += 8) {
    const [code, value] = [program.readUInt16LE(at), program.readUInt32LE(at + 4)];
    if (code === 0x06) return { '7fff': 'allowed', 8000: 'killed', 5: 'refused' }[(value >>> 16).toString(16)];
    if (code === 0x20) loaded = data[value];
    else at += 8 * program[at + ((code === 0x15 ? loaded === value : loaded >= value) ? 2 : 3)];
  }
}

test.each([
  ['x64', 0xc000003e, { read: 0, ptrace: 101, ioctl: 16, socket: 41, keyctl: 250, bpf: 321 }],
  ['arm64', 0xc00000b7, { read: 63, ptrace: 117, ioctl: 29, socket: 198, keyctl: 219, bpf: 280 }],
])('the filter for %s', (processor, architecture, { read, ptrace, ioctl, socket, keyctl, bpf }) => {
  const program = systemCallFilter(processor);
  const verdicts = (...calls) => new Set(calls.map((call) => verdictOf(program, architecture, ...call)));
  const [TIOCSTI, TIOCGWINSZ, AF_INET6, AF_VSOCK, IO_URING_SETUP] = [0x5412, 0x5413, 10, 40, 425];
  expect(verdicts([read], [ptrace], [ioctl, 0, TIOCGWINSZ], [socket, AF_INET6])).toEqual(new Set(['allowed']));
  expect(
    verdicts([keyctl], [bpf], [IO_URING_SETUP], [ioctl, 0, TIOCSTI], [socket, AF_VSOCK], [0x40000000 + keyctl]),
  ).toEqual(new Set(['refused']));
  expect(verdictOf(program, 0x40000003, read)).toBe('killed');
});

test('a delegated cgroup gets the limits, and reports what the kernel enforced (on a stand-in tree)', async () => {
  const tree = { home: temporaryDir() };
  const slice = '/user.slice/user-1000.slice/user@1000.service/app.slice';
  const membership = `0::${slice}/terminal.scope\n`;
  writeHome(tree, `${slice}/cgroup.procs`, '');
  writeHome(tree, `${slice}/cgroup.subtree_control`, 'cpu pids\n');
  expect(delegatedCgroup(tree.home, membership)).toBeUndefined();
  writeHome(tree, `${slice}/cgroup.subtree_control`, 'memory pids\n');
  const parent = delegatedCgroup(tree.home, membership);
  expect(parent).toBe(join(tree.home, slice));

  const cgroup = await enterCgroup(parent, 1234, { maxMemoryMB: 5, maxProcesses: 7 });
  const own = join(
    parent,
    fs.readdirSync(parent).find((name) => name.startsWith('plank')),
  );
  const read = (name) => fs.readFileSync(join(own, name), 'utf8');
  expect(['memory.max', 'pids.max', 'cgroup.procs'].map(read)).toEqual(['5000000', '7', '1234']);
  fs.writeFileSync(join(own, 'memory.events'), 'max 9\noom_kill 0\n');
  expect(cgroup.exceeded()).toBeUndefined();
  fs.writeFileSync(join(own, 'memory.events'), 'max 9\noom_kill 1\n');
  expect(cgroup.exceeded()).toBe('memory');

  writeHome(tree, `${slice}/terminal.scope/memory.max`, '1000000\n');
  expect(delegatedCgroup(tree.home, membership)).toBeUndefined();
});

test("without /proc, a process's descendants are counted by ps", async () => {
  const { processes, memoryBytes } = await usageOfFamily(process.ppid);
  expect(processes).toBeGreaterThanOrEqual(3);
  expect(memoryBytes).toBeGreaterThan(10_000_000);
});

test("under Ubuntu's AppArmor, the advice leads to the overlay whether or not bubblewrap works", () => {
  const setting = join(temporaryDir(), 'restriction');
  fs.writeFileSync(setting, '1\n');
  for (const works of [true, false])
    expect(howToGetOverlay(works, setting)).toMatch(/apparmor_restrict_unprivileged_userns=0.*bubblewrap 0\.11/s);
});
