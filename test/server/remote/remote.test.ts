import { once } from 'node:events';
import WebSocket from 'ws';
import { describeInBrowser, openPage } from '../../support/browser.ts';
import { until } from '../../support/project.ts';
import { openRepl } from '../../support/repl.ts';
import { describeInTerminal } from '../../support/tmux.ts';

async function link(terminal, line) {
  terminal.send(line);
  return (await terminal.sees(/http:\S+\/\n/)).match(/http:\S+/)[0];
}

async function connect(url, options) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}socket`, options);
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
      await shows(`+${markup}`);
      await send('/quit');
      await shows('/quit needs the local terminal');
      terminal.send('/apply');
      await shows(/Applied 1 file/);
      await shows('0 pending');
      expect(project.read('<b>.txt')).toBe(`${markup}\n`);
      expect(await page.locator('main script, main img, main b').count()).toBe(0);
      expect(problems).toEqual([]);

      terminal.send('/quit');
      await shows('Disconnected');
      expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    });
  });
});
