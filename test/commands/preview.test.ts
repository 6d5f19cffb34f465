import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { call } from '../support/plan.ts';
import { createProject, until } from '../support/project.ts';
import { describeBackends } from '../support/sandbox.ts';
import { projectWithModel } from '../support/server.ts';

/** Like a dev server, it reads a file again only when its watcher fires, and writes beside it. */
const SERVER = `const fs = require('fs');
const load = () => ['page', 'style'].map((name) => fs.readFileSync('site/' + name, 'utf8')).join();
let text = load();
fs.watch('site', () => { try { text = load(); } catch {} });
fs.writeFileSync('litter', '');
require('http').createServer((_, response) => response.end(text)).listen(process.argv[2], 'localhost');`;

async function listening() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, port: String(server.address().port) };
}

describeBackends('preview', (backend) => {
  test('follows a turn, a save and a rewind, and refuses a port that is in use', async () => {
    const files = { 'server.cjs': SERVER, 'site/page': 'old', 'site/style': 'plain' };
    const script = [call('bash', { command: 'printf new > site/page' }), 'Done.'];
    const { project } = await projectWithModel(files, script, { env: { PLANK_SANDBOX: backend } });
    const { server, port } = await listening();
    const line = ['preview', '--port', port, '--', 'node', 'server.cjs', port];
    expect(await project.run(line)).toMatchObject({ code: 1, stderr: expect.stringContaining('is in use') });
    await once(server.close(), 'close');

    const { child, done } = project.start(line);
    const page = () => fetch(`http://127.0.0.1:${port}`).then((response) => response.text(), String);
    const shows = (text) => until(async () => (await page()) === text, text);
    try {
      await shows('old,plain');
      await project.plank('tell', 'Change it');
      await shows('new,plain');
      project.write('site/style', 'bold');
      await shows('new,bold');
      await project.plank('rewind', '1');
      await shows('old,bold');
    } finally {
      child.kill('SIGINT');
    }
    expect((await done).code).toBe(130);
    expect([project.exists('litter'), (await project.json('status')).changes]).toEqual([false, []]);
  });

  test("leaves alone a port that leads to the user's own service", async () => {
    const project = createProject({ 'server.cjs': SERVER, 'site/page': '', 'site/style': '' });
    project.env.PLANK_SANDBOX = backend;
    const [database, own] = [await listening(), await listening()];
    await once(own.server.close(), 'close');
    const allowed = ['--allow-host', `127.0.0.1:${database.port}`];
    const { child, done, output } = project.start(['preview', ...allowed, '--', 'node', 'server.cjs', own.port]);
    await until(() => output.stderr.includes(own.port)).finally(() => child.kill('SIGINT'));
    database.server.close();
    expect((await done).stderr).not.toContain(database.port);
  });

  test('follows a folder that leaves the project and comes back', async () => {
    const server = `const fs = require('fs');
const read = () => (fs.existsSync('docs/guide/page') ? fs.readFileSync('docs/guide/page') : 'gone');
require('http').createServer((_, response) => response.end(read())).listen(process.argv[2], 'localhost');`;
    const project = createProject(
      { 'server.cjs': server, 'docs/guide/page': 'old' },
      { env: { PLANK_SANDBOX: backend } },
    );
    const { server: probe, port } = await listening();
    await once(probe.close(), 'close');
    const { child, done, output } = project.start(['preview', '--port', port, '--', 'node', 'server.cjs', port]);
    const page = () => fetch(`http://127.0.0.1:${port}`).then((response) => response.text(), String);
    const shows = (text) => until(async () => child.exitCode !== null || (await page()) === text, text);
    try {
      for (const text of ['first', 'second']) {
        await shows(project.read('docs/guide/page'));
        rmSync(project.path('docs'), { recursive: true });
        await shows('gone');
        project.write('docs/guide/page', text);
      }
      await shows('second');
      expect(output.stderr).not.toContain('ENOENT');
    } finally {
      child.kill('SIGINT');
    }
    expect((await done).code).toBe(130);
  });
});
