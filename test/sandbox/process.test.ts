import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSandbox, describeBackends } from '../support/sandbox.ts';

describeBackends('a command', (backend) => {
  test('gets input and variables, has no terminal, and passes on its streams and exit code', async () => {
    const { run } = createSandbox(backend);
    let streamed = '';
    const onOutput = (text, stream) => {
      if (stream === 'stdout') streamed += text;
    };
    const options = { input: 'né\n', env: { EXTRA: 'e' }, onOutput };
    const result = await run('cat; echo $EXTRA >&2; tty -s || exit 7', options);
    expect(result).toMatchObject({ ending: 'exited', exitCode: 7, stdout: 'né\n', stderr: 'e\n' });
    expect(streamed).toBe('né\n');
    expect((await run(['no-such-program'])).exitCode).toBe(127);
  });

  test('can open its outputs by name, and have them merged in order', async () => {
    const { run } = createSandbox(backend);
    const command = 'echo 1; echo 2 > /dev/stderr; echo 3 > /dev/stdout';
    expect(await run(command)).toMatchObject({ stdout: '1\n3\n', stderr: '2\n' });
    expect((await run(command, { mergeOutput: true })).stdout).toBe('1\n2\n3\n');
  });

  test('leaves no process behind, whether it exits, times out or is aborted', async () => {
    const { run, changes } = createSandbox(backend);
    const seconds = randomInt(1e6, 1e7);
    const background = `setsid sleep ${seconds} &`;
    expect((await run(background)).ending).toBe('exited');
    expect(await run(`${background} wait`, { timeoutMs: 1 })).toMatchObject({ ending: 'timeout', exitCode: 124 });
    const stop = new AbortController();
    const aborted = await run(`: > f; ${background} echo; wait`, { signal: stop.signal, onOutput: () => stop.abort() });
    expect([aborted.ending, changes()]).toEqual(['aborted', ['added f']]);
    expect(spawnSync('sh', ['-c', 'cat /proc/[0-9]*/cmdline']).stdout.includes(`sleep\0${seconds}`)).toBe(false);
  });

  test('holds only the start and the end of endless output', async () => {
    const { output } = await createSandbox(backend).run('echo first; yes | head -c 5000000; echo last');
    expect(output.length).toBeLessThan(1_100_000);
    expect(output).toMatch(/^first\n[^[]*\[[\d,]+ characters left out\][^[]*last\n$/);
  });

  test('runs beside another on the same project', async () => {
    const { run } = createSandbox(backend);
    const both = await Promise.all(['a', 'b'].map((name) => run(`: > ${name}; sleep 0.1; ls`, { keep: false })));
    expect(both.map(({ output }) => output)).toEqual(['a\n', 'b\n']);
  });
});
