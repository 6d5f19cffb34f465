import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isDirectory } from '../../config/paths.ts';
import { ensurePlace } from '../../engine/project.ts';
import { runCommand } from './running.ts';
import type { Repl } from './state.ts';
import { mentionedPaths, splitWords } from './words.ts';

/** Loads the files that a prompt names with `@`, and then sends it, unless they are all that it holds. */
export async function sendPrompt(repl: Repl, mode: Repl['mode'], text: string): Promise<void> {
  const project = await repl.options.project();
  const { root, cwd } = project;
  const exists = (path: string): boolean =>
    existsSync(resolve(cwd, path)) || repl.statusLine.pending.has(relative(root, resolve(cwd, path)));
  const { paths, alone } = mentionedPaths(text, exists);
  // A plan that starts here is named after the prompt.
  if (paths.length > 0) await ensurePlace(project, text.replace(/(?<!\S)@\S*\//g, ''));
  const loaded = await load(repl, paths, cwd);
  if (alone) return;
  if (loaded) await runCommand(repl, [mode, '--', text]);
  else repl.notice('The prompt was not sent. Up recalls it.');
}

/** Of a directory, only the layout is loaded. */
async function load(repl: Repl, paths: readonly string[], cwd: string): Promise<boolean> {
  const directories = paths.filter((path) => isDirectory(resolve(cwd, path)));
  const files = paths.filter((path) => !directories.includes(path));
  const run = async (flags: string[], names: string[]): Promise<boolean> =>
    names.length === 0 || (await runCommand(repl, ['load', ...flags, '--', ...names])) === 0;
  return (await run([], files)) && run(['--tree'], directories);
}

/** `/tell` and `/chat`: alone they set the mode, and with a prompt or flags they are the command. */
export async function tellOrChat(repl: Repl, mode: Repl['mode'], rest: string): Promise<void> {
  if (rest === '') repl.mode = mode;
  else if (/^--?[a-z]/i.test(rest)) await runCommand(repl, [mode, ...splitWords(rest)]);
  else await sendPrompt(repl, mode, /^(["'])((?:(?!\1).)*)\1$/s.exec(rest)?.[2] ?? rest);
}
