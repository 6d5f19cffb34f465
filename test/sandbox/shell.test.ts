import * as fs from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/project.ts';
import { createSandbox, describeBackends, isRunning, treeOf, waitUntil, writeHome } from '../support/sandbox.ts';

const FILES = { '.gitignore': 'dist\n', a: 'a\n', 'd/b': 'b\n' };
const SERVER = `node -e "require('http').createServer((_, r) => r.end(require('fs').readFileSync('a'))).listen(8123, () => console.log('up'))"`;
const FETCH = `node -e "fetch('http://localhost:8123').then((r) => r.text()).then(console.log)"`;

describeBackends('a shell', (backend) => {
  test('keeps /tmp, the loopback and background processes until it closes', async () => {
    const sandbox = createSandbox(backend, FILES);
    const marker = `sleep 600.${process.pid}1`;
    await sandbox.withShell(async ({ run, sh }) => {
      const started = await run(`echo kept > /tmp/x; ${SERVER} > /tmp/log & setsid ${marker} &`);
      expect(started).toMatchObject({ ending: 'exited', process: 1 });
      expect(await sh(`${waitUntil('grep -q up /tmp/log')}; cat /tmp/x; ${FETCH}`)).toBe('kept\na\n\n');
      expect(isRunning(marker)).toBe(true);
    });
    expect(isRunning(marker)).toBe(false);
    expect((await sandbox.run('cat /tmp/x')).exitCode).toBe(1);
  });

  test('reads a background process later, stops it, and keeps what it wrote', async () => {
    const sandbox = createSandbox(backend, FILES);
    await sandbox.withShell(async ({ shell, run, sh }) => {
      const line = `${waitUntil('test -e /tmp/go')}; echo later; echo made > c; touch /tmp/done; sleep 600`;
      expect(await run(line, { background: true, timeoutMs: 1 })).toMatchObject({ ending: 'running', process: 1 });
      await sh(`touch /tmp/go; ${waitUntil('test -e /tmp/done')}`);
      expect(await shell.visit(sandbox.workspace, 1, false)).toMatchObject({ ending: 'running', output: 'later\n' });
      expect(await shell.visit(sandbox.workspace, 1, true)).toMatchObject({ ending: 'exited', output: '' });
      await expect(shell.visit(sandbox.workspace, 2, false)).rejects.toThrow('no process 2');
    });
    expect(sandbox.changes()).toEqual(['added c']);
  });

  test('outlives a command that times out, kills its own group, or changes the shell', async () => {
    await createSandbox(backend, FILES).withShell(async ({ run, sh }) => {
      await run('sleep 600 & echo $! > /tmp/pid');
      expect(await run('sleep 600', { timeoutMs: 50 })).toMatchObject({ ending: 'timeout', exitCode: 124 });
      await run('kill 0');
      await run("cd d; export X=1; echo 'unclosed");
      expect(await sh('kill -0 $(cat /tmp/pid) && ls a && echo "[$X]"')).toBe('a\n[]\n');
    });
  });

  test('names ignored output for the command that wrote it, however soon the next one starts and whatever else runs', async () => {
    await createSandbox(backend, FILES).withShell(async ({ run }) => {
      await run('mkdir dist');
      for (let round = 0; round < 40; round++) {
        if (round === 20) await run('sleep 600 &');
        expect((await run(`: > dist/${round}`)).scratch).toEqual(['dist']);
        expect((await run(':')).scratch).toEqual([]);
      }
    });
  });

  test("takes none of the project's own ignored files for a command's output", async () => {
    await createSandbox(backend, { ...FILES, 'dist/own': 'own\n' }).withShell(async ({ run }) => {
      expect(await run('cat dist/own')).toMatchObject({ output: 'own\n', scratch: [] });
    });
  });

  test('takes a command that has just ended for no background process', async () => {
    await createSandbox(backend, FILES).withShell(async ({ shell, run }) => {
      for (let round = 0; round < 100; round++) {
        await run(':');
        expect(shell.hasBackground).toBe(false);
      }
    });
  });

  test("wakes a watcher for the file tools' edits", async () => {
    const sandbox = createSandbox(backend, FILES);
    const watcher = `node -e "const fs = require('fs'); fs.watch('d', () => fs.appendFileSync('/tmp/seen', fs.readFileSync('d/b'))); fs.writeFileSync('/tmp/seen', '')" &`;
    await sandbox.withShell(async ({ shell, sh }) => {
      await sh(`${watcher} ${waitUntil('test -e /tmp/seen')}`);
      await sandbox.write('d/b', 'edited\n');
      await shell.update(sandbox.workspace);
      expect(await sh(`${waitUntil('grep -q edited /tmp/seen')}; cat d/b`)).toBe('edited\n');
    });
    expect(sandbox.changes()).toEqual(['modified d/b']);
  });

  test("shows each command the user's latest saves, which never become pending", async () => {
    const sandbox = createSandbox(backend, { ...FILES, gone: 'x\n', 'old/c': 'c\n' });
    const { project } = sandbox;
    await sandbox.withShell(async ({ sh }) => {
      await sh('cat a d/b gone old/c; ls new; echo mine > own');
      project.write('a', 'in place\n');
      project.write('d/b.tmp', 'by rename\n');
      fs.renameSync(project.path('d/b.tmp'), project.path('d/b'));
      project.write('new/c', 'created\n');
      fs.rmSync(project.path('gone'));
      expect(await sh('cat a d/b new/c; ls')).toBe('in place\nby rename\ncreated\na\nd\nnew\nold\nown\n');
      fs.renameSync(project.path('old'), project.path('renamed'));
      expect(await sh('cat renamed/c own; test ! -e old')).toBe('c\nmine\n');
    });
    expect(sandbox.changes()).toEqual(['added own']);
  });

  test('merges a save into a file that a command has changed', async () => {
    const sandbox = createSandbox(backend, { a: '1\n2\n3\n4\n5\n' });
    await sandbox.withShell(async ({ sh }) => {
      await sh('sed -i s/1/one/ a');
      sandbox.project.write('a', '1\n2\n3\n4\nfive\n');
      expect(await sh('cat a')).toBe('one\n2\n3\n4\nfive\n');
    });
  });

  test('confines later commands and background processes as it does the first', async () => {
    const sandbox = createSandbox(backend, { ...FILES, '.env': 'hidden-1\n' });
    const { project } = sandbox;
    project.env.SOME_TOKEN = 'hidden-2';
    writeHome(project, '.ssh/id', 'hidden-3');
    const probe =
      'cat .env d/.env ~/.ssh/id ~/.aws/credentials; env; cat /proc/[0-9]*/environ; grep CapEff /proc/self/status; touch /usr/x';
    const before = treeOf(project.root, { times: true });
    await sandbox.withShell(async ({ run, sh }) => {
      await sh(`(${waitUntil('test -e /tmp/go')}; ${probe}; touch /tmp/done) > /tmp/out 2>&1 &`);
      expect(treeOf(project.root, { times: true })).toEqual(before);
      project.write('d/.env', 'hidden-4\n');
      writeHome(project, '.aws/credentials', 'hidden-5');
      const later = await run(probe);
      await sh('touch /tmp/go');
      const background = await run(`${probe} > /tmp/late 2>&1 & wait; cat /tmp/late /tmp/out`);
      for (const { output } of [later, background]) {
        expect(output).not.toMatch(/hidden-\d/);
        expect(output).toMatch(/CapEff:\s0{16}/);
        expect(output).toContain('Read-only file system');
      }
    });
  });

  test("gives a command none of the sandbox's own descriptors", async () => {
    await createSandbox(backend).withShell(async ({ sh }) => {
      expect(await sh('for n in 3 4 5 6 7 8 9; do test ! -e /proc/self/fd/$n || echo $n; done')).toBe('');
    });
  });

  test('a shell that starts from another has its output, and none of its /tmp', async () => {
    const sandbox = createSandbox(backend, FILES);
    await sandbox.withShell(async ({ shell, sh }) => {
      await sh('mkdir dist; echo built > dist/out; touch /tmp/x; sleep 600 &');
      const apart = { parent: shell, keep: false };
      expect(await sandbox.sh('cat dist/out; test ! -e /tmp/x; echo litter > e', apart)).toBe('built\n');
      expect(await sh('ls')).toBe('a\nd\ndist\n');
    });
    expect(await sandbox.sh('cat dist/out')).toBe('built\n');
    expect(sandbox.changes()).toEqual([]);
  });

  test('leaves no process when Plank is killed', async () => {
    const { project } = createSandbox(backend, FILES);
    const marker = `sleep 600.${process.pid}2`;
    const line = `n=600.${process.pid}2; setsid sleep $n & nohup sleep $n`;
    const { child, done } = project.start(['exec', '--', line], { env: { PLANK_SANDBOX: backend } });
    await until(() => isRunning(marker));
    child.kill('SIGKILL');
    await done;
    await until(() => !isRunning(marker));
    // The next command clears what the killed one left.
    await project.plank('exec', '--', 'true');
  });
});

describeBackends(
  'a mirror that is not at the project’s path',
  (backend) => {
    test('imports the pending code of an editable Python install', async () => {
      const sandbox = createSandbox(backend, { 'src/lib.py': 'WORD = "old"\n', '.gitignore': 'site\n' });
      const { project } = sandbox;
      project.write('site/lib.pth', `${join(project.root, 'src')}\n`);
      await sandbox.write('src/lib.py', 'WORD = "new"\n');
      const line = `python3 -c "import site; site.addsitedir('site'); import lib; print(lib.WORD)"`;
      expect(await sandbox.sh(line, { unconfined: true })).toBe('new\n');
    });
  },
  ['mirror'],
);
