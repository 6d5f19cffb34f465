import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { inTemporaryDir } from '../config/paths.ts';
import { PlankError } from '../errors.ts';

const COMMAND_NOT_FOUND = 127;

/** Lets the user edit `content` in `$VISUAL`, `$EDITOR` or vim, as a temporary file called `name`. */
export function editInEditor(content: Buffer | string, name: string): Promise<Buffer> {
  return inTemporaryDir(async (dir) => {
    const path = join(dir, basename(name));
    writeFileSync(path, content);
    if (!(await runEditor(path)))
      throw new PlankError('failed', `The editor ${editorCommand()} failed, so its text was not used.`);
    return readFileSync(path);
  });
}

function editorCommand(): string {
  return process.env.VISUAL || process.env.EDITOR || 'vim';
}

/**
 * Gives whether the editor ended well. As in git, it is a shell command, so that `code --wait` works. It draws on standard
 * error's terminal.
 */
export async function runEditor(path: string, cwd?: string): Promise<boolean> {
  const editor = editorCommand();
  const [code] = await once(spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', path], { cwd, stdio: [0, 2, 2] }), 'close');
  if (code === COMMAND_NOT_FOUND) {
    throw new PlankError('failed', `The editor ${editor} was not found.`, { next: 'Set $VISUAL or $EDITOR.' });
  }
  return code === 0;
}
