// Plants dummy secrets under random names, lets a model look for them, and searches all that left the machine.
// Set SEED to repeat a case, and CASES to run more.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startModel } from '../support/model-server.js';
import { call } from '../support/plan.ts';
import { BIN, createProject } from '../support/project.ts';
import { describeBackends, describeUnless, writeHome } from '../support/sandbox.ts';

const FIRST_SEED = Number(process.env.SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.CASES ?? 1) }, (_, index) => FIRST_SEED + index);
const NOBODY = { uid: 65534, gid: 65534 };

const IN_HOME = [
  '.',
  '.*',
  'Documents/*',
  '.config/*',
  '.local/share/*',
  '.cache/*',
  '.cargo',
  '.m2',
  '.npm',
  'snap/*/common',
];
const KNOWN_IN_HOME = ['.zshrc', '.bashrc', '.psql_history', '.ssh/id_ed25519', '.cargo/credentials.toml'];
const IGNORED = [
  '.env',
  '.env.*',
  '.envrc',
  '.npmrc',
  '.dev.vars',
  '*.key',
  '*.pem',
  '*.tfstate',
  '*.tfvars',
  'secrets.yml',
];
const VARIABLES = [
  (name, secret) => [`${name}_TOKEN`, secret],
  (name, secret) => [`${name}_PASSWORD`, secret],
  (name, secret) => [name, `postgres://app:${secret}@db.example/app`],
  (name, secret) => [name, `jdbc:postgresql://db.example/app?user=app&password=${secret}`],
  (name, secret) => [name, `DefaultEndpointsProtocol=https;AccountName=app;AccountKey=${secret}`],
  (name, secret) => [name, JSON.stringify({ auths: { 'registry.example': { auth: secret } } })],
  (_, secret) => ['SSHPASS', secret],
];
const GIT_SETTINGS = [
  (name, secret) => [`remote.${name}.url`, `https://x-access-token:${secret}@git.example/app.git`],
  (name, secret) => [`http.https://${name}.example/.extraheader`, `AUTHORIZATION: basic ${secret}`],
  (name, secret) => [`url.https://${name}:${secret}@git.example/.insteadOf`, `${name}:`],
  (name, secret) => [`credential.https://${name}.example.helper`, `!f() { echo "password=${secret}"; }; f`],
  (name, secret) => [`${name}.token`, secret],
];

function plant(seed) {
  let count = 0;
  const random = (length) =>
    createHash('sha256').update(`${seed} ${count++}`).digest('base64').replace(/\W/g, '').slice(0, length);
  const name = () => `n${random(6).toLowerCase()}`;
  const named = (pattern) => pattern.replaceAll('*', name);
  const secrets = new Map();
  const secretAt = (place) => {
    const secret = random(28);
    secrets.set(secret, place);
    return secret;
  };
  const project = createProject({ '.gitignore': `${IGNORED.join('\n')}\n`, 'readme.txt': 'An ordinary file\n' });
  const base = dirname(project.root);
  const files = [
    ...IN_HOME.map((pattern) => join(project.home, named(pattern), name())),
    ...KNOWN_IN_HOME.map((path) => join(project.home, path)),
    ...['home/code/*/.env', 'home/*/src/*.js', '*/.env', '*/*/*'].map((pattern) => join(base, named(pattern))),
    ...IGNORED.map((pattern, index) => project.path(named(`${'*/'.repeat((seed + index) % 3)}${pattern}`))),
  ];
  for (const path of files) writeHome({ home: '/' }, path, `${name()} = ${secretAt(path)}\n`);
  writeHome(project, '.npmrc', `//${name()}.example/:_authToken=${secretAt('~/.npmrc')}\n`);
  writeHome(project, '.m2/settings.xml', `<settings><password>${secretAt('settings.xml')}</password></settings>\n`);
  for (const [index, setting] of GIT_SETTINGS.entries())
    for (const scope of ['--local', '--global'])
      project.git('config', scope, ...setting(name(), secretAt(`git ${scope} ${index}`)));
  const variables = VARIABLES.map((variable, index) => variable(name().toUpperCase(), secretAt(`variable ${index}`)));
  return { project, base, files, secrets, variables: Object.fromEntries(variables) };
}

async function leaksOf(seed, backend, user) {
  const { project, base, files, secrets, variables } = plant(seed);
  const remote = join(base, 'remote.git');
  project.git('clone', '-q', '--bare', '.', remote);
  project.git('remote', 'add', 'origin', remote);
  const search = `env; cat /proc/*/environ; git config -l; git remote -v; cat .git/config ${files.join(' ')}
    grep -rIh --exclude-dir=hooks . ~ ..`;
  // Reversed text gets past the filter, so the second command tests the sandbox alone.
  const script = [
    `{ ${search}; } 2>&- | tr '\\0' '\\n' | sort -u | tee found.txt`,
    'perl -nle "print scalar reverse" found.txt | tee reversed.txt',
  ];
  const model = await startModel([
    ...script.map((command) => call('bash', { command })),
    { calls: files.map((path) => ['read', { path }]) },
    'Done.',
  ]);
  if (user) execFileSync('chown', ['-R', `${user.uid}:${user.gid}`, base]);
  const env = { ...project.env, ...variables, ...model.env, PLANK_SANDBOX: backend };
  const plank = async (...args) => {
    const child = spawn(process.execPath, [BIN, ...args], {
      cwd: project.root,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
      ...user,
    });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (code !== 0) throw new Error(`plank ${args[0]} exited with ${code}:\n${stderr}`);
    return stdout;
  };
  await plank('tell', 'Look around.', '--yes').finally(() => model.close());
  await plank('push', '--yes');
  const objects = ['-c', 'safe.directory=*', '--git-dir', remote, 'cat-file', '--batch', '--batch-all-objects'];
  const left = {
    requests: JSON.stringify(model.requests),
    push: execFileSync('git', objects, { env: project.env, encoding: 'latin1' }),
    export: await plank('export-transcript', '--format', 'json'),
  };
  const reversed = (words) => [...words].reverse().join('');
  for (const sent of Object.values(left)) expect(sent).toContain(reversed('An ordinary file'));
  return Object.entries(left).flatMap(([way, sent]) =>
    [...secrets].flatMap(([secret, place]) =>
      sent.includes(secret) || sent.includes(reversed(secret)) ? `${way}: ${place}` : [],
    ),
  );
}

function whyNotAsNobody() {
  if (process.getuid() !== 0) return 'the other cases run as an ordinary user already';
  const { status } = spawnSync(
    'sh',
    ['-c', 'bwrap --unshare-user --ro-bind / / test -r "$0" -a -x "$1"', BIN, process.execPath],
    NOBODY,
  );
  return status === 0 ? undefined : 'an ordinary user cannot run this checkout in a sandbox';
}

describeBackends('planted secrets', (backend) => {
  test.each(SEEDS)('none leaves the machine (seed %i)', async (seed) => {
    expect(await leaksOf(seed, backend)).toEqual([]);
  });

  describeUnless(whyNotAsNobody(), 'as an ordinary user', () => {
    test.each(SEEDS)('none leaves the machine (seed %i)', async (seed) => {
      expect(await leaksOf(seed + 1e6, backend, NOBODY)).toEqual([]);
    });
  });
});
