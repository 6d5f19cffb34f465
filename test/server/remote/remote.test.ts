import { once } from 'node:events';
import WebSocket from 'ws';
import { describeInBrowser, openPage, seriousFaults } from '../../support/browser.ts';
import { numbered } from '../../support/changes.ts';
import { startHost } from '../../support/host.ts';
import { until } from '../../support/project.ts';
import { startRelay } from '../../support/relay.ts';
import { heldReply, openRepl } from '../../support/repl.ts';
import { describeConfined } from '../../support/sandbox.ts';
import { describeInTerminal } from '../../support/tmux.ts';

async function link(terminal, line) {
  terminal.send(line);
  return (await terminal.sees(/http:\S+\/\n/)).match(/http:\S+/)[0];
}

async function connect(url, options, query = '') {
  const socket = new WebSocket(`${url.replace('http', 'ws')}socket${query}`, options);
  const messages = [];
  socket.on('message', (data) => messages.push(JSON.parse(data)));
  await once(socket, 'open');
  const refusal = async (message) => {
    messages.length = 0;
    socket.send(typeof message === 'string' ? message : JSON.stringify(message));
    return (await until(() => messages.find(({ type }) => type === 'refused'))).reason;
  };
  return { socket, messages, refusal };
}

/** Opens the page on a phone, through a relay. */
async function openPhone(url, options) {
  const relay = await startRelay(url);
  const { page, problems } = await openPage(relay.url, { viewport: { width: 390, height: 700 }, ...options });
  const send = async (text, button = /Send|Steer/) => {
    await page.getByRole('textbox').fill(text);
    await page.getByRole('button', { name: button }).click();
  };
  const shows = (text) => page.getByText(text).first().waitFor();
  return { relay, page, problems, send, shows, box: () => page.getByRole('textbox').inputValue() };
}

