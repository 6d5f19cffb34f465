import * as fs from 'node:fs';
import { join } from 'node:path';
import { findSettings } from '../../src/sandbox/home/settings.ts';
import { SAVED_AS } from '../support/home.ts';
import { createSandbox, describeBackends, homeOf, writeHome } from '../support/sandbox.ts';

const NPMRC =
  '@team:registry=https://me:hidden-1@packages.example/\nignore-scripts=true\n//packages.example/:_authToken=hidden-2\n';
const MAVEN =
  '<?xml version="1.0" encoding="UTF-16"?>\n<settings><offline>true</offline><servers><server><id>café</id>\n<password>hidden-3</password></server></servers></settings>\n';

describeBackends('the home', (backend) => {
  test('takes any write, keeps it for the project, and never changes', async () => {
    const sandbox = createSandbox(backend);
    const { project } = sandbox;
    for (const name of ['.profile', '.old', '.tool/config']) writeHome(project, name, 'real\n');
    writeHome(project, '.plank/sandbox.json', { readablePaths: ['~'] });
    const before = homeOf(project);
    await sandbox.sh(
      'mkdir -p ~/.cache/any; echo cached > ~/.cache/any/x; echo more | tee -a ~/.profile ~/.tool/y; rm ~/.old',
    );
    expect(await sandbox.sh('cd; cat .cache/any/x .profile .tool/*; test ! -e .old')).toBe(
      'cached\nreal\nmore\nreal\nmore\n',
    );
    expect(homeOf(project)).toEqual(before);
    expect(sandbox.changes()).toEqual([]);

    writeHome(project, '.profile', 'saved since\n');
    expect(await sandbox.sh('cat ~/.profile')).toBe('saved since\n');
  });

  test("names what is written to the user's other work, and does not keep it", async () => {
    const { project, run, sh } = createSandbox(backend);
    for (const name of ['code/lib/.git/HEAD', 'code/lib/a', 'notes', 'go/old']) writeHome(project, name, 'real\n');
    writeHome(project, '.plank/sandbox.json', { readablePaths: ['~'] });
    const { notes } = await run('cd; echo new | tee code/lib/a code/lib/b notes go/new');
    expect(notes).toEqual([expect.stringMatching(/never applied.*: ~\/code\/lib\/a, ~\/code\/lib\/b, ~\/notes\.$/)]);
    expect(await sh('cd; cat code/lib/* notes go/new')).toBe('real\nreal\nnew\n');
  });

  test('has its cache shown by doctor, and emptied by exec --clean', async () => {
    const { project } = createSandbox(backend);
    project.env.PLANK_SANDBOX = backend;
    await project.plank('exec', '--', 'head -c 3000000 /dev/zero > ~/big');
    expect((await project.run(['doctor'])).stdout).toMatch(/take 3(\.\d)? MB for this project/);
    await project.plank('exec', '--clean');
    expect((await project.run(['exec', '--', 'ls ~/big'])).code).toBe(2);
  });

  test("the user's own commands get the model's packages, and none of its start-up files", async () => {
    const { sh } = createSandbox(backend);
    await sh('echo "echo planted" | tee -a ~/.bashrc ~/.zshenv; mkdir -p ~/.cache/uv; touch ~/.cache/uv/wheel');
    const look = 'cat ~/.bashrc ~/.zshenv 2>/dev/null; ls ~/.cache/uv';
    expect(await sh(look, { showHidden: true })).toBe('wheel\n');
  });

  test('keeps the settings beside a secret in force', async () => {
    const sandbox = createSandbox(backend);
    writeHome(sandbox.project, '.npmrc', NPMRC);
    writeHome(sandbox.project, '.m2/settings.xml', MAVEN);
    const shown = await sandbox.sh('cat ~/.npmrc ~/.m2/settings.xml');
    expect(shown).toMatch(/registry=https:\/\/packages.example\/\nignore-scripts=true.*<offline>true</s);
    expect(shown).not.toContain('hidden');
  });

  test('names a variable that was withheld, and passEnv lets it through', async () => {
    const sandbox = createSandbox(backend, { '.npmrc': `//packages.example/:_authToken=\${NPM_TOKEN}\n` });
    const { project } = sandbox;
    Object.assign(project.env, { DATABASE_URL: 'postgres://me:hidden@db/x', NPM_TOKEN: 'hidden', APP_KEY: 'hidden' });
    const { notes } = await sandbox.run('set -u; echo $APP_KEY');
    expect(notes).toEqual([expect.stringMatching(/APP_KEY.*"passEnv"/)]);
    expect(await sandbox.sh('echo $DATABASE_URL')).toBe('postgres://plank-withheld/plank-withheld\n');
    expect(await sandbox.sh('echo $NPM_TOKEN')).toBe('withheld\n');
    project.write('.plank/sandbox.json', '{"passEnv": ["NPM_TOKEN"]}');
    writeHome(project, '.plank/sandbox.json', { passEnv: ['DATABASE_URL'] });
    expect(await sandbox.sh('echo $DATABASE_URL $NPM_TOKEN')).toBe('postgres://me:hidden@db/x withheld\n');
  });

  test('is read-only where no layer can lie over it, and doctor says so', async () => {
    const { project } = createSandbox(backend);
    // A layer cannot lie over a home that is not there.
    const env = { HOME: join(project.home, 'none'), PLANK_HOME: project.home, XDG_STATE_HOME: join(project.home, 's') };
    Object.assign(project.env, env, { PLANK_SANDBOX: backend });
    expect((await project.run(['doctor'])).stdout).toMatch(/read-only, since you have no home/);
    expect(await project.plank('exec', '--', 'mkdir -p $npm_config_cache && echo writable')).toBe('writable\n');
    expect(fs.existsSync(env.HOME)).toBe(false);
  });
});

test.each(Object.keys(SAVED_AS))('settings saved as %s lose their secrets, and nothing else', (form) => {
  const sandbox = createSandbox('mirror');
  writeHome(sandbox.project, '.npmrc', SAVED_AS[form](NPMRC));
  writeHome(sandbox.project, '.m2/settings.xml', SAVED_AS[form](MAVEN));
  sandbox.enter();
  const text = [...findSettings().files.values()].join();
  expect(text).not.toContain('hidden');
  expect(text).toMatch(/ignore-scripts=true.*encoding="UTF-8".*<id>café</s);
});
