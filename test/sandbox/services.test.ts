import { shellProject } from '../support/checks.ts';
import { startHost } from '../support/host.ts';
import { createSandbox, describeBackends, describeConfined } from '../support/sandbox.ts';

/** A server that counts its requests, starts late, and gives the value of a variable. */
const serverOn = (port) =>
  `sleep 0.2; exec node -e "let n = 0; http.createServer((_, r) => r.end(process.env.NAME + ++n + '\\n')).listen(${port}, '127.0.0.1')"`;
const ask = (port) =>
  `bash -c 'exec 3<>/dev/tcp/127.0.0.1/${port}; printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3; tail -1 <&3'`;

describeBackends('services', (backend) => {
  test('are ready for the first command, and last for the shell', async () => {
    const services = { db: { command: serverOn(5432), port: 5432, ready: `${ask(5432)} | grep db2` } };
    await createSandbox(backend).withShell(
      async ({ sh }) => {
        expect(await sh(ask(5432))).toBe('db3\n');
        expect(await sh(`${ask(5432)}; echo $NAME`)).toBe('db4\ndb\n');
      },
      { services, variables: { NAME: 'db' } },
    );
  });

  test.each([
    [{ command: 'echo no such database; exit 3' }, /db did not start: its command exited with 3.*no such database/s],
    [{ command: 'sleep 600', waitSecs: 1 }, /db did not start: nothing listened on port 5432 within 1 s/],
  ])('one that does not start is explained: %j', async (service, message) => {
    const { run, withShell } = createSandbox(backend);
    const services = { db: { port: 5432, ...service } };
    await expect(run('true', { services })).rejects.toThrow(message);
    const { exitCode, notes } = await withShell((shell) => shell.run('true'), { services });
    expect(exitCode).toBe(0);
    expect(notes.join()).toMatch(message);
  });
});

describeConfined('the services and env settings', () => {
  test('give a check and exec a fresh server, and are not set outside the sandbox', async () => {
    const settings = { env: { NAME: 'db' }, services: { db: { command: serverOn(5432), port: 5432 } } };
    const { project, tell } = await shellProject({}, { settings });
    const turn = await tell(ask(5432), '--check', `${ask(5432)} | grep -x db1`);
    expect(turn).toMatchObject({ output: 'db1', exitCode: 0 });
    expect(await project.plank('exec', '--', ask(5432))).toBe('db1\n');
    await project.plank('config', 'setup', 'echo "[$NAME]" > seen');
    await project.plank('apply', '--setup');
    expect(project.read('seen')).toBe('[]\n');
  });

  test("never let commands take the user's own server for the service", async () => {
    const host = await startHost();
    const port = Number(host.name.split(':')[1]);
    const { project } = await shellProject({}, { settings: { services: { db: { command: serverOn(port), port } } } });
    for (const flags of [['--network'], ['--allow-host', host.name]])
      expect((await project.run(['exec', ...flags, '--', 'true'])).stderr).toContain(`port ${port} is in use already`);
  });

  test('are checked when they are set', async () => {
    const { project } = await shellProject({});
    expect((await project.run(['config', 'services', '{"db": {"command": "x"}}'])).code).toBe(2);
    expect((await project.run(['config', 'env', '{"A; rm x": "1"}'])).code).toBe(2);
    await project.plank('config', 'env', '{"A": "it\'s $HOME"}');
    expect(await project.plank('config', 'env')).toBe('{"A":"it\'s $HOME"}\n');
    expect(await project.plank('exec', '--', 'printenv', 'A')).toBe("it's $HOME\n");
  });
});
