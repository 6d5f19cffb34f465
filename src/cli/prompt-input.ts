import { EventEmitter, once } from 'node:events';
import { createReadStream, fstatSync, mkdirSync, statSync, watchFile, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { LIMITS, tooLarge } from '../config/limits.ts';
import { plankHome } from '../config/paths.ts';
import { decodeUserText, lostCharacters } from '../config/text.ts';
import type { User } from '../config/user.ts';
import type { Prompt } from '../engine/project.ts';
import { errorCode, PlankError } from '../errors.ts';
import { readUpTo } from '../http/body.ts';
import { switchFlag, textFlag } from './flags.ts';

/** Polling also sees a file that an editor replaces, and works on every file system. */
const POLL_MS = 150;
const STDIN = '-';
const NOTICE_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 10_000;
const UNREADABLE: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a directory',
  EACCES: 'may not be read',
};

export const promptFlags = {
  file: textFlag('Read the prompt from this file', '<path>', { char: 'f' }),
  'no-stdin': switchFlag('Do not read standard input'),
};

export interface PromptSources {
  /** The positional arguments. A `-` among them, first or last, waits for standard input without limit. */
  words: readonly string[];
  flags: { file?: string; 'no-stdin'?: boolean };
  startDir: string;
  user: User;
}

/**
 * The prompt, from the arguments, a file, a pipe, or the user's editor when a terminal gives none of these. Its text is
 * empty when a pipe is all there is.
 */
export async function readPrompt({ words, flags, startDir, user }: PromptSources): Promise<Prompt> {
  const isDash = (word: string, index: number): boolean => word === STDIN && [0, words.length - 1].includes(index);
  const dash = words.some(isDash) || flags.file === STDIN;
  const inline = words.filter((word, index) => !isDash(word, index));
  const file = flags.file === undefined || flags.file === STDIN ? undefined : resolve(startDir, flags.file);
  if (dash && flags['no-stdin']) throw new PlankError('usage', '- reads standard input, which --no-stdin forbids.');
  if (file && inline.length > 0) {
    throw new PlankError('usage', 'There is both an inline prompt and --file.', { next: 'Give one of them.' });
  }

  const wantsEditor = words.length === 0 && flags.file === undefined && isatty(0) && isatty(2);
  const given = file ? await readPromptFile(file, user) : inline.join(' ').trim();
  const text = wantsEditor ? await askEditor() : given;
  const readsStdin = dash || !(flags['no-stdin'] || isatty(0));
  const piped = readsStdin ? await readStdin(user, { optional: !dash && text !== '', beside: text }) : undefined;
  if (!text && !piped) {
    throw new PlankError('usage', 'The prompt is empty.', { next: 'Give it inline, with --file, or through a pipe.' });
  }
  return { text, ...(piped && { piped }), ...(file && canBeReadAgain(file) && { file }) };
}

/** `<(command)` and `/dev/stdin` name something else in each process. */
function canBeReadAgain(path: string): boolean {
  return statSync(path).isFile() && !/^\/dev\/(stdin$|fd\/)/.test(path);
}

/** What is given in place of an earlier prompt, which may be nothing. */
export async function readNewPrompt(sources: PromptSources): Promise<Prompt> {
  const { words, flags, user } = sources;
  if (words.length > 0 || flags.file !== undefined) return readPrompt(sources);
  const piped = flags['no-stdin'] || isatty(0) ? '' : await readStdin(user, { optional: true });
  return { text: '', ...(piped && { piped }) };
}

/** The text of a prompt file, which must hold some. */
export async function readPromptFile(path: string, user: User): Promise<string> {
  const text = await readText(createReadStream(path), path, user).catch((error: unknown) => {
    const reason = UNREADABLE[errorCode(error) ?? ''];
    throw reason
      ? new PlankError('usage', `The prompt file ${path} ${reason}.`, { next: 'Name another with --file.' })
      : error;
  });
  if (!text.trim()) throw new PlankError('usage', `The prompt is empty: ${path} holds no text.`);
  return text.trim();
}

async function askEditor(): Promise<string> {
  const { editInEditor } = await import('../ui/editor.ts');
  const text = decodeUserText(await editInEditor('', 'prompt.md')).trim();
  if (text) {
    // Unlike an inline prompt, this one is in no shell history, should the turn fail to start.
    mkdirSync(plankHome(), { recursive: true });
    writeFileSync(join(plankHome(), 'last-prompt.md'), `${text}\n`, { mode: 0o600 });
  }
  return text;
}

/** Piped text, or nothing if it is blank. An `optional` pipe is not waited for long. */
export async function readStdin(user: User, { optional = false, beside = '' } = {}): Promise<string> {
  const stat = fstatSync(0);
  const isPipe = stat.isFIFO() || stat.isSocket();
  if (optional && !isPipe && !stat.isFile()) return '';
  if (isPipe && !(await hearsFrom(process.stdin, user, optional))) return '';
  const text = await readText(process.stdin, 'Standard input', user, Buffer.byteLength(beside));
  if (text.trim()) return text;
  if (isPipe && beside) user.notice('Standard input was empty. Continuing with the prompt alone.');
  return '';
}

/** Waits for a pipe's first byte or its end. An `optional` pipe that stays silent is closed instead. */
async function hearsFrom(pipe: Readable, user: User, optional: boolean): Promise<boolean> {
  const limit = optional ? ` for up to ${GIVE_UP_AFTER_MS / 1000} s. Pass --no-stdin to skip it, or - to wait on` : '';
  const notice = setTimeout(() => user.notice(`Waiting for standard input${limit}.`), NOTICE_AFTER_MS);
  const signal = optional ? AbortSignal.timeout(GIVE_UP_AFTER_MS) : undefined;
  try {
    await once(pipe, 'readable', { signal });
    return true;
  } catch (error) {
    if (!signal?.aborted) throw error;
    user.notice('Nothing came on standard input. Continuing without it.');
    pipe.destroy();
    return false;
  } finally {
    clearTimeout(notice);
  }
}

async function readText(stream: Readable, name: string, user: User, used = 0): Promise<string> {
  const bytes = await readUpTo(stream, LIMITS.promptBytes - used);
  if (!bytes) throw tooLarge('The prompt', LIMITS.promptBytes, 'Send less, or name a file for the model to search.');
  const text = decodeUserText(bytes);
  if (text.includes('\0')) throw new PlankError('usage', `${name} is binary, and a prompt must be text.`);
  if (lostCharacters(bytes, text)) user.notice(`${name} is not all UTF-8, so some characters were lost.`);
  return text;
}

/** Watches a file until `unwatchFile`. The function waits for a save since its last call, or else for `signal`. */
export function watchSaves(path: string): (signal: AbortSignal) => Promise<boolean> {
  const saves = new EventEmitter();
  let isSaved = false;
  watchFile(path, { interval: POLL_MS }, ({ nlink }) => {
    isSaved ||= nlink > 0;
    if (isSaved) saves.emit('saved');
  });
  return async (signal) => {
    if (!isSaved) await once(saves, 'saved', { signal }).catch(() => {});
    isSaved = false;
    return !signal.aborted;
  };
}
