// All that a guided model is told. A small model reads slowly and copies what it is shown, so only choices have examples.
import { extname } from 'node:path';
import { fenced } from '../../../../render/text.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';

/** A question, and the start of its answer for a model that steers. */
export interface Question {
  text: string;
  opening: string;
}

export const SYSTEM = {
  work: 'You are an expert programmer.',
  chat: 'You are an expert programmer. Answer briefly.',
};

/** A fence that no line of the text can close. */
export function fenceFor(text: string): string {
  const longest = (text.match(/^\s*`{3,}/gm) ?? []).reduce((most, run) => Math.max(most, run.trim().length), 2);
  return '`'.repeat(longest + 1);
}

export function fenceTag(path: string): string {
  const extension = extname(path).slice(1);
  return ['javascript', 'typescript', 'python'].find((name) => name === languageOf(path)) ?? extension;
}

export function showCode(path: string, text: string, label: string = path): string {
  const fence = fenceFor(text);
  return `${label}:\n${fence}${fenceTag(path)}\n${text.trimEnd()}\n${fence}`;
}

const SUMMARIZE = 'Summarize the text.';

/** Asked for yes or no, a small model says no to nearly everything. It sorts tasks far better after a few examples. */
const ROLES = `Say what each task does to the file: edit, move, delete or keep.

Task: Get rid of a.py
a.py: delete

Task: Fix b.py, but never change a.py
a.py: keep

Task: f in a.py is not right
a.py: edit

Task: Rename a.py to b.py
a.py: move

Task: Have g in b.py call f from a.py
a.py: keep

Task: Don't move a.py
a.py: keep

Task: Remove f from a.py
a.py: edit`;

const AIMS = `Say what each task wants: an answer, or an edit.

Task: Explain the loop in a.py
Wants: answer

Task: Explain the loop in a docstring in a.py
Wants: edit

Task: Summarize the options in the README's last section
Wants: answer

Task: Describe the options in a new section of the README
Wants: edit`;

export const ASK = {
  role: (task: string, path: string): Question => ({ text: `${ROLES}\n\nTask: ${task}`, opening: `${path}:` }),
  aim: (task: string): Question => ({ text: `${AIMS}\n\nTask: ${task}`, opening: 'Wants:' }),
  fate: (task: string, name: string): Question => ({
    text: `Task: ${task}\n\nWhat must happen to ${name}?`,
    opening: `${name} must`,
  }),
  whole: (path: string, task: string): Question => ({
    text: `${task}\n\nReply with the complete updated ${path}.`,
    opening: `Here is the updated ${path}:`,
  }),
  part: (name: string, task: string): Question => ({
    text: `${task}\n\nReply with the updated ${name} only.`,
    opening: `Here is the updated ${name}:`,
  }),
  addition: (path: string, task: string): Question => ({
    text: `${task}\n\nReply with only the new code for ${path}.`,
    opening: 'Here is the new code:',
  }),
  newFile: (path: string, task: string): Question => ({
    text: `${task}\n\nReply with the complete ${path}.`,
    opening: `Here is ${path}:`,
  }),
  again: (fault: string, task: string): Question => ({
    text: `${fault} Try again: ${task}`,
    opening: 'Here is the corrected code:',
  }),
  which: (kind: 'file' | 'function', options: readonly string[], task: string): Question => ({
    text: `${options.join('\n')}\n\nTask: ${task}\n\nWhich ${kind} must change? Reply with its name only.`,
    opening: '',
  }),
  newPath: (task: string): Question => ({
    text: `Task: ${task}\n\nWhat should the new file be called? Reply with its name only.`,
    opening: 'The file should be called `',
  }),
  page: (page: string, question: string): Question => ({
    text: `${fenced(page)}\n\nThat is one page of a longer text. ${question || SUMMARIZE}\n\nAnswer from this page alone, in one or two sentences.`,
    opening: '',
  }),
  withNotes: (notes: string, question: string): string =>
    `${question || SUMMARIZE}\n\nThe text is long. These are notes on its pages:\n\n${fenced(notes)}`,
};

/** How an answer is begun for a model that has failed to find what to change, so that it says so before it writes. */
export const DIAGNOSIS = 'The problem is that';

export const TASKS = {
  renamed: (from: string, to: string): string => `${from} is now called ${to}. Update each use of it.`,
  failed: (task: string, output: string): string => `${task}\n\nThe code above is wrong. Its check says:\n${output}`,
};

export const FAULTS = {
  unchanged: 'That changes nothing.',
  cutOff: 'That was cut off.',
  noCode: 'That holds no code block.',
  assertion: 'That changes an assertion.',
  elided: 'That leaves code out.',
  broken: (error: string): string => `That does not parse, with ${error}`,
  dropped: (names: readonly string[]): string => `That leaves out ${names.join(', ')}.`,
  absent: (name: string): string => `That does not define ${name}.`,
};
