import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { hiddenRules } from '../../src/vfs/hidden.ts';
import { BIN, createProject, temporaryDir } from '../support/project.ts';
import { createSandbox, describeBackends, homeOf, writeHome } from '../support/sandbox.ts';

function writeProgram(project, path, script) {
  writeHome(project, path, `#!/bin/sh\n${script}\n`);
  fs.chmodSync(join(project.home, path), 0o755);
}

function link(target, path) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.symlinkSync(target, path);
}

describeBackends('what commands can read', (backend) => {
  test('the home shows toolchains and caches, takes writes anywhere, and hides the rest, now and later', async () => {
    const { project, withShell } = createSandbox(backend);
    for (const path of ['.cargo/registry/crate', '.cache/pip/wheel']) writeHome(project, path, 'cached\n');
    for (const path of ['.zshrc', 'Documents/tax', '.config/fly/token', '.cargo/notes']) writeHome(project, path, 'x');
    await withShell(async ({ sh }) => {
      await sh('cd; echo new | tee -a .cargo/registry/crate .cache/tool; mkdir .config/fly; touch .config/fly/own');
      writeHome(project, '.local/share/hosting/login', 'saved meanwhile');
      expect(await sh('cd; find . -type f | sort; cat .cargo/registry/crate')).toBe(
        './.cache/pip/wheel\n./.cache/tool\n./.cargo/registry/crate\n./.config/fly/own\ncached\nnew\n',
      );
    });
    expect(homeOf(project)['.cargo/registry/crate'][0]).toBe('- cached\n');
  });

  test('a failure names the path and the flag, and the flag shows it, less its credentials', async () => {
    const { project, run, sh } = createSandbox(backend);
    const other = join(dirname(project.root), 'other project');
    for (const name of ['data.csv', '.env']) writeHome({ home: other }, name, `${name}\n`);
    writeHome(project, '.ssh/id', 'x');
    const { notes } = await run('cat "../other project/data.csv" "../other project/.env" ../missing ~/.ssh/id');
    expect(notes).toEqual([
      expect.stringContaining(`read: ${other}/data.csv. The user can allow it with --allow-read '${other}/data.csv'`),
    ]);
    expect(await sh('cd "../other project"; cat data.csv .env; ! touch new 2>&-', { allowRead: [other] })).toBe(
      'data.csv\n',
    );
    writeHome(project, '.plank/sandbox.json', { readablePaths: [other] });
    await sh('test -f "../other project/data.csv"');
    project.write('.plank/sandbox.json', '{"readablePaths": []}');
    await sh('test ! -e "../other project"');
  });

  test("a tool that takes its home from the user's account gets $HOME", async () => {
    const { project, sh } = createSandbox(backend);
    expect(await sh([process.execPath, '-p', 'os.userInfo().homedir'])).toBe(`${project.home}\n`);
  });

  test('the whole disk can be made readable, apart from key stores', async () => {
    const { project, sh } = createSandbox(backend);
    for (const path of ['notes', '.ssh/id']) writeHome(project, path, 'text');
    expect(await sh('cat ~/notes; test -d /var/log -a ! -e ~/.ssh/id', { allowRead: ['/'] })).toBe('text');
  });

  test('programs on the PATH run from where they really lie', async () => {
    const { project, sh } = createSandbox(backend);
    const { home } = project;
    writeProgram(project, 'apps/tool-1.2/bin/tool', `cat ${home}/apps/tool-1.2/conf/word`);
    for (const path of ['apps/tool-1.2/LICENSE', 'apps/tool-1.2/conf/word']) writeHome(project, path, 'tool ');
    writeProgram(project, 'dotfiles/script', 'echo script');
    writeProgram(project, '.my tools,#1/shims/shim', `exec '${home}/.my tools,#1/versions/1/real'`);
    writeProgram(project, '.my tools,#1/versions/1/real', 'echo shim');
    for (const path of ['dotfiles/notes', '.local/share/app/login', 'apps/other']) writeHome(project, path, 'x');
    link(join(home, 'apps/tool-1.2'), join(home, 'apps/current'));
    link('../../apps/current/bin/tool', join(home, '.local/bin/tool'));
    link(join(home, 'dotfiles/script'), join(home, '.local/bin/script'));
    project.env.PATH = `${home}/.local/bin:${home}/.my tools,#1/shims:${home}:${project.env.PATH}`;
    expect(await sh('tool; script; shim; cd; ls dotfiles apps .local/share')).toBe(
      'tool script\nshim\n.local/share:\n\napps:\ncurrent\ntool-1.2\n\ndotfiles:\nscript\n',
    );
  });

  test('a cache or a settings file that is a link, or that another names, is found', async () => {
    const { project, sh } = createSandbox(backend);
    const disk = { home: temporaryDir() };
    writeHome(disk, 'cache/pip/wheel', 'wheel\n');
    writeHome(project, 'dotfiles/git', '[include]\npath = ~/.git-work\n[core]\nexcludesFile = ~/.ignored\n');
    writeHome(project, '.git-work', '[user]\nname = Worker\n[github]\ntoken = hidden-value\n');
    writeHome(project, '.ignored', '*.swp\n');
    link(join(disk.home, 'cache'), join(project.home, '.cache'));
    link('dotfiles/git', join(project.home, '.gitconfig'));
    expect(await sh('cat ~/.cache/pip/wheel ~/.ignored; git config user.name; git config github.token')).toBe(
      'wheel\n*.swp\nWorker\n\n',
    );
  });

  test("a linked package and a virtual environment's base show, unless git tracks the link", async () => {
    const { project, sh } = createSandbox(backend, { '.gitignore': 'node_modules\n.venv\n' }, { git: true });
    const { home } = project;
    for (const path of ['lib/package.json', 'lib/config/.env', 'py/pyproject.toml', 'py/src/m.py', 'unrelated/a'])
      writeHome(project, `code/${path}`, '{}');
    writeProgram(project, 'python/bin/python3', 'echo python');
    link(join(home, 'code/lib'), project.path('node_modules/@me/lib'));
    link(join(home, 'python/bin/python3'), project.path('.venv/bin/python'));
    project.write('.venv/pyvenv.cfg', `home = ${home}/python/bin\n`);
    project.write('.venv/lib/python3.12/site-packages/m.pth', `${home}/code/py/src\n${home}/code/unrelated\n`);
    const list = 'cd; find code -type f | sort';
    expect(await sh(`.venv/bin/python; ${list}`)).toBe('python\ncode/lib/package.json\ncode/py/src/m.py\n');
    project.git('add', '-f', 'node_modules', '.venv');
    expect(await sh('find ~ -name package.json -o -name m.py -o -name python3')).toBe('');
  });

  test('a link that a command leaves in the home does not open what it names, once a toolchain takes its place', async () => {
    const { project, sh } = createSandbox(backend);
    writeHome(project, 'Documents/tax', 'x');
    await sh('ln -s ~/Documents ~/.rustup');
    writeHome(project, '.rustup/toolchain', 'x');
    expect(await sh('ls ~/.rustup/')).toBe('toolchain\n');
  });

  test("git works, with no credential in its configuration, a submodule's, or one that is added meanwhile", async () => {
    const { project, withShell, sh: once } = createSandbox(backend, { a: 'a\n' }, { git: true });
    project.git('remote', 'add', 'origin', 'https://x-access-token:hidden-1@git.example/app.git');
    project.git('config', 'http.https://git.example/.extraheader', 'AUTHORIZATION: basic hidden-2');
    project.git('config', '--global', 'url.https://me:hidden-3@git.example/.insteadOf', 'work:');
    project.git('config', '--global', 'credential.helper', '!f() { echo "password=hidden-4"; }; f');
    project.write('.git/modules/libs/x/HEAD', '');
    project.write('.git/modules/libs/x/config', '[remote "origin"]\nurl = https://me:hidden-5@git.example/x\n');
    const real = project.read('.git/config');
    await withShell(async ({ sh }) => {
      const output = await sh('git remote -v; git config -l; cat .git/modules/libs/x/config; git config a.b c');
      expect(output).toContain('origin\thttps://git.example/app.git (fetch)');
      expect(output).not.toContain('hidden');
    });
    expect(project.read('.git/config')).toBe(real);
    expect(await once('git remote -v', { showHidden: true })).toContain('hidden-1');

    project.git('remote', 'remove', 'origin');
    project.git('config', '--remove-section', 'http.https://git.example/');
    await withShell(async ({ sh }) => {
      await sh('git config -l');
      project.git('remote', 'add', 'later', 'https://me:hidden-6@git.example/app.git');
      expect(await sh('git config -l')).not.toContain('hidden');
    });
  });

  test('a tracked file that is hidden does not look deleted', async () => {
    const files = {
      '.plankignore': 'secrets.yml\nvault/\n',
      'secrets.yml': 'hidden-1\n',
      'vault/a': 'hidden-2\n',
      a: 'a\n',
    };
    const { project, withShell, changes } = createSandbox(backend, files, { git: true });
    await withShell(async ({ sh }) => {
      expect(await sh('git status --short; git diff; git diff HEAD')).toBe('');
      const script = 'echo b >> a; git stash -q; git stash pop -q; git add -A; git commit -qm b; git reset -q --hard';
      expect(await sh(`${script}; git show --name-only --format=; ls`)).toBe('a\na\n');
    });
    expect(changes()).toEqual(['modified a']);
    expect(project.git('ls-files', '-v')).not.toMatch(/^S/m);
  });

  test('ignored credential files are hidden, and a key that a command makes is not', async () => {
    const { project, withShell } = createSandbox(backend, { '.gitignore': '.envrc\n*.key\n' }, { git: true });
    for (const path of ['.envrc', 'config/master.key']) project.write(path, 'hidden-value');
    await withShell(async ({ run, sh }) => {
      const { output, notes } = await run('cat .envrc config/master.key');
      expect(output).not.toContain('hidden-value');
      expect(notes).toEqual([expect.stringContaining('Hidden from commands: .envrc, config/master.key')]);
      await sh('echo made > test.key');
      expect(await sh('cat test.key')).toBe('made\n');
    });
  });

  test('git opens no editor, unless the command names one', async () => {
    const { project, sh } = createSandbox(backend, { a: 'a\n' }, { git: true });
    Object.assign(project.env, { EDITOR: 'sleep 600;', GIT_EDITOR: 'sleep 600;' });
    project.git('config', 'core.editor', 'sleep 600;');
    const script = 'git commit -q --amend --allow-empty; GIT_EDITOR="echo Named >" git commit -q --allow-empty';
    expect(await sh(`${script}; git rebase -qi HEAD~; git log --format=%s`, { timeoutMs: 20_000 })).toBe(
      'Named\nStart\n',
    );
  });

  test("a monorepo's package is shown the other packages, without their credentials", async () => {
    const files = { 'api/.plank/keep': '', 'web/index.js': 'web\n' };
    const { project } = createSandbox(backend, files, { git: true });
    project.write('web/.env', 'KEY=hidden-value\n');
    const check = ['debug', '--', 'grep web ../web/index.js && test ! -e ../web/.env'];
    expect((await project.run(check, { cwd: project.path('api'), env: { PLANK_SANDBOX: backend } })).code).toBe(0);
  });

  test("a setting that the model's command saves in the home outlasts a restart, and one of the user's does not", async () => {
    const { sh } = createSandbox(backend);
    await sh('echo "_authToken=typed" > ~/.npmrc', { showHidden: true });
    await sh('test ! -e ~/.npmrc; git config --global user.name Model');
    expect(await sh('git config user.name; test ! -e ~/.npmrc')).toBe('Model\n');
  });

  test('a directory that the kernel refuses as a layer is shown read-only', () => {
    // The kernel stacks no more than two overlays.
    const { project } = createSandbox(backend);
    const script = `cd; mkdir -p a b c d .pyenv; echo stacked > a/f
      mount -t overlay -o lowerdir=a:b x c && mount -t overlay -o lowerdir=c:d x .pyenv && cd - > /dev/null &&
      "$NODE" "$BIN" exec -- 'cat ~/.pyenv/f; touch ~/new && ! touch ~/.pyenv/new 2>&-'`;
    const env = { ...project.env, NODE: process.execPath, BIN, PLANK_SANDBOX: backend };
    expect(String(execFileSync('unshare', ['-Urm', 'sh', '-c', script], { cwd: project.root, env }))).toBe('stacked\n');
  });

  test('a volume that is mounted inside the home shows, and one inside the project is named', () => {
    const { project } = createSandbox(backend);
    for (const path of [join(project.home, 'drive'), join(project.home, '.pyenv/versions'), project.path('data')])
      fs.mkdirSync(path, { recursive: true });
    const script = `plank() { "$NODE" "$BIN" "$@"; }
      for at in ~/drive ~/.pyenv/versions; do mount -t tmpfs x $at; echo mounted > $at/f; done
      plank exec -- 'cat ~/.pyenv/versions/f; touch ~/new; test ! -e ~/drive'; plank doctor | grep -o '${backend}, confined'
      mount -t tmpfs x data; echo data > data/f; plank exec -- cat data/f; PLANK_SANDBOX=auto plank doctor | grep -o 'mounted at .*'`;
    const env = { ...project.env, NODE: process.execPath, BIN, PLANK_SANDBOX: backend === 'mirror' ? backend : 'auto' };
    expect(execFileSync('unshare', ['-Urm', 'sh', '-c', script], { cwd: project.root, env, encoding: 'utf8' })).toBe(
      `mounted\n${backend}, confined\ndata\nmounted at ${project.path('data')}\n`,
    );
  });
});

test('a file that is named like a credential is hidden only if git ignores it', () => {
  const ignored = ['.envrc', '.dev.vars', 'infra/terraform.tfstate', 'config/master.key', 'web/.npmrc', 'tls.pem'];
  const ordinary = ['test/fixture.key', 'new/.npmrc', 'cacert.pem', '.envrc.example', 'allowed.key', 'absent.key'];
  const project = createProject({ 'test/fixture.key': '', '.plankignore': '!allowed.key\n' });
  project.write('.gitignore', '.envrc*\n.dev.vars\n*.tfstate\n*.key\n*.pem\nweb/.npmrc\n');
  for (const path of [...ignored, ...ordinary.slice(0, -1)]) project.write(path, 'x');
  process.env = project.env;
  expect([...ignored, ...ordinary].filter(hiddenRules(project.root))).toEqual(ignored);
});
