import { PlankError } from '../../errors.ts';
import type { FromClient } from '../../server/remote/protocol.ts';
import { startRemoteControl } from '../../server/remote/serve.ts';
import { noticeLines } from '../stream/transcript.ts';
import type { Repl } from './state.ts';

/** `/rc`, `/rc ask` and `/rc off`. */
export async function setRemoteControl(repl: Repl, how: string): Promise<void> {
  const { screen, paint } = repl;
  if (!['', 'on', 'ask', 'off'].includes(how)) throw new PlankError('usage', '/rc takes ask, off, or nothing.');
  if (how === 'off') {
    await repl.remote?.close();
    repl.remote = undefined;
    return screen.print([{ text: 'Remote control is off.' }]);
  }
  const notice = (text: string): void => screen.print(noticeLines(text, paint));
  const controlled = { recent: screen.recent, notice, receive: (message: FromClient) => receive(repl, message) };
  repl.remote ??= await startRemoteControl(controlled, repl.options.control);
  repl.remote.asks = how === 'ask';
  const terms = repl.remote.asks ? 'can watch, and drive after /grant' : 'can watch and drive this session';
  screen.print([
    { text: `Whoever opens this link ${terms}. /rc off ends it.`, indent: '' },
    { text: paint('cyan', repl.remote.url) },
  ]);
}

/** `/grant [id]`. The id may be left out when only one client is watching. */
export function grantControl({ remote, screen }: Repl, given: string): void {
  if (!remote) throw new PlankError('usage', 'Remote control is off.', { next: 'Start it with /rc ask.' });
  const watching = remote.clients().flatMap(({ id, drives }) => (drives ? [] : [id]));
  const id = given === '' && watching.length === 1 ? watching[0] : watching.find((id) => String(id) === given);
  if (watching.length === 0) throw new PlankError('usage', 'No client is waiting for control.');
  if (id === undefined) throw new PlankError('usage', `Name a client that is watching: ${watching.join(', ')}.`);
  remote.grant(id);
  screen.print([{ text: `Remote client ${id} can drive.` }]);
}

function receive(repl: Repl, message: FromClient): string | undefined {
  repl.screen.redraw();
  if (message.type === 'line') return repl.submit({ text: message.text.toWellFormed().trim(), remote: true });
  if (message.type === 'interrupt') repl.activity?.interrupt();
  else if (message.type === 'dismiss') repl.aside?.interrupt();
  else if (message.id === repl.questions.current?.id) repl.questions.answer(message.yes);
  else return 'That question has been answered already.';
  return undefined;
}
