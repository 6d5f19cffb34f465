import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withoutSurroundings } from './model-server.js';
import { until } from './project.ts';
import { projectWithModel } from './server.ts';
import { openTerminal } from './tmux.ts';

/** A REPL in a real terminal, with a scripted model. `settings` are the user's, and the rest are `openTerminal`'s options. */
export async function openRepl(files, script, { flags = '', settings = {}, ...options } = {}) {
  const { project, model } = await projectWithModel(files, script);
  mkdirSync(join(project.home, '.plank'));
  writeFileSync(join(project.home, '.plank/settings.json'), JSON.stringify(settings));
  const terminal = await openTerminal(project, { height: 40, ...options });
  terminal.send(`plank ${flags}`);
  await terminal.sees('0 pending');
  return {
    project,
    model,
    // Lines that arrive together would be a paste, so Enter is sent as the kitty protocol's key.
    terminal: { ...terminal, send: (lines) => terminal.type(`${lines}\r`.replaceAll('\r', '\x1b[13u')) },
    /** Waits for the model's request of this number, counted from 1, and gives its last message. */
    asked: async (number) =>
      withoutSurroundings((await until(() => model.requests[number - 1])).messages.at(-1).content),
  };
}

/** A reply that the test gives when it chooses. */
export function heldReply() {
  const held = {};
  held.reply = new Promise((resolve) => Object.assign(held, { give: resolve }));
  return held;
}
