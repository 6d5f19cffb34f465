import * as fs from 'node:fs';
import { join } from 'node:path';
import { isExcluded, loadSandboxConfig } from '../../src/config/sandbox.ts';
import { createProject } from '../support/project.ts';

const STRICT = {
  enabled: true,
  readablePaths: [],
  writablePaths: [],
  excludedCommands: [],
  network: false,
  allowedHosts: [],
  passEnv: [],
  maxMemoryMB: expect.any(Number),
  maxProcesses: 8192,
  maxDiskMB: 100_000,
};
const LOOSE = {
  enabled: false,
  readablePaths: ['/data/models', '/data/images'],
  writablePaths: ['/opt/cache'],
  excludedCommands: ['docker *'],
  network: true,
  allowedHosts: ['*.example.com'],
  passEnv: ['DATABASE_URL'],
  maxMemoryMB: 900_000,
  maxProcesses: 50_000,
  maxDiskMB: 900_000,
};

function load(users, projects) {
  const { root, home } = createProject(projects ? { '.plank/sandbox.json': projects } : {}, { git: false });
  process.env.PLANK_HOME = home;
  if (users) fs.writeFileSync(join(home, 'sandbox.json'), users);
  const notices = [];
  const { hostLimits: _, ...config } = loadSandboxConfig(root, (text) => notices.push(text));
  return { config, notices };
}

test("the user's file is read as it was saved", () => {
  const text = `\ufeff// café\r\n${JSON.stringify(LOOSE).replace(/}$/, ',}')}\r\n`;
  for (const saved of [text, Buffer.from(text, 'utf16le')]) expect(load(saved)).toEqual({ config: LOOSE, notices: [] });
});

test("a project's file can only tighten", () => {
  const { config, notices } = load(undefined, JSON.stringify(LOOSE));
  expect([config, notices]).toEqual([STRICT, Array(5).fill(expect.stringContaining('can only tighten'))]);
  const tightened = load(JSON.stringify(LOOSE), '{"network": false, "enabled": true}');
  expect(tightened.config).toMatchObject({ network: false, enabled: true });
});

test("a project's file can narrow the readable paths and lower the limits", () => {
  const wanted = { readablePaths: ['/data/models/small', '/data/images/..', '/home'], maxProcesses: 50 };
  expect(load(JSON.stringify({ readablePaths: ['/data/models'] }), JSON.stringify(wanted)).config).toMatchObject({
    readablePaths: ['/data/models', '/data/models/small'],
    maxProcesses: 50,
  });
  expect(load(JSON.stringify(LOOSE), '{"readablePaths": []}').config.readablePaths).toEqual([]);
});

test.each([
  '{',
  '[]',
  '{"network": "yes"}',
  '{"netwrok": true}',
  '{"writablePaths": ["cache"]}',
  '{"readablePaths": ["data"]}',
  '{"maxDiskMB": "1GB"}',
  '{"maxProcesses": 0}',
])('%s leaves the sandbox strict, and says why', (text) =>
  expect(load(text)).toEqual({ config: STRICT, notices: [expect.stringContaining('is ignored')] }),
);

test('an excluded command matches whole', () => {
  const commands = ['docker ps', 'sudo docker ps', 'docker', 'docker ps\nls'];
  expect(commands.filter((command) => isExcluded(LOOSE, command))).toEqual(['docker ps']);
});
