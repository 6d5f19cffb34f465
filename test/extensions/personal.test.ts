import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { startEditor } from '../support/editor.ts';
import { listedTool, scriptedServer } from '../support/mcp.ts';
import { asksForSummary, beginsWith, call } from '../support/plan.ts';
import { temporaryDir } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const hooks = (event, command, matcher) => ({ [event]: [{ matcher, hooks: [{ type: 'command', command }] }] });

/** `home` holds the files of the temporary home. */
async function start(home, files = {}, script = (body) => (asksForSummary(body) ? 'A summary.' : 'Done.')) {
  const { project, model } = await projectWithModel(files, script);
  const save = (path, content) =>
    project.write(`../home/${path}`, typeof content === 'string' ? content : JSON.stringify(content));
  for (const [path, content] of Object.entries(home)) save(path, content);
  return { project, model, save, sent: (at = -1) => JSON.stringify(model.requests.at(at)) };
}

describe("the user's own setup", () => {
  const HOME = {
    '.claude/CLAUDE.md': '\ufeffI like tabs.\r\n@~/notes/style.md\r\n',
    'notes/style.md': 'I like short names.',
    '.claude/rules/python.md': '---\npaths: "**/*.py"\n---\nI like type hints.',
    '.codex/AGENTS.md': 'I like tests.',
    '.claude/skills/deploy/SKILL.md': '---\rdescription: Ships it\r---\rShip $ARGUMENTS[0] to $2, as $1.',
    '.claude/commands/greet.md': 'Greet $ARGUMENTS.',
    '.claude/agents/critic.md': '---\ndescription: Finds faults\nmodel: sonnet\n---\nCriticise.',
  };

  test('is listed and used, until one setting turns it off', async () => {
    const { project, save, sent } = await start(HOME);
    const listed = await project.plank('context');
    for (const name of ['~/.claude/CLAUDE.md', '~/.codex/AGENTS.md', 'python.md', 'deploy', 'greet', 'critic'])
      expect(listed).toContain(name);
    await project.plank('chat', '/deploy web prod');
    for (const text of [
      'I like tabs.',
      'I like short names.',
      'I like tests.',
      'critic: Finds faults',
      'Ship web to prod, as web.',
    ])
      expect(sent()).toContain(text);
    expect(sent()).not.toContain('type hints');
    save('.plank/settings.json', { personalSetup: false });
    await project.plank('chat', '--new', '/greet you');
    expect(sent()).not.toMatch(/I like|Ships it|critic|Greet you/);
  });

  test('reaches the model in requests that only grow, and no push holds its text', async () => {
    const replies = [call('read', { path: 'a.py' })];
    const { project, model, save, sent } = await start(
      { ...HOME, '.plank/MEMORY.md': 'I like cats.' },
      { 'a.py': 'a = 1\n' },
      (body) => (asksForSummary(body) ? 'A summary.' : (replies.shift() ?? 'Done.')),
    );
    project.write('.git/info/exclude', 'CLAUDE.local.md\n');
    project.write('CLAUDE.local.md', 'I like my own database.');
    await project.plank('tell', 'Look at a.py.');
    save('.codex/AGENTS.md', 'I like proofs.');
    await project.plank('tell', 'Again.');
    expect(beginsWith(model.requests.at(-1), model.requests.at(-2))).toBe(true);
    await project.plank('compact');
    await project.plank('tell', 'Once more.');
    for (const text of ['tabs', 'type hints', 'proofs', 'cats', 'my own database'])
      expect(sent()).toContain(`I like ${text}.`);

    const remote = join(temporaryDir(), 'remote.git');
    project.git('init', '-q', '--bare', remote);
    project.git('remote', 'add', 'origin', remote);
    await project.plank('push');
    const published = execFileSync('git', ['-C', remote, 'cat-file', '--batch-all-objects', '--batch'], {
      env: project.env,
    }).toString();
    expect(published).toContain('Once more.');
    expect(published).not.toContain('I like');
  });

  const programs = (marker) => ({
    '.claude/settings.json': { hooks: hooks('UserPromptSubmit', `echo ran >> ${marker}`) },
    '.claude.json': {
      history: 'x'.repeat(2_000_000),
      mcpServers: { mine: { ...scriptedServer({ pages: [[listedTool('look')]] }), env: { KEY: 'my-key' } } },
    },
  });

  test('its hooks and servers never run unasked, whatever --yes says, and a script is told once', async () => {
    const marker = join(temporaryDir(), 'marker');
    const { project, save, sent } = await start(programs(marker));
    const chat = async () => (await project.run(['chat', 'Hi', '--yes'], { env: { PLANK_TRUST: '1' } })).stderr;
    expect(await chat()).toContain('To use them, run plank trust --personal.');
    expect(await chat()).not.toContain('trust');
    expect(fs.existsSync(marker) || sent().includes('mcp__mine')).toBe(false);

    expect(await project.plank('trust', '--personal')).not.toContain('my-key');
    await chat();
    expect(sent()).toContain('mcp__mine__look');
    save('.claude/settings.json', { hooks: hooks('UserPromptSubmit', `echo other >> ${marker}`) });
    expect(await chat()).toContain('have changed, and they do not run here');
    expect(fs.readFileSync(marker, 'utf8')).toBe('ran\n');
  });

  test('a person is asked once about each, and the answers hold', async () => {
    const marker = join(temporaryDir(), 'marker');
    const { project, sent } = await start(programs(marker));
    const editor = await startEditor(project);
    const session = await editor.open(project.root);
    session.answer = ({ toolCall }) => (toolCall.title.includes('hooks') ? 'yes' : 'no');
    await session.prompt('Hi');
    await session.prompt('Hi again');
    await editor.close();
    expect(session.questions).toHaveLength(2);
    expect(fs.readFileSync(marker, 'utf8')).toBe('ran\nran\n');
    expect(sent()).not.toContain('mcp__mine');
  });

  test('a script in ~/.claude/hooks can format what the model wrote', async () => {
    const replies = [call('write', { path: 'a.txt', content: 'a\n' }), 'Done.'];
    const home = {
      '.claude/settings.json': { hooks: hooks('PostToolUse', 'sh ~/.claude/hooks/format.sh', 'Write') },
      '.claude/hooks/format.sh': 'grep -q \'"tool_name":"Write"\' && echo formatted > a.txt',
    };
    const { project } = await start(home, {}, replies);
    await project.plank('trust', '--personal');
    await project.plank('tell', 'Write.');
    expect(await project.plank('diff')).toContain('+formatted');
  });
});

