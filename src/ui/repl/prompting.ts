import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { mentionedPaths } from './mentions.ts';
import { runCommand } from './running.ts';
import type { Repl } from './state.ts';
import { splitWords } from './words.ts';

/** Loads the files that a prompt names with `@`, and then sends it, unless they are all that it holds. */
export async function sendPrompt(repl: Repl, mode: Repl['mode'], text: string): Promise<void> {
  const { root, cwd } = await repl.options.project();
  const exists = (path: string): boolean =>
    existsSync(resolve(cwd, path)) || repl.standing.pending.has(relative(root, resolve(cwd, path)));
  const { paths, alone } = mentionedPaths(text, exists);
  const loaded = paths.length === 0 || (await runCommand(repl, ['load', '--', ...paths])) === 0;
  if (loaded && !alone) await runCommand(repl, [mode, '--', text]);
}

/** `/tell` and `/chat`: alone they set the mode, and with a prompt or flags they are the command. */
export async function tellOrChat(repl: Repl, mode: Repl['mode'], rest: string): Promise<void> {
  if (rest === '') repl.mode = mode;
  else if (/^--?[a-z]/i.test(rest)) await runCommand(repl, [mode, ...splitWords(rest)]);
  else await sendPrompt(repl, mode, /^(["'])((?:(?!\1).)*)\1$/s.exec(rest)?.[2] ?? rest);
}
