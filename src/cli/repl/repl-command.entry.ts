// Runs one command for a REPL. Each has a process of its own, so none can end the REPL or leave anything behind in it.

import { installedFile } from '../../config/paths.ts';
import { type TurnEvent, talkToParent } from '../../engine/project.ts';
import { slashTerms, useTerms } from '../../ui/terms.ts';
import { divertUser } from '../../ui/user.ts';
import { main } from '../main.entry.ts';
import { setHost } from './host.ts';
import type { CommandTask } from './runner.ts';
import { sharedArguments } from './shared-flags.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: any escape code but a colour
const MOVES_CURSOR = /\x1b(?!\[[\d;]*m)/;

let state: 'waiting' | 'running' | 'in a turn' | 'done' = 'waiting';

const parent = talkToParent<CommandTask, undefined>((message) => {
  if (message.type === 'start') void run(message.task);
  // A turn outlives its terminal. Anything else, such as a server, would be left running for nobody.
  else if (message.type === 'left' && state === 'running') process.kill(process.pid, 'SIGINT');
});

function emit(event: TurnEvent): void {
  state = 'in a turn';
  void parent.send({ type: 'event', event });
}

/** Sends the REPL a copy of the text that is written to the terminal. */
function copyOutput(stream: NodeJS.WriteStream): void {
  const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  stream.write = (chunk: unknown, ...rest: unknown[]) => {
    if (state === 'running' && !MOVES_CURSOR.test(String(chunk)))
      void parent.send({ type: 'output', text: String(chunk) });
    return write(chunk, ...rest);
  };
}

async function run({ argv, flags, names, session, mcpHost, attached, mirrored }: CommandTask): Promise<void> {
  const bin = installedFile('bin/run.js');
  state = 'running';
  process.argv = [process.execPath, bin, ...argv];
  useTerms(slashTerms(names));
  setHost({
    session,
    mcpHost,
    emit,
    shows: !attached,
    fail: attached ? undefined : (message) => parent.send({ type: 'error', error: { kind: 'failed', message } }),
    sharedArguments: (command, given) => sharedArguments(flags, command, given),
  });
  if (mirrored) process.env.PAGER = '';
  if (attached) for (const stream of [process.stdout, process.stderr]) copyOutput(stream);
  else divertUser(parent.user);
  // The REPL puts the question both on the terminal and on the page.
  if (attached && mirrored) divertUser({ confirm: parent.user.confirm });
  await main(argv);
  await parent.send({ type: 'result', result: undefined });
  state = 'done';
  if (process.connected) process.disconnect();
}

// A process that is started ahead of its command loads what a turn needs while the user types.
if (process.argv[2] === 'ahead') void import('../turn-command.ts');