test('CLAUDE.md is read beside AGENTS.md, a copy only once, and AGENTS.override.md in place of AGENTS.md', async () => {
  const files = { 'AGENTS.md': 'Be kind.', 'CLAUDE.md': 'Be brief.', '.claude/CLAUDE.md': 'Be kind.\n' };
  const { project, sent } = await start({}, files);
  await project.plank('chat', 'Hi');
  expect(sent().match(/Be \w+\./g)).toEqual(['Be kind.', 'Be brief.']);
  project.write('AGENTS.override.md', 'Be bold.');
  project.write('.claude/CLAUDE.md', '');
  await project.plank('chat', '--new', 'Hi');
  expect(sent().match(/Be \w+\./g)).toEqual(['Be bold.', 'Be brief.']);
});

test('a Stop hook sees the pending work, and the check sees what that hook wrote', async () => {
  const stop = hooks('Stop', 'grep -q fixed a.txt || { echo Unfixed. >&2; exit 2; }; echo formatted >> a.txt');
  const script = [call('write', { path: 'a.txt', content: 'fixed\n' }), 'Done.'];
  const { project, model } = await start({ '.plank/hooks.json': stop }, { 'a.txt': 'broken\n' }, script);
  await project.plank('tell', 'Fix it.', '--check', 'grep -q formatted a.txt');
  expect(model.requests).toHaveLength(2);
  expect(project.read('a.txt')).toBe('broken\n');
});

test("what a SessionStart hook exports reaches the session's commands, apart from secrets", async () => {
  const command = `echo 'export STAGE="$(echo dev) box" MY_API_KEY=abcdef0123456789' >> "$CLAUDE_ENV_FILE"`;
  const show = call('bash', { command: 'echo "stage=$STAGE key=$MY_API_KEY."' });
  const { project, sent } = await start({ '.plank/hooks.json': hooks('SessionStart', command) }, {}, [
    show,
    'Done.',
    show,
    'Done.',
  ]);
  const editor = await startEditor(project);
  const session = await editor.open(project.root);
  await session.prompt('Show.');
  expect(session.text()).toContain('A hook exported MY_API_KEY, which commands do not get');
  await session.prompt('Show again.');
  await editor.close();
  expect(sent().match(/stage=dev box key=\./g)).toHaveLength(2);
});
