// Nobody has run these profiles on a Mac. The tests read a profile's rules as `sandbox-exec` is documented to, and run
// tools on Linux with the environment that they would get.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { denialNotes } from '../../src/sandbox/confine/denials.ts';
import { contains } from '../../src/sandbox/confine/paths.ts';
import { reachFor } from '../../src/sandbox/confine/reach.ts';
import { seatbelt } from '../../src/sandbox/confine/seatbelt.ts';
import { findToolchains } from '../../src/sandbox/confine/toolchains.ts';
import { standInHome } from '../../src/sandbox/home/stand-in.ts';
import { claimMirror } from '../../src/sandbox/places.ts';
import { createSandbox, writeHome } from '../support/sandbox.ts';

function onMac() {
  const sandbox = createSandbox('mirror', { a: 'a\n' }, { git: true });
  const { project } = sandbox;
  for (const path of ['.cargo/registry/crate', '.gem/credentials', 'Documents/tax', '.ssh/id', '.plank/x'])
    writeHome(project, path, 'text\n');
  writeHome(project, '.gitconfig', '[user]\nname = Worker\n[github]\ntoken = hidden-value\n');
  sandbox.enter();
  const tools = findToolchains(project.root, { programs: [], startUp: false });
  const additions = { places: [project.root], hidden: [], readable: [join(project.home, '.gem')], own: [] };
  const reach = reachFor(project.root, { network: false, writablePaths: [] }, tools, additions);
  return { project, reach, settings: tools.settings };
}

/** Whether a profile allows an operation on a path. The last rule that matches decides. */
function allows(command, operation, path) {
  const parameters = Object.fromEntries(
    command.filter((word) => /^P\d+=/.test(word)).map((word) => word.split(/=(.*)/)),
  );
  const rules = [...command.at(-1).matchAll(/^\((allow|deny) ([^(]+) \((subpath|literal) \(param "(\w+)"/gm)];
  const last = rules.findLast(
    ([, , operations, kind, name]) =>
      operations.split(' ').some((one) => operation.startsWith(one.replace('*', ''))) &&
      (kind === 'literal' ? parameters[name] === path : contains(parameters[name], path)),
  );
  return last?.[1] === 'allow';
}

test('the profile denies by default, and opens what the sandbox on Linux does', () => {
  const { project, reach } = onMac();
  const mirror = join(project.home, '.plank/mirror/copy');
  const command = seatbelt(reach, { project: [project.root], hidden: [project.path('.env')], own: [mirror] });
  const inHome = [
    '.cargo/registry/crate',
    '.gem/x',
    '.gem/credentials',
    'Documents/tax',
    '.ssh/id',
    '.gitconfig',
    '.plank/x',
  ];
  const paths = ['/usr/bin/git', '/srv/other', project.path('a'), project.path('.env'), join(mirror, 'a'), ...inHome];
  const open = (operation) =>
    paths.filter((path) => allows(command, operation, path[0] === '/' ? path : join(project.home, path)));
  expect(command.at(-1)).toMatch(/^\(version 1\)\n\(deny default\)\n/);
  expect(open('file-read-data')).toEqual([
    '/usr/bin/git',
    project.path('a'),
    join(mirror, 'a'),
    '.cargo/registry/crate',
    '.gem/x',
  ]);
  expect(open('file-write-data')).toEqual([join(mirror, 'a')]);
  expect(allows(command, 'file-read-data', join(project.home, '.plank/mirror'))).toBe(true);
  expect(command.at(-1)).not.toContain(project.home);
});

test('every tool finds its settings, its cache and a place to write in the stand-in home', () => {
  const { project, reach, settings } = onMac();
  const { env } = standInHome({ dir: join(project.home, 'stand-in'), reach, settings, own: [] });
  const script =
    'git status -s && git config -l | grep -E "^(user|github)"; cat ~/.cargo/registry/crate; mkdir ~/.tool; ls -A ~ | grep -v elsewhere';
  expect(
    execFileSync('sh', ['-c', script], { cwd: project.root, env: { ...project.env, ...env }, encoding: 'utf8' }),
  ).toBe('user.name=Worker\ngithub.token=\ntext\n.cargo\n.gem\n.gitconfig\n.tool\n');
});

test("the mirror's path has no dot-directory", () => {
  const { project } = onMac();
  const platform = Object.getOwnPropertyDescriptor(process, 'platform');
  process.env.XDG_STATE_HOME = join(project.home, '.local/state');
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  try {
    expect(claimMirror(project.root).dir).not.toContain('/.');
  } finally {
    Object.defineProperty(process, 'platform', platform);
  }
});

test("a tool's own sandbox is named, with the way around it", () => {
  const { project, reach } = onMac();
  const limits = { confiner: 'seatbelt', reach, places: [project.root], hidden: [], withheld: [] };
  const outcome = { exitCode: 1, output: 'sandbox-exec: sandbox_apply: Operation not permitted' };
  expect(denialNotes(outcome, limits, [])).toContainEqual(expect.stringContaining('--disable-sandbox'));
});
