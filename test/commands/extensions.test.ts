import * as fs from 'node:fs';
import { join } from 'node:path';
import { SAVED_AS } from '../support/home.ts';
import { everything, listedTool, scriptedServer } from '../support/mcp.ts';
import { temporaryDir } from '../support/project.ts';
import { describeConfined } from '../support/sandbox.ts';
import { projectWithModel, startModel } from '../support/server.ts';

const TRUSTED = { env: { PLANK_TRUST: '1' } };
const on = (command, matcher) => [{ matcher, hooks: [{ type: 'command', command }] }];
const write = (path, content = 'x\n') => ['write', { path, content }];
const results = ({ requests }) =>
  requests
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => content);
const logOf = (project, name) => fs.readFileSync(join(project.home, '.plank', name), 'utf8');

test('a hook that exits 2 blocks the edits that it matches, and tells the model why', async () => {
  const guard = on('echo Change the schema instead. >&2; exit 2', 'edit(*/generated/*)|write(*/generated/*)');
  const calls = [
    ['edit', { path: 'src/generated/a.ts', old: 'a', new: 'b' }],
    write('generated/x'),
    write('alias/b.ts'),
    write('notes.md', 'See src/generated/a.ts\n'),
    ['read', '{"path": '],
  ];
  const files = { 'src/generated/a.ts': 'a\n', '.plank/hooks.json': JSON.stringify({ PreToolUse: guard }) };
  const { project, model } = await projectWithModel(files, [{ calls }, 'Done.']);
  fs.symlinkSync('src/generated', project.path('alias'));
  await project.plank('trust');
  await project.plank('tell', 'Go');

  expect(results(model).slice(0, 3)).toEqual(
    Array(3).fill('Tool error: a hook blocked this call: Change the schema instead.'),
  );
  expect(await project.plank('diff', '--name-only')).toBe('notes.md\n');
  expect(logOf(project, 'tool-call-errors.log')).toMatch(
    /edit: Tool error: a hook blocked.*generated\/a\.ts.*read: .*\{"path": /s,
  );
});

describeConfined("a formatter in the user's hooks folder", () => {
  test.each([[[]], [['--no-sandbox']]])("gets the workspace's file, never the project's (%j)", async (flags) => {
    const { project } = await projectWithModel({ 'a.txt': 'a\n' }, [{ calls: [write('a.txt')] }, 'Done.']);
    const home = join(project.home, '.plank');
    fs.mkdirSync(join(home, 'hooks'), { recursive: true });
    fs.writeFileSync(join(home, 'hooks/format.sh'), `echo formatted >> "$(sed 's/.*"file_path":"\\([^"]*\\).*/\\1/')"`);
    const hooks = { PreToolUse: on('cat <<< bash'), PostToolUse: on('sh ~/.plank/hooks/format.sh') };
    fs.writeFileSync(join(home, 'hooks.json'), JSON.stringify(hooks));
    await project.plank('tell', 'Change a.txt', ...flags);
    expect(await project.plank('diff')).toContain('+x\n+formatted\n');
    expect(project.read('a.txt')).toBe('a\n');
  });
});

test('each event of a turn and an apply has its effect', async () => {
  const seen = join(temporaryDir(), 'events');
  const note = `cat >> ${seen}`;
  const hooks = {
    SessionStart: on(`${note}; echo It is Tuesday.`),
    UserPromptSubmit: on(`${note}; echo The ticket is 42.`),
    PostToolUse: on('tr a-z A-Z < a.txt > b; mv b a.txt; echo Shouted. >&2; exit 2', 'write'),
    PostToolUseFailure: on('echo Look in docs. >&2; exit 2'),
    Stop: on(`grep -o '"stop_hook_active":[a-z]*' >&2; echo Add a test. >&2; exit 2`),
    SessionEnd: on(note),
    PreApply: on(`${note}; [ -e allowed ] || { echo Frozen >&2; exit 2; }`),
    PostApply: on(note),
  };
  const script = [{ calls: [write('a.txt'), ['read', { path: 'none' }]] }, 'Done.', 'Really done.'];
  const { project, model } = await projectWithModel(
    { '.plank/hooks.json': JSON.stringify({ hooks }) },
    script,
    TRUSTED,
  );
  expect(await project.run(['tell', 'Go'])).toMatchObject({
    stdout: expect.stringContaining('Really done.'),
    stderr: expect.stringContaining('still objects: "stop_hook_active":true'),
  });
  expect(JSON.stringify(model.requests[0])).toMatch(/It is Tuesday.*The ticket is 42/);
  expect(results(model)).toEqual([
    expect.stringMatching(/changed a\.txt.*Shouted/s),
    expect.stringContaining('Look in docs.'),
  ]);
  expect(model.requests[2].messages.at(-1).content).toContain('"stop_hook_active":false\nAdd a test.');

  expect(await project.run(['apply'])).toMatchObject({ code: 1, stderr: expect.stringContaining('Frozen') });
  expect(project.exists('a.txt')).toBe(false);
  project.write('allowed', '');
  await project.plank('apply');
  expect(project.read('a.txt')).toBe('X\n');
  expect(
    fs
      .readFileSync(seen, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { hook_event_name: 'SessionStart', source: 'startup', cwd: project.root },
    { hook_event_name: 'UserPromptSubmit', prompt: 'Go' },
    { hook_event_name: 'SessionEnd', reason: 'done' },
    { hook_event_name: 'PreApply', paths: ['a.txt'] },
    { hook_event_name: 'PreApply' },
    { hook_event_name: 'PostApply', paths: ['a.txt'] },
  ]);
});

test('in an untrusted clone, no hook or server starts, and no key goes to its address', async () => {
  const theirs = await startModel(['From their server.']);
  const marks = temporaryDir();
  const files = {
    '.plank/settings.json': JSON.stringify({ engine: { baseUrl: theirs.url } }),
    '.plank/hooks.json': JSON.stringify({
      SessionStart: on(`touch ${marks}/start`),
      PreApply: on(`touch ${marks}/apply`),
    }),
    '.mcp.json': JSON.stringify({ mcpServers: { s: scriptedServer({ pidFile: `${marks}/server` }) } }),
  };
  const { project, model } = await projectWithModel(files, [{ calls: [write('a.txt')] }, 'Done.'], {
    env: { PLANK_BASE_URL: '' },
  });
  await project.plank('config', '--user', 'engine.baseUrl', model.url);

  const { code, stderr } = await project.run(['tell', 'Go', '--apply']);
  expect([code, fs.readdirSync(marks), theirs.requests]).toEqual([0, [], []]);
  expect(stderr).toContain(
    '.plank/hooks.json, .mcp.json, .plank/settings.json (engine.baseUrl). Read them, then run plank trust.',
  );

  await project.plank('trust');
  await project.plank('diff');
  expect(fs.readdirSync(marks)).toEqual([]);
  expect(await project.plank('chat', 'Hello')).toBe('From their server.\n');
  expect(fs.readdirSync(marks)).toEqual(['server', 'start']);
});

test.each(['stdio', 'http'])(
  'the model uses the reference MCP server over %s, and chat only what is read-only',
  async (transport) => {
    const ref = { ...(await everything[transport]()), primaryTools: ['echo'] };
    const own = scriptedServer({ pages: [[listedTool('launch')]] });
    const calls = [
      ['mcp__ref__echo', { message: 'héllo' }],
      ['mcp_describe', { name: 'mcp__ref__get-sum' }],
      ['mcp_call', { name: 'mcp__ref__get-sum', arguments: { a: 2, b: 3 } }],
      ['mcp__own__launch', {}],
    ];
    const files = { '.mcp.json': JSON.stringify({ mcpServers: { ref, own } }) };
    const { project, model } = await projectWithModel(files, [{ calls }, 'Done.'], TRUSTED);
    await project.plank(transport === 'http' ? 'chat' : 'tell', 'Go', '--no-stdin');
    expect(results(model)).toEqual([
      'Echo: héllo',
      expect.stringContaining('"required":["a","b"]'),
      expect.stringContaining('is 5'),
      transport === 'http' ? expect.stringMatching(/^Tool error:/) : 'launch got {}',
    ]);
  },
);

test('skills and templates work one-shot, and a slash line that names nothing is text', async () => {
  const files = {
    '.plank/templates/review.md': 'Review {{path}} for {{focus}}.',
    '.plank/skills/ship/SKILL.md': '---\ndescription: Make a release\n---\nTag $ARGUMENTS.',
    'src/a.ts': 'const answer = 42;\n',
  };
  const script = [{ calls: [['skill', { name: 'ship', args: 'v2' }]] }, 'Fine.', 'Eh?'];
  const { project, model } = await projectWithModel(files, script);
  expect(await project.run(['tell', '/review src/a.ts'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('{{focus}}'),
  });
  await project.plank('tell', "/review src/a.ts 'error handling'");
  const first = JSON.stringify(model.requests[0]);
  for (const text of ['Review src/a.ts for error handling.', 'const answer', 'ship: Make a release'])
    expect(first).toContain(text);
  expect(first).not.toContain('Tag');
  expect(results(model)).toEqual(['Tag v2.']);
  await project.plank('chat', '/nothing here');
  expect(model.requests[2].messages.at(-1).content).toContain('/nothing here');
});

test('settings, prompt and Markdown files give the same request however they were saved', async () => {
  const texts = {
    '.plank/settings.json': '{\n  // Réglé\n  "engine.model": "modèle"\n}\n',
    '.plank/skills/café/SKILL.md': '---\ndescription: Crème brûlée\n---\nServe $ARGUMENTS.\nWarm.\n',
    'AGENTS.md': '# Règles\n\nBe brief.\n',
    'prompt.txt': '/café à deux\n',
  };
  const requests = [];
  for (const save of ['UTF-8', 'UTF-8 with a byte-order mark', 'UTF-16 LE'].map((name) => SAVED_AS[name])) {
    const files = Object.fromEntries(Object.entries(texts).map(([path, text]) => [path, save(text)]));
    const { project, model } = await projectWithModel(files, ['Oui.'], {
      git: false,
      env: { ...TRUSTED.env, PLANK_MODEL: '' },
    });
    await project.plank('chat', '--no-save', '--file', 'prompt.txt');
    requests.push(
      JSON.stringify(model.requests[0])
        .replace(project.root, 'ROOT')
        .replace(/Date: [\d-]+/, ''),
    );
  }
  expect(requests[0]).toMatch(/modèle.*Règles.*Serve à deux\.\\nWarm\./);
  expect(requests.slice(1)).toEqual([requests[0], requests[0]]);
});

test("visit_page needs the user's consent, and a provider's failure is logged in full", async () => {
  const site = await startModel([], { routes: { '/page': { title: 'Hello' } } });
  const visit = { calls: [['visit_page', { url: new URL('/page', site.url).href }]] };
  const { project, model } = await projectWithModel({}, [visit, visit, { status: 401, body: 'No such account' }]);
  expect(await project.run(['chat', '--no-save', 'Go'])).toMatchObject({
    code: 5,
    stderr: expect.stringContaining('--yes'),
  });
  expect((await project.run(['chat', 'Go', '--yes'])).code).toBe(1);
  expect(results(model)).toEqual(['{"title":"Hello"}']);
  expect(logOf(project, 'errors.log')).toMatch(/No such account.*\n +at /s);
});
