import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beginsWith, call, startPlan } from '../support/plan.ts';
import { until } from '../support/project.ts';
import { describeConfined } from '../support/sandbox.ts';

const PLACEHOLDER = /plank-redacted-[0-9a-f]{8}/g;
/** Dummy secrets are made here, so that no scanner takes this file for a leak. */
const random = (seed, length) => createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, length);
const token = (seed) => `ghp_${random(seed, 36)}`;
const lastText = ({ messages }) => messages.at(-1).content;
const bash = (command) => call('bash', { command });

async function start(files, script, { untracked = {}, ...options } = {}) {
  const plan = await startPlan(files, script, { server: { git: true }, ...options });
  for (const [path, content] of Object.entries(untracked)) plan.project.write(path, content);
  await plan.configure('auto-exec', 'true');
  return { ...plan, allSent: () => JSON.stringify(plan.model.requests) };
}

/** Every object of the store that a ref leads to. */
function stored({ opened: { store } }) {
  const git = (args, input) => execFileSync('git', ['--git-dir', store.dir, ...args], { input, encoding: 'utf8' });
  return git(['cat-file', '--batch'], git(['rev-list', '--all', '--objects', '--no-object-names']));
}

describeConfined('the filter', () => {
  test('values that a build inlined from .env reach neither the provider, the store, an export nor repro', async () => {
    const [key, password, nested] = [random('key', 40), 'p@ss "word" 42', random('nested', 24)];
    const bundle = `${'x'.repeat(150)};key="${key}";db=${JSON.stringify(password)};n="${nested}";port=3000;mode="development"`;
    const plan = await start(
      { '.gitignore': 'dist\n.env\n' },
      [
        bash("grep -r --color=always key= dist; grep -o 'key=.\\{0,30\\}' dist/main.js"),
        call('search', { query: 'xxx', glob: 'dist/main.js' }),
        call('read', { path: 'dist/main.js' }),
        'Done.',
      ],
      {
        untracked: {
          '.env': `\ufeffSTRIPE=${key}\r\nDB_PASSWORD='${password}'\r\nPORT=3000\r\nMODE=development\r\n`,
          'apps/web/.env.local': `export ANYTHING=${nested} # a comment\n`,
          'dist/main.js': bundle,
        },
      },
    );
    await plan.run({ kind: 'tell', mode: 'tell', prompt: { text: `${key} fails`, piped: `It printed ${nested}` } });

    expect(plan.sent()).toContain('port=3000;mode=\\"development\\"');
    expect(plan.notices.join('\n')).toContain('Kept from the model: STRIPE from .env');
    const repro = (await plan.project.plank('repro', 'and now?')).match(/\S+\.md/)[0];
    const outlets = {
      requests: plan.allSent(),
      store: stored(plan),
      plan: plan.place().plan,
      export: await plan.project.plank('export-transcript', '--format', 'jsonl', '-o', '-'),
      repro: fs.readFileSync(repro, 'utf8'),
    };
    const holdsSecret = (text) =>
      [key.slice(0, 12), nested, 'p@ss'].some((secret) => text.toLowerCase().includes(secret.toLowerCase()));
    expect(Object.keys(outlets).filter((name) => holdsSecret(outlets[name]))).toEqual([]);
  });

  test('a .env that is saved while a command runs is not sent', async () => {
    const key = random('saved', 32);
    const plan = await start({ 'a.txt': '' }, [
      bash(`echo started; until [ -e go ]; do sleep 0.02; done; cat .env go`),
      'Done.',
    ]);
    const turn = plan.project.start(['tell', 'Wait', '--json']);
    await until(() => turn.output.stdout.includes('"output"'));
    plan.project.write('.env', `LATE=${key}\n`);
    plan.project.write('go', `a copy: ${key}\n`);
    await turn.done;
    expect(plan.sent()).toMatch(/a copy: plank-redacted-/);
    expect(plan.allSent()).not.toContain(key);
  });

  test('git does not show a tracked file that .plankignore names, in any version', async () => {
    const plan = await start({ 'secrets.yml': 'old: the first words\n', 'a.txt': 'shown line\n' });
    plan.project.write('secrets.yml', 'new: the second words\n');
    plan.project.write('.plankignore', 'secrets.yml\n');
    plan.project.git('add', '-A');
    plan.project.git('commit', '-qm', 'Rotate');
    const commands = ['show HEAD~:secrets.yml', 'log -p', 'grep words HEAD', 'blame HEAD -- secrets.yml', 'diff'];
    plan.model.push(...commands.map((command) => bash(`git ${command}`)), 'Done.');
    await plan.tell('Look');
    expect(plan.sent()).toContain('+shown line');
    expect(plan.allSent()).not.toMatch(/(first|second) words/);
  });

  test('the secrets of a file that git encrypts are not sent, and the rest of it is', async () => {
    const password = random('encrypted', 14);
    const untracked = { 'keys/prod.yml': `level: one\npassword: ${password}\n` };
    const plan = await start(
      { '.gitattributes': 'keys/**\tfilter=git-crypt diff=git-crypt\n' },
      [bash('cat keys/*'), 'Done.'],
      { untracked },
    );
    await plan.tell('Look');
    expect(lastText(plan.model.requests[1])).toMatch(/^level: one\npassword: plank-redacted-/);
  });

  test("a prompt loses the values of ignored credential files and of git's settings, but not of a committed .env", async () => {
    const [master, header, shared] = [random('master', 32), random('header', 40), random('shared', 30)];
    const files = { '.gitignore': '*.key\n', '.env': `SHARED_KEY=${shared}\n` };
    const plan = await start(files, ['Yes.'], { untracked: { 'config/master.key': master } });
    plan.project.git('config', 'http.extraheader', `AUTHORIZATION: basic ${header}`);
    await plan.project.plank('chat', `Are ${master} ${header} ${shared} alike?`);
    expect(plan.sent()).toMatch(new RegExp(`Are (plank-redacted-\\w{8} ){2}${shared} alike`));
  });

  test('examples, common values and tokens that the model wrote are shown as they are', async () => {
    const example = `SECRET_KEY=${random('example', 30)}\nDB_PASSWORD=postgres\nBUCKET=shop-${random('bucket', 12)}\n`;
    const files = {
      '.env.example': example,
      'test/auth.test.js': `login('${token('fixture')}', 'AKIAIOSFODNN7${'EXAMPLE'}')\n`,
      'db.js': `connect('postgres://shop:\${password}@db', 'postgres://postgres:postgres@db')\n`,
    };
    const invented = token('invented');
    const script = [bash(`echo ${invented} > new.txt; cat .env.example test/* db.js new.txt`), 'Done.'];
    const plan = await start(files, script, { untracked: { '.env': example } });
    await plan.tell('Look');
    expect(lastText(plan.model.requests[1])).toContain(`${Object.values(files).join('')}${invented}`);
  });

  test('secrets.allow lets a false alarm through, but not from a project that is not trusted', async () => {
    const [id, other] = [random('id', 20), token('other')];
    const setting = (allow) => JSON.stringify({ secrets: { allow } });
    const untracked = { '.env': `APP_ID=${id}\n`, '.plank/settings.json': setting('APP_ID') };
    const plan = await start({}, ['No.', 'Yes.'], { untracked });
    await plan.chat(`First ${id} ${other}`);
    const [, placeholder] = plan.sent().match(/First plank-redacted-\w+ (plank-redacted-\w+)/);
    await plan.project.plank('config', 'secrets.allow', `APP_ID, ${placeholder}`);
    await plan.chat(`Second ${id} ${other}`);
    expect(plan.sent()).toContain(`Second ${id} ${other}`);
  });

  test('each request begins with the one before, across processes and when a value becomes a secret', async () => {
    const later = random('later', 30);
    const files = { 'AGENTS.md': `Use ${token('rules')}.\n`, 'a.js': `${token('a')} ${later}\n` };
    const plan = await start({}, [call('read', { path: 'a.js' }), 'One.', 'Two.'], { untracked: files });
    await plan.project.plank('tell', 'First');
    plan.project.write('.env', `KEY=${later}\n`);
    await plan.project.plank('tell', 'Second');
    const [first, second, third] = plan.model.requests;
    expect([beginsWith(second, first), beginsWith(third, second)]).toEqual([true, true]);
    expect(plan.sent().match(/Use plank-redacted/g)).toHaveLength(1);
  });

  test('a token moves to another file in a later process, but a value from .env is never copied', async () => {
    const [moved, hidden] = [token('moved'), random('hidden', 30)];
    const untracked = { '.env': `KEY=${hidden}\n` };
    const plan = await start({ 'a.js': `${moved}\n${hidden}\n` }, [call('read', { path: 'a.js' }), 'Read.'], {
      untracked,
    });
    await plan.project.plank('tell', 'Read it');
    const [first, second] = plan.sent().match(PLACEHOLDER);
    const write = (path, content) => call('write', { path, content });
    plan.model.push(write('b.js', first), write('c.js', second), write('d.js', 'plank-redacted-01234567'), 'Done.');
    await plan.project.plank('tell', 'Move it');
    expect(await Promise.all(['b.js', 'c.js', 'd.js'].map(plan.shows))).toEqual([moved, undefined, undefined]);
    expect(plan.sent()).toContain('is KEY from .env, and is not copied into files');
  });

  test('an answer has the secrets of its own prompt back, even where the stream splits a placeholder', async () => {
    const secret = token('piped');
    const echo = (request) => {
      const pieces = `key: ${lastText(request).match(PLACEHOLDER)[0]} plank`.match(/.{1,7}/g);
      const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
      return { chunks: [...pieces.map((content) => chunk({ content })), chunk({}, 'stop')] };
    };
    const plan = await start({}, echo);
    const { stdout } = await plan.project.run(['chat', 'Convert this to YAML'], { input: `key = ${secret}` });
    expect(stdout).toBe(`key: ${secret} plank\n`);
    expect(plan.allSent() + stored(plan)).not.toContain(secret);
  });

  test('apply refuses a placeholder that got into a file some other way', async () => {
    const plan = await start({ 'a.txt': 'a\n' }, [bash('printf "plank-redacted-%s" 01234567 > a.txt'), 'Done.']);
    const { exitCode, reason } = await plan.tell('Write it', { apply: true });
    expect({ exitCode, file: plan.project.read('a.txt') }).toEqual({ exitCode: 1, file: 'a\n' });
    expect(reason).toContain('a.txt holds plank-redacted-01234567');
  });

  test('an export filters the files in its diffs', async () => {
    const secret = token('exported');
    const edit = call('edit', { path: 'a.js', old: 'b = 1', new: 'b = 2' });
    const plan = await start({ 'a.js': `const a = '${secret}', b = 1;\n` }, [edit, 'Done.']);
    await plan.tell('Change b');
    const page = join(plan.project.home, 'out.html');
    await plan.project.plank('export-transcript', '-o', page);
    const text = fs.readFileSync(page, 'utf8').replace(/<[^>]*>/g, '');
    expect(text).toMatch(PLACEHOLDER);
    expect(text).not.toContain(secret);
  });
});

