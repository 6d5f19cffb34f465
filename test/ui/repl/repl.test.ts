import { until } from '../../support/project.ts';
import { heldReply, openRepl } from '../../support/repl.ts';
import { describeInTerminal } from '../../support/tmux.ts';

const FILES = { 'a.js': 'const a = 1;\n' };
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const EDIT = { calls: [['edit', { path: 'a.js', old: '1', new: '2' }]] };

describeInTerminal('the REPL', () => {
  test('runs a task, the commands and its own flags, and quits on Ctrl-D', async () => {
    const script = [EDIT, { text: 'It is **two**.', usage: { input: 4000, output: 0 } }];
    const { project, model, terminal } = await openRepl(FILES, script, { flags: '--model other --ctx 8000' });
    terminal.send('make it two');
    await terminal.sees(
      /It is two\..*Next: \/diff, \/apply.*make-two\/main · tell · openai\/other · 50% of 8k · 1 pending/s,
    );
    expect(model.requests[0].model).toBe('other');
    expect(project.read('a.js')).toBe('const a = 1;\n');

    terminal.send('/status');
    await terminal.sees(/modified +a\.js\nNext: \/diff, \/apply.*· 1 pending/s);
    terminal.send('\\apply');
    await terminal.sees('0 pending');
    expect(project.read('a.js')).toBe('const a = 2;\n');
    terminal.send('/switch nowhere\r/new second\r\\ch\r/version');
    await terminal.sees(/There is no plan named nowhere.*› \/version\nPlank \d.*second\/main · chat/s);
    terminal.send('/resume');
    await terminal.sees('Enter chooses');
    terminal.press('Down', 'Enter');
    await terminal.sees('make-two/main · chat');

    terminal.type('never sent');
    terminal.press('C-c', 'C-d');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    expect(terminal.all()).not.toMatch(/never sent|· 0 pending/);
  });

  test('queues a line with Ctrl-Q or /queue, and Ctrl-C drops the queue', async () => {
    const held = heldReply();
    const script = [held.reply, { text: 'Second', hang: true }];
    const { project, terminal, asked, model } = await openRepl(FILES, (_, index) => script[index]);
    terminal.send('one\r/usr/bin is where?\x11/queue three');
    await terminal.sees(/queued: \/usr\/bin is where\?\n {2}queued: three/s);
    held.give('First');
    expect(await asked(2)).toContain('/usr/bin is where?');
    await terminal.sees('Second');
    terminal.press('C-c');
    await terminal.sees(/Dropped 1 queued line.*Interrupted/s);
    const { turns } = await project.json('log');
    expect(turns.slice(0, 2).map(({ status }) => status)).toEqual(['interrupted', 'done']);
    expect(model.requests).toHaveLength(2);
  });

  test.each([
    ['fails', ({ held }) => held.give({ status: 400 })],
    ['is ended by /stop', ({ terminal }) => terminal.send('/stop')],
    ['is ended by Esc', ({ terminal }) => terminal.press('Escape')],
  ])('drops a queued /apply when the turn %s', async (_, end) => {
    const held = heldReply();
    const { project, terminal, asked } = await openRepl(FILES, (_, index) => [EDIT, held.reply][index]);
    terminal.send('make it two');
    await asked(2);
    terminal.send('/apply');
    await terminal.sees('queued: /apply');
    end({ held, terminal });
    await terminal.sees(/Dropped 1 queued line.*1 file pending/s);
    terminal.send('/quit');
    await terminal.ending();
    expect(project.read('a.js')).toBe(FILES['a.js']);
  });

  test('takes a paste that the terminal did not mark as one prompt, which waits in the input', async () => {
    const { project, terminal, asked, model } = await openRepl(FILES, ['Noted.']);
    terminal.type('first line\r!touch made.txt\rlast line\r');
    await terminal.sees(/› first line\n {2}!touch made.txt\n {2}last line/);
    expect(model.requests).toEqual([]);
    // Keys that follow at once would count as a part of the paste.
    await new Promise((resolve) => setTimeout(resolve, 100));
    terminal.press('Enter');
    expect(await asked(1)).toBe('first line\n!touch made.txt\nlast line');
    expect(project.exists('made.txt')).toBe(false);
  });

  test('answers /btw in a panel during a turn, counts tasks, and is one session for the hooks', async () => {
    const held = heldReply();
    const tasks = { calls: [['task', { op: 'add', text: 'Wait' }]] };
    const ticked = { calls: [['task', { op: 'done', id: 1 }]] };
    const script = (_, index) => [tasks, held.reply, 'Because of the **list**.'][index] ?? 'Done.';
    const hook = [{ hooks: [{ type: 'command', command: 'cat >> "$HOME/hooks.log"' }] }];
    const { project, terminal, asked } = await openRepl({}, script);
    project.write('../home/.plank/hooks.json', JSON.stringify({ SessionStart: hook, SessionEnd: hook }));
    terminal.send('work');
    await asked(2);
    terminal.send('/btw why?');
    await terminal.sees(/Thinking.*╭ btw why\?\n│ Because of the list\.\n╰ Esc closes.*0\/1 tasks/s);
    terminal.press('Escape');
    await terminal.sees((screen) => !screen.includes('Because'));
    held.give(ticked);
    terminal.send('again\r/quit');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    expect(await project.plank('convo')).not.toContain('why?');
    expect(project.read('../home/hooks.log').match(/Session\w+/g)).toEqual(['SessionStart', 'SessionEnd']);
  });

  test('keeps a paste and added lines in one prompt, sends after \\send, and remembers them', async () => {
    const { terminal, asked } = await openRepl(FILES, () => 'Noted.');
    const pasted = `all:\n${'\techo $& 漢字\n'.repeat(12)}end`;
    terminal.type('a\x1b[13;2ub\x1b\rc');
    await terminal.sees('  c');
    terminal.press('C-j');
    terminal.paste(pasted);
    terminal.press('Enter');
    expect(await asked(1)).toBe(`a\nb\nc\n${pasted}`);

    terminal.send('\\multi\rfirst\r\rsecond\r\\send');
    expect(await asked(2)).toBe('first\n\nsecond');
    terminal.send('/quit');
    await terminal.ending();
    terminal.type('clear; plank\r');
    await terminal.sees('0 pending');
    terminal.press('Up', 'Up');
    await terminal.sees('› first\n\n  second');
  });

  test('completes commands, skills, turns and files, and runs skills and prompt files', async () => {
    const skill = '---\nname: tidy\ndescription: Tidies up\n---\nTidy $ARGUMENTS now.';
    const files = { 'src/my cart.js': '', 'task.md': 'From a file.', '.plank/skills/tidy/SKILL.md': skill };
    const { project, terminal, asked } = await openRepl(files, () => 'Noted.');
    const completes = async (typed, offered, line) => {
      terminal.type(typed);
      await terminal.sees(offered);
      terminal.press('Tab');
      await terminal.sees(`› ${line}\n─`);
    };
    await completes('/tid', /→ tidy +Tidies up/, '/tidy');
    terminal.send('this');
    expect(await asked(1)).toContain('Tidy this now.');
    terminal.send('\\run task.md');
    expect(await asked(2)).toBe('From a file.');
    await terminal.sees(/Noted.*Noted.*tokens in/s);

    const { id } = (await project.json('log')).turns[0];
    await completes(`/rewind ${id.slice(0, 6)}`, /→ \w{8} +From a file/, `/rewind ${id.slice(0, 8)}`);
    terminal.press('C-c');
    await completes('see @cart', '→ src/my cart.js', 'see @"src/my cart.js"');
  });

  test('works in a worktree, loads @files and @directories, and attaches a pasted image', async () => {
    const files = { 'src/a.js': 'const marker = 1;\n', 'lib/b.js': '', 'my shot.png': PIXEL };
    const { project, model, terminal, asked } = await openRepl(files, () => 'Noted.', { flags: '--worktree side' });
    project.write('.plank/worktrees/side/.env', 'KEY=1');
    terminal.send('read @.env');
    await terminal.sees('The prompt was not sent.');
    terminal.type('compare @src/a.js, @lib and @Override with');
    terminal.paste(project.path('.plank/worktrees/side/my shot.png').replaceAll(' ', '\\ '));
    terminal.press('Enter');
    await asked(1);
    expect(JSON.stringify(model.requests[0].messages)).toMatch(/const marker = 1.*data:image\/png/);
    expect(JSON.stringify(model.requests[0].messages)).toContain('b.js');
    await terminal.sees('tokens in');
    expect((await project.json('log', '--worktree', 'side')).turns[0].kind).toBe('tell');
    expect((await project.json('plans')).plans).toEqual([]);
  });

  test('! is interactive and recorded, !! is not recorded, and /open edits the pending version', async () => {
    const env = { EDITOR: "sed -i.old 's/2/3/'" };
    const { project, model, terminal, asked } = await openRepl(FILES, [EDIT, 'Done.'], { env });
    terminal.send('!test -t 1 && printf "name%s " : && read name && echo "hello $name" | tee made.txt');
    await terminal.sees('name:');
    terminal.type('Ada\r');
    await terminal.sees(/hello Ada.*0 pending/s);
    expect(project.read('made.txt')).toBe('hello Ada\n');
    terminal.send('!!echo secret-$((1+1)); sleep 100');
    await terminal.sees('secret-2');
    terminal.press('C-c');
    await terminal.sees(/Exit 130.*0 pending/s);

    terminal.send('edit\r/open a.js');
    await asked(1);
    expect(JSON.stringify(model.requests[0].messages)).toMatch(/name: Ada\\nhello Ada/);
    expect(JSON.stringify(model.requests[0].messages)).not.toContain('secret');
    await terminal.sees('Your edit is pending.');
    expect(await project.plank('diff')).toContain('-const a = 1;\n+const a = 3;');
    expect(project.read('a.js')).toBe('const a = 1;\n');
  });

  test('prints 10,000 lines once, leaves nothing behind at 40 columns, and restores the terminal on SIGTERM', async () => {
    const lines = Array.from({ length: 10_000 }, (_, index) => `row ${index + 1} 漢字`);
    const { terminal } = await openRepl({}, [lines.join('\n')]);
    terminal.send('count');
    await terminal.sees(/tokens in.*\n\n─+\n›\n/s);
    terminal.type('漢字'.repeat(15));
    await terminal.sees('漢字'.repeat(15));
    terminal.resize(40, 20);
    await terminal.sees(
      `\n${'─'.repeat(40)}\n› ${'漢字'.repeat(9)}\n  ${'漢字'.repeat(6)}\n${'─'.repeat(40)}\ncount/main`,
    );
    expect(terminal.all().match(/^row .*/gm)).toEqual(lines);
    expect(terminal.all().match(/^─/gm)).toHaveLength(2);
    process.kill(terminal.runningPid(), 'SIGTERM');
    expect(await terminal.ending()).toEqual({ code: 143, restored: true });
  });

  test('plays pelota during a turn, where the first Ctrl-C only closes the game; the turn outlives the terminal', async () => {
    const held = heldReply();
    const { project, terminal, asked } = await openRepl({}, () => held.reply);
    terminal.send('wait');
    await terminal.sees('Thinking');
    terminal.send('/pelota');
    await terminal.sees(/you \d+ : \d+ plank.*Plank is working/s);
    terminal.press('C-c');
    await terminal.sees(/› wait.*Thinking/s);
    await asked(1);
    terminal.close();
    held.give('Finished.');
    const turn = await until(async () => (await project.json('log')).turns.find(({ kind }) => kind === 'tell'));
    expect(turn.status).toBe('done');
  });

  test('takes /pelota as text without easter eggs, stands still with reduced motion, and names new settings once', async () => {
    const settings = { ui: { easterEggs: false, reducedMotion: true } };
    const { project, terminal, asked } = await openRepl({}, [{ hang: true }, 'First.', 'Second.'], { settings });
    terminal.send('/pelota');
    expect(await asked(1)).toBe('/pelota');
    await terminal.sees(/\n• Thinking\n/);
    terminal.press('C-c');
    await terminal.sees('Interrupted');

    project.write('../home/.plank/settings.json', '{"ui": {"crtOff": false}}');
    terminal.send('one\rtwo');
    expect((await terminal.sees('Second.')).match(/crtOff=false/g)).toHaveLength(1);
  });
});
