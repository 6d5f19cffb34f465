import { PlankError } from '../../errors.ts';
import type { Command } from '../../server/remote/protocol.ts';
import { type RemoteControl, startRemoteControl } from '../../server/remote/serve.ts';
import { withoutTokens } from './layout.ts';
import type { Repl } from './state.ts';
import { dropQueue } from './steering.ts';

/** `/rc`, `/rc ask` and `/rc off`. */
export async function setRemoteControl(repl: Repl, how: string): Promise<void> {
  const { screen, paint, notice } = repl;
  if (!['', 'on', 'ask', 'off'].includes(how)) throw new PlankError('usage', '/rc takes ask, off, or nothing.');
  if (how === 'off') {
    const { remote } = repl;
    repl.remote = undefined;
    dropQueue(repl, (entry) => entry.remote);
    await remote?.close('Remote control was turned off in the terminal.');
    return screen.print([{ text: 'Remote control is off.' }]);
  }
  const controlled = {
    recent: () => screen.recent().map(withoutTokens),
    notice,
    receive: (command: Command) => receive(repl, command),
  };
  repl.remote ??= await startRemoteControl(controlled, repl.options.control);
  repl.remote.asks = how === 'ask';
  const terms = repl.remote.asks ? 'can watch, and drive after /grant' : 'can watch and drive this session';
  screen.print([
    { text: `Whoever opens this link ${terms}. ${exceptions(repl.remote)}/rc off ends it.`, indent: '' },
    { text: paint('cyan', repl.remote.url) },
  ]);
}

/** Names the clients that came under the other terms, and keep them. */
function exceptions({ asks, clients }: RemoteControl): string {
  const ids = clients().flatMap(({ id, drives }) => (drives === asks ? [id] : []));
  if (ids.length === 0) return '';
  const [who, s] = ids.length === 1 ? ['Client', asks ? 's' : 'es'] : ['Clients', ''];
  return `${who} ${ids.join(', ')} still ${asks ? `drive${s}` : `only watch${s}, until /grant`}. `;
}

/** `/grant [id]`. The id may be left out when only one client is watching. */
export function grantControl({ remote, screen }: Repl, given: string): void {
  if (!remote) throw new PlankError('usage', 'Remote control is off.', { next: 'Start it with /rc ask.' });
  const watching = remote.clients().flatMap(({ id, drives, connected }) => (connected && !drives ? [id] : []));
  const id = given === '' && watching.length === 1 ? watching[0] : watching.find((id) => String(id) === given);
  if (watching.length === 0) throw new PlankError('usage', 'No client is waiting for control.');
  if (id === undefined) throw new PlankError('usage', `Name a client that is watching: ${watching.join(', ')}.`);
  remote.grant(id);
  screen.print([{ text: `Remote client ${id} can drive.` }]);
}

function receive(repl: Repl, command: Command): string | undefined {
  repl.screen.redraw();
  switch (command.type) {
    case 'line':
      return repl.submit({ text: command.text.toWellFormed().trim(), remote: true, waits: command.waits });
    case 'interrupt':
      if (command.activity !== undefined && command.activity !== repl.activity?.id) {
        return 'What you meant to interrupt had ended already.';
      }
      dropQueue(repl);
      return void repl.activity?.interrupt();
    case 'dismiss':
      return void repl.aside?.interrupt();
    case 'answer':
      if (command.id !== repl.questions.current?.id) return 'That question has been answered already.';
      return void repl.questions.answer(command.yes);
  }
}