describeConfined('a file that holds secrets keeps their bytes', () => {
  const SAVED_AS = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`${text}# café\n`, 'latin1'),
  ];
  const pem = (seed) =>
    [
      '-----BEGIN',
      ' PRIVATE KEY-----\n',
      `${random(seed, 64)}\n${random(`${seed}2`, 64)}\n`,
      '-----END PRIVATE KEY-----',
    ].join('');
  const cases = fc.record({
    saved: fc.constantFrom(...SAVED_AS),
    odd: fc.string({ unit: fc.constantFrom(...'$&\\/.*[(`" |1'), maxLength: 6 }),
    after: fc.constantFrom('', 'abc', '0', ' '),
    way: fc.constantFrom('edit', 'write', 'edit inside', 'sed', 'heredoc', 'cut short'),
  });
  /** Each way makes `count = 1` into `count = 2` from what the model was shown. Those that `fail` must change nothing. */
  const WAYS = {
    edit: (path, shown) => call('edit', { path, old: shown, new: shown.replace('count = 1', 'count = 2') }),
    write: (path, shown) => call('write', { path, content: shown.replace('count = 1', 'count = 2') }),
    'edit inside': (path) => call('edit', { path, old: 'Zq7', new: 'Zq8', all: true }),
    sed: (path, shown) => bash(`sed -i 's/count = 1/${shown.match(PLACEHOLDER)[0]}/' ${path}`),
    heredoc: (path, shown) => bash(`cat > ${path} <<'EOF'\n${shown}EOF`),
    'cut short': (path, shown) => call('write', { path, content: shown.replace(/(redacted-\w{5})\w{3}/, '$1 ') }),
  };

  function samples(count, seed) {
    return fc.sample(cases, { numRuns: count, seed }).map((sample, index) => {
      const password = `Zq7${random(`p${seed}${index}`, 8)}${sample.odd}${random(`q${index}`, 8)}`;
      const secrets = [password, token(`t${index}`), random(`k${index}`, 64)];
      const text = `a = '${password}${sample.after}'\ncount = 1\nb = '${secrets[1]}'\nkey = '''${pem(`k${index}`)}'''\n`;
      return { ...sample, path: `file${index}.txt`, secrets, text, variable: `PASSWORD_${index}='${password}'\n` };
    });
  }

  async function startWith(files, script, options) {
    const untracked = { '.env': files.map(({ variable }) => variable).join('') };
    const contents = Object.fromEntries(files.map(({ path, saved, text }) => [path, saved(text)]));
    return start(contents, script, { untracked, ...options });
  }

  function expectIntact(plan, files, isChanged) {
    for (const file of files) {
      const text = isChanged(file) ? file.text.replace('count = 1', 'count = 2') : file.text;
      expect([file.way, plan.project.read(file.path, 'latin1')]).toEqual([
        file.way,
        file.saved(text).toString('latin1'),
      ]);
    }
    const pieces = files.flatMap(({ secrets }) => secrets.map((secret) => secret.slice(-8)));
    const sent = plan.allSent();
    expect(pieces.filter((piece) => sent.includes(piece))).toEqual([]);
  }

  test('through edit, write, commands and apply', async () => {
    const files = samples(36, 24);
    const plan = await startWith(files, (request, index) => {
      const { path, way } = files[Math.floor(index / 2)] ?? {};
      if (!path) return 'Done.';
      return index % 2 === 0 ? call('read', { path }) : WAYS[way](path, lastText(request).replace(/\n\[Each .*$/, ''));
    });
    expect(await plan.tell('Count', { apply: true, maxSteps: 100 })).toMatchObject({ exitCode: 0 });
    expect(new Set(files.map(({ way }) => way)).size).toBe(6);
    expectIntact(plan, files, ({ way }) => way === 'edit' || way === 'write');
  });

  test('through a guided rewrite', async () => {
    const files = samples(6, 25);
    const rewrite = (request) => {
      const [block] = lastText(request).match(/```\w*\n[^`]*count = 1[^`]*```/) ?? ['Done.'];
      return block.replace('count = 1', 'count = 2');
    };
    const plan = await startWith(files, rewrite, { actions: 'guided' });
    for (const { path } of files) await plan.tell(`In ${path}, set count to 2`, { apply: true, fresh: true });
    expectIntact(plan, files, () => true);
  });
});