describeInTerminal('remote control', () => {
  test('checks the token and the origin, refuses what needs the terminal, and ends with /rc off', async () => {
    const { terminal } = await openRepl({}, [], { flags: '--control-origin https://tunnel.example' });
    const url = await link(terminal, '/rc');
    await expect(connect(url.replace(/\w+\/$/, 'wrong/'))).rejects.toThrow('403');
    await expect(connect(url, { origin: 'https://other.example' })).rejects.toThrow('403');

    const { socket, refusal } = await connect(url, { origin: 'https://tunnel.example' });
    const local = ['/open a', '/resume', '/kvcache', '/rc', '\\grant 1', '/quit', '/exit', ' !ls', '!!ls', '/shell'];
    for (const text of local) expect(await refusal({ type: 'line', text })).toMatch(/needs the local terminal: \w/);
    for (const junk of ['{', 'null', '{"type":"line"}']) expect(await refusal(junk)).toMatch(/not a message/);
    const closed = once(socket, 'close');
    terminal.send('/rc off');
    await closed;
  });

  test('shows a watcher no link with a token, and drops what a client queued on /rc off', async () => {
    const held = heldReply();
    const edit = { calls: [['write', { path: 'a', content: 'a\n' }]] };
    const { project, terminal, asked } = await openRepl({}, (_, index) => [edit, held.reply][index]);
    const driver = await connect(await link(terminal, '/rc'));
    terminal.send('Write a');
    await asked(2);
    driver.socket.send(JSON.stringify({ type: 'line', text: '/apply' }));
    await terminal.sees('queued: /apply');
    terminal.send('/rc off');
    await terminal.sees('Dropped 1 queued line');
    held.give('Done.');
    await terminal.sees('1 file pending');

    terminal.send('/rc ask');
    const url = (await terminal.sees(/after \/grant.*http:\S+\/\n/s)).match(/http:\S+/g).at(-1);
    const watcher = await connect(url);
    terminal.send('/diff --ui');
    const [token] = (await terminal.sees('Serving the review')).match(/[0-9a-f]{32}/g).slice(-1);
    await until(() => JSON.stringify(watcher.messages).includes('Serving the review'));
    expect(url).not.toContain(token);
    expect(JSON.stringify(watcher.messages)).not.toMatch(/[0-9a-f]{32}/);
    expect(project.exists('a')).toBe(false);
    terminal.press('C-c');
    watcher.socket.close();
  });

  test('drops a client that does not read, and keeps one that does', async () => {
    const { terminal } = await openRepl({}, [], { flags: '--control-queue-max 65536' });
    const url = await link(terminal, '/rc');
    const [stalled, reading] = [await connect(url), await connect(url)];
    stalled.socket.pause();
    // Each of these is answered with a refusal, which fills the queue without passing through the terminal.
    const message = JSON.stringify({ type: 'answer', id: 0, yes: true });
    await until(() => {
      for (let count = 0; count < 5000; count++) stalled.socket.send(message, () => {});
      return terminal.screen().includes('client 1 was dropped');
    });
    await until(() => JSON.stringify(reading.messages).includes('client 1 was dropped'));
    expect(reading.socket.readyState).toBe(WebSocket.OPEN);
    for (const { socket } of [stalled, reading]) socket.terminate();
  });

  test('carries a numbered command out once, and says who drives after /rc ask', async () => {
    const { terminal } = await openRepl({}, []);
    const url = await link(terminal, '/rc');
    const deliver = async (attempt) => {
      const client = await connect(url, {}, `?client=k&attempt=${attempt}`);
      for (const [index, text] of ['/status', '/quit'].entries())
        client.socket.send(JSON.stringify({ type: 'line', text, seq: index + 1 }));
      const acks = () => client.messages.filter(({ type }) => type === 'ack');
      await until(() => acks().length === 2);
      expect(acks()).toEqual([
        { type: 'ack', seq: 1 },
        { type: 'ack', seq: 2, refused: expect.stringContaining('local') },
      ]);
      return client;
    };
    await deliver(1);
    const { socket } = await deliver(3);
    const late = new WebSocket(`${url.replace('http', 'ws')}socket?client=k&attempt=2`);
    expect((await once(late, 'close'))[0]).toBe(4000);

    terminal.send('/rc ask');
    await terminal.sees(/Client\s1\sstill\sdrives/);
    expect(terminal.all().match(/» \/status/g)).toHaveLength(1);
    const closed = once(socket, 'close');
    terminal.send('/rc off');
    expect(String((await closed)[1])).toBe('Remote control was turned off in the terminal.');
  });

  describeConfined('in a sandbox', () => {
    test('a client answers whether a command may reach a host, which --yes does not', async () => {
      const { name, command } = await startHost();
      const { terminal, asked } = await openRepl({}, [{ calls: [['bash', { command }]] }, 'Done.'], { flags: '--yes' });
      const { socket, messages } = await connect(await link(terminal, '/rc'));
      socket.send(JSON.stringify({ type: 'line', text: 'Fetch it' }));
      for (const [words, yes] of [
        [`wants to reach ${name}`, true],
        ['from now on', false],
      ]) {
        const { question } = await until(() => messages.find(({ question }) => question?.text.includes(words)));
        socket.send(JSON.stringify({ type: 'answer', id: question.id, yes }));
      }
      expect(await asked(2)).toMatch(/^reached/);
      socket.terminate();
    });
  });

  describeInBrowser('its page', () => {
    test('watches until it is granted control, then drives, answers, and shows markup as text', async () => {
      const markup = '<script>alert(1)</script><img src=x onerror=alert(2)>';
      const calls = [
        ['write', { path: '<b>.txt', content: `${markup}\n` }],
        ['bash', { command: 'true' }],
      ];
      const { project, terminal } = await openRepl({}, [{ calls }, `Wrote ${markup}`]);
      terminal.send('/set-config default auto-exec false');
      await terminal.sees(/false\n.*\n.*0 pending/s);
      const { page, problems } = await openPage(await link(terminal, '/rc ask'));
      const shows = (text) => page.getByText(text).first().waitFor();
      const send = async (text) => {
        await page.getByRole('textbox').fill(text);
        await page.keyboard.press('Enter');
      };

      await shows('Type /grant 1');
      await shows('/set-config default auto-exec false');
      expect(await page.getByRole('textbox').isDisabled()).toBe(true);
      const watcher = await connect(page.url());
      expect(await watcher.refusal({ type: 'line', text: 'hello' })).toMatch(/only watching/);
      terminal.send('/grant');
      await terminal.sees('Name a client that is watching: 1, 2.');
      terminal.send('/grant 1');
      await shows('In control');

      await send('write it');
      await terminal.sees('(y/n)');
      await page.getByRole('button', { name: 'No' }).click();
      await shows(`Wrote ${markup}`);
      await send('/diff');
      await page.locator('.code.added', { hasText: markup }).waitFor();
      await send('/quit');
      await shows('/quit needs the local terminal');
      terminal.send('/apply');
      await shows(/Applied 1 file/);
      await shows('0 pending');
      expect(project.read('<b>.txt')).toBe(`${markup}\n`);
      expect(await page.locator('main script, main img, main b').count()).toBe(0);
      expect(problems).toEqual([]);

      terminal.send('/quit');
      await shows('Plank has quit.');
      expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    });

    test('through a relay that stalls, cuts and delays, loses no line, grant or draft, and repeats none', async () => {
      const { model, terminal } = await openRepl({}, ['First answer.', 'Second answer.', { hang: true }]);
      const { relay, page, problems, send, shows, box } = await openPhone(await link(terminal, '/rc ask'));
      await shows('Type /grant 1');
      terminal.send('/grant');
      await shows('In control');

      // The line must go before the page notices the stall, which on a busy machine leaves time for only one key.
      const sendIntoStall = async (text, way) => {
        await page.getByRole('textbox').fill(text);
        relay.stall(way);
        await page.keyboard.press('Enter');
      };
      await sendIntoStall('lost on the way');
      await page.getByRole('textbox').fill('a draft');
      await shows('The connection was lost');
      await page.keyboard.press('Enter');
      relay.resume();
      await shows('First answer.');
      expect(await box()).toBe('a draft');
      await page.reload();
      await shows('In control');
      expect(await box()).toBe('a draft');

      await sendIntoStall('never acknowledged', 'answers');
      await terminal.sees('Second answer.');
      relay.delayMs = 150;
      relay.cut();
      await shows('Second answer.');
      await page.locator('.sending').waitFor({ state: 'detached' });

      await send('work for ever');
      await until(() => model.requests.length === 3);
      await page.getByRole('button', { name: 'Steer' }).waitFor();
      relay.stall();
      await page.getByRole('button', { name: 'Interrupt' }).click();
      relay.cut();
      await page.locator('#stop').waitFor({ state: 'hidden' });
      const said = await page.textContent('#lines');
      expect(said.match(/lost on|never ack|First answer|Second answer|work for/g)).toEqual([
        'lost on',
        'First answer',
        'never ack',
        'Second answer',
        'work for',
      ]);
      expect([model.requests.length, problems]).toEqual([3, []]);
    });

    test('steers and queues, takes a double tap for one answer, and drops the queue on Interrupt', async () => {
      const first = heldReply();
      const bash = (command) => ['bash', { command }];
      const replies = [
        first.reply,
        { calls: [['write', { path: 'half', content: 'x' }], bash('true 1'), bash('true 2')] },
        { hang: true },
      ];
      const { project, model, terminal, asked } = await openRepl({}, (_, index) => replies[index]);
      terminal.send('/set-config default auto-exec false');
      await terminal.sees(/false\n.*\n.*0 pending/s);
      const { page, send, shows } = await openPhone(await link(terminal, '/rc'));
      await send('start');
      await until(() => model.requests.length === 1);
      await send('use tabs', 'Steer');
      await shows('at the next step: use tabs');
      await send('then tidy', 'Queue');
      await send('/apply');
      await shows('queued: /apply');
      first.give({ calls: [['list', {}]] });
      expect(await asked(2)).toContain('use tabs');

      // The second tap comes in the very frame that draws the next question.
      await page.locator('#asked', { hasText: 'true 1' }).waitFor();
      await page.evaluate(() => {
        const tap = (_, observer) => {
          if (!document.querySelector('#asked')?.textContent.includes('true 2')) return;
          document.querySelector('#question .primary').click();
          observer.disconnect();
        };
        new MutationObserver(tap).observe(document.body, { subtree: true, childList: true, characterData: true });
      });
      await page.getByRole('button', { name: 'Yes' }).click();
      await page.locator('#asked', { hasText: 'true 2' }).waitFor();
      await page.getByRole('button', { name: 'No' }).click();
      await shows(/true 2`\? no/);

      await page.getByRole('button', { name: 'Interrupt' }).click();
      await shows('Dropped 2 queued lines');
      await page.locator('#stop').waitFor({ state: 'hidden' });
      await send('/status');
      await page.locator('#lines', { hasText: /» \/status.*half/s }).waitFor();
      expect(project.exists('half')).toBe(false);
    });

    test('on a phone, draws tables, plans and diffs, keeps the question in sight, and closes /btw', async () => {
      const table = '| Option | What it means for the people who use it |\n|---|---|\n| `fast` | Skips every check |';
      const plan = `## Steps\n\n${'1. Change **one** thing\n'.repeat(60)}`;
      const write = ['write', { path: 'a.js', content: 'const a = 2;\n' }];
      const script = [
        { calls: [['plan_mode', { plan }]] },
        { calls: [write] },
        `Done.\n\n${table}\n\n\`\`\`js\nlet b;\n\nlet c;\n\`\`\``,
        'On the side.',
      ];
      const { terminal } = await openRepl({ 'a.js': 'const a = 1;\n' }, script);
      const { page, send, shows } = await openPhone(await link(terminal, '/rc'));
      const texts = (selector) => page.locator(selector).allTextContents();
      await send('plan it');
      await page.locator('#subject h2').waitFor();
      const { y, height } = await page.locator('#question').boundingBox();
      expect([await texts('#asked'), y + height < 700]).toEqual([['Carry out this plan?'], true]);
      await page.getByRole('button', { name: 'Yes' }).click();
      await shows('1 pending');
      await send('/diff');
      await page.locator('.diff').waitFor();
      expect(await texts('#lines :is(h2, td:has(> code), pre, .code)')).toEqual([
        'Steps',
        'fast',
        'let b;\n\nlet c;\n',
        'const a = 1;',
        'const a = 2;',
      ]);

      await send('/log');
      await page.locator('.columns').waitFor();
      expect(await page.locator('.columns').evaluate((table) => table.scrollWidth)).toBeLessThan(390);

      await send('/btw why?');
      await page.locator('#aside .prose', { hasText: 'On the side.' }).waitFor();
      expect(await page.evaluate(() => document.querySelector('main').scrollWidth)).toBe(390);
      expect(await seriousFaults(page)).toEqual([]);
      await page.getByRole('button', { name: 'Close' }).click();
      await page.locator('#aside').waitFor({ state: 'detached' });
      terminal.send('/rc off');
      await shows('Remote control was turned off in the terminal.');
    });

    test('follows an answer while the box grows and the keyboard opens, and never takes Yes for an unseen question', async () => {
      const [first, second] = [heldReply(), heldReply()];
      const plan = `## Steps\n\n${'1. Change one thing\n'.repeat(40)}`;
      const replies = [`${'A paragraph.\n\n'.repeat(60)}First end.`, first.reply, second.reply, 'Carried out.'];
      const { model, terminal } = await openRepl({}, (_, index) => replies[index]);
      const { page, send, shows, box } = await openPhone(await link(terminal, '/rc'), {
        hasTouch: true,
        isMobile: true,
      });
      const main = page.locator('main');
      const gap = () => main.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
      const scrollToTop = () =>
        main.evaluate((it) => {
          it.scrollTop = 0;
          return new Promise(requestAnimationFrame);
        });
      await send('talk');
      await shows('First end.');
      await send('go on');
      await page.getByRole('textbox').fill('one');
      for (const key of ['Enter', 'Enter', 'Enter', 'x']) await page.keyboard.press(key);
      expect(await box()).toBe('one\n\n\nx');
      await page.setViewportSize({ width: 390, height: 380 });
      first.give(`${'More.\n\n'.repeat(30)}Second end.`);
      await shows('Second end.');
      await until(async () => (await gap()) < 4);

      await send('plan it');
      await until(() => model.requests.length === 3);
      await scrollToTop();
      second.give({ calls: [['plan_mode', { plan }]] });
      const isPlanInSight = () =>
        page
          .locator('#subject h2')
          .evaluate((it) => it.getBoundingClientRect().top > 0 && it.getBoundingClientRect().bottom < 200);
      await until(isPlanInSight);
      await scrollToTop();
      await page.getByRole('button', { name: 'Yes' }).click();
      await until(isPlanInSight);
      expect([await page.locator('#question').count(), model.requests.length]).toEqual([1, 3]);
      await page.getByRole('button', { name: 'Yes' }).click();
      await shows('Carried out.');
      await until(async () => (await gap()) < 4);
    });

    test('is sent an amount that grows with a streamed answer, and not with its square', async () => {
      const code = Array.from({ length: 300 }, (_, at) => `export const value${at} = compute('item', ${at}); // note`);
      const text = `\`\`\`js\n${code.join('\n')}\n\`\`\`\nAll done.`;
      const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
      const chunks = [...text.match(/.{1,12}/gs).map((content) => chunk({ content })), chunk({}, 'stop'), '[DONE]'];
      const { terminal } = await openRepl({}, [{ chunks, paceMs: 2 }]);
      const { relay, page, send, shows } = await openPhone(await link(terminal, '/rc'));
      await shows('In control');
      relay.bytes = 0;
      await send('write code');
      await shows('All done.');
      expect(await page.textContent('#lines pre')).toBe(`${code.join('\n')}\n`);
      expect(relay.bytes).toBeLessThan(20 * text.length);
    });

    test('saves an export, spells names, says what a reload cuts, and answers a command typed in the terminal', async () => {
      const write = (path, content) => ['write', { path, content }];
      const script = [{ calls: [write('café.md', 'é\n'), write('long.txt', numbered(1100))] }, 'Written.'];
      const { project, terminal } = await openRepl({}, script);
      const { page, send, shows } = await openPhone(await link(terminal, '/rc'));
      await send('write');
      await shows('Written.');
      await send('/export-transcript');
      await shows(/Wrote .*\.html/);
      expect(await page.textContent('#lines')).not.toContain('doctype');
      await send('/diff');
      await shows('line 1100');
      expect(await page.locator('.file summary').allTextContents()).toEqual(['café.md', 'long.txt']);
      await page.reload();
      await shows(/… \d+ earlier lines can be seen only in the terminal/);

      terminal.send('/reject');
      await page.locator('#asked', { hasText: '2' }).waitFor();
      await terminal.sees('(y/n)');
      await until(async () => {
        terminal.type('n');
        await page.waitForTimeout(500);
        return (await page.locator('#question').count()) === 0;
      });
      expect((await project.json('status')).changes).toHaveLength(2);
      terminal.type('\x03');
      terminal.send('/reject');
      await page.getByRole('button', { name: 'Yes' }).click();
      await shows('0 pending');
      expect((await project.json('status')).changes).toEqual([]);
    });
  });
});
