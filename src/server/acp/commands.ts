// The slash commands that Plank answers itself. Any other goes to the turn, which expands skills and templates.
import { parseArgs } from 'node:util';
import { applyPending, changesToShow, findComparison, isRange, rejectPending } from '../../engine/changes.ts';
import { checkout, fork, type Moved, noticeDeferred, type RevertOptions, redo, undo } from '../../engine/history.ts';
import {
  changesAt,
  findTurn,
  isCount,
  namePaths,
  type Place,
  readStatus,
  shortId,
  summarizeBranches,
} from '../../engine/project.ts';
import { undoVerdict } from '../../engine/review-page.ts';
import { continuation, type Purpose, resolution } from '../../engine/turns.ts';
import { PlankError } from '../../errors.ts';
import { counted } from '../../render/text.ts';
import { diffsOf, versionsOf } from './diffs.ts';
import type { Editor } from './editor.ts';

interface Given {
  words: string[];
  flags: Record<string, string | boolean | undefined>;
}

interface Command {
  description: string;
  hint?: string;
  /** How many words it takes. One that takes `paths` takes mentions too. */
  takes: 0 | 1 | 'paths';
  flags?: Record<string, { type: 'boolean' | 'string' }>;
  /** Gives the turn that is to run, if there is one. */
  run(place: Place, given: Given, editor: Editor): Promise<Purpose | undefined>;
}

const SWITCH = { type: 'boolean' } as const;
const MOVE_FLAGS = { 'skip-revert': SWITCH };

export const COMMANDS = new Map<string, Command>([
  ['diff', { description: 'Show the pending changes', hint: '[A..B] [paths]', takes: 'paths', run: diff }],
  [
    'apply',
    {
      description: 'Write the pending changes to the project',
      hint: '[--commit] [--markers] [paths]',
      takes: 'paths',
      flags: { commit: SWITCH, markers: SWITCH },
      run: apply,
    },
  ],
  [
    'reject',
    {
      description: 'Drop pending changes',
      hint: '[--all | paths]',
      takes: 'paths',
      flags: { all: SWITCH },
      run: reject,
    },
  ],
  ['undo-verdict', { description: 'Take back one apply or reject', hint: '[turn]', takes: 1, run: takeBackVerdict }],
  [
    'undo',
    {
      description: 'Take back the last prompt and all that it did',
      takes: 0,
      flags: MOVE_FLAGS,
      run: moving((place, _, options) => undo(place, options)),
    },
  ],
  [
    'redo',
    {
      description: 'Reverse the last undo or fork',
      takes: 0,
      flags: MOVE_FLAGS,
      run: moving((place, _, options) => redo(place, options)),
    },
  ],
  [
    'fork',
    {
      description: 'Start a branch just before a prompt, and keep the old one',
      hint: "[the prompt's number] [--name <name>]",
      takes: 1,
      flags: { ...MOVE_FLAGS, name: { type: 'string' } },
      run: moving((place, { words: [n], flags: { name } }, options) => {
        if (n !== undefined && !(isCount(n) && Number(n) > 0))
          throw new PlankError('usage', `${n} is not the number of a prompt.`, { next: 'Name a branch with --name.' });
        return fork(place, n ? Number(n) : undefined, { ...options, name: name?.toString() });
      }),
    },
  ],
  [
    'checkout',
    {
      description: 'Move to another branch of the plan',
      hint: '<branch>',
      takes: 1,
      flags: MOVE_FLAGS,
      run: moving(async (place, { words: [branch] }, options) => {
        if (branch) return checkout(place, branch, options);
        const names = (await summarizeBranches(place)).map(({ name }) => name);
        throw new PlankError('usage', '/checkout needs a branch.', { next: `Choose from: ${names.join(', ')}.` });
      }),
    },
  ],
  ['continue', { description: 'Carry on where the last turn ended', takes: 0, run: (place) => continuation(place) }],
  [
    'resolve',
    {
      description: 'Have the model settle the conflicts',
      takes: 0,
      run: async (place, _, editor) => (await resolution(place)) ?? void editor.say('There are no conflicts.'),
    },
  ],
]);

/** The command that a prompt is, if it is one. `mentioned` are the paths that the prompt mentions. */
export function parseCommand(
  typed: string,
  mentioned: readonly string[],
  editor: Editor,
): ((place: Place) => Promise<Purpose | undefined>) | undefined {
  const [start = '', name = ''] = /^\/(\S+)/.exec(typed) ?? [];
  const command = COMMANDS.get(name);
  if (!command) return undefined;
  const { takes, flags = {}, hint } = command;
  const refusal = (problem: string): PlankError =>
    new PlankError('usage', `/${name} ${problem}.`, { next: hint && `Write /${name} ${hint}.` });
  const args = editor.wording.splitWords(typed.slice(start.length));
  const { values, positionals } = parseArgs({ args, options: flags, strict: false });
  for (const [flag, value] of Object.entries(values)) {
    if (!Object.hasOwn(flags, flag)) throw refusal(`has no flag ${flag}`);
    if (typeof value !== flags[flag]?.type)
      throw refusal(`${value === true ? 'needs a' : 'takes no'} value for --${flag}`);
  }
  if (takes !== 'paths' && positionals.length > takes) throw refusal(`does not take ${positionals[takes]}`);
  const words = takes === 'paths' ? [...positionals, ...mentioned] : positionals;
  return (place) => command.run(place, { words, flags: values }, editor);
}

async function diff(place: Place, { words }: Given, editor: Editor): Promise<undefined> {
  const range = words[0] !== undefined && isRange(words[0]) ? words[0] : undefined;
  const paths = words.slice(range ? 1 : 0);
  const { changes, conflicts } = await changesToShow(place, range ? await findComparison(place, range) : undefined);
  const files = versionsOf(changesAt(place, changes, paths, { strict: false }));
  const state = range ? `changed in ${range}` : 'pending';
  if (files.length === 0) editor.say(`Nothing is ${state}${paths.length > 0 ? ` at ${namePaths(paths)}` : ''}.`);
  else editor.show(`${counted(files.length, 'file')} ${state}`, await diffsOf(place, files));
  if (conflicts.length > 0) editor.say(`In conflict: ${namePaths(conflicts)}. Run /resolve.`);
}

async function apply(place: Place, { words: paths, flags }: Given, editor: Editor): Promise<undefined> {
  const options = { paths, commit: flags.commit ? true : undefined, markers: flags.markers === true };
  const { changes, commit, marked } = await applyPending(place, options);
  if (changes.size === 0) return void editor.say('There is nothing to apply.');
  const committed = commit ? `, and committed ${shortId(commit)}` : '';
  editor.say(`Applied ${namePaths([...changes.keys()].sort(), 10)}${committed}.`);
  if (marked.length > 0) editor.say(`Settle the conflict markers in ${namePaths(marked, 10)}.`);
}

async function reject(place: Place, { words, flags }: Given, editor: Editor): Promise<undefined> {
  if (flags.all && words.length > 0) throw new PlankError('usage', 'Give either paths or --all.');
  if (!flags.all && words.length === 0) {
    const { length } = (await readStatus(place)).status.changes;
    const question = `Reject all that is pending (${counted(length, 'file')})?`;
    if (length > 0 && !(await place.user.confirm(question, 'Name the paths, or pass --all.')))
      return void editor.say('Nothing was rejected.');
  }
  const { turn, paths } = await rejectPending(place, { paths: words });
  if (!turn) return void editor.say('There is nothing to reject.');
  editor.say(`Rejected ${namePaths(paths, 10)}. To take that back: /undo-verdict ${shortId(turn.id)}`);
}

async function takeBackVerdict(place: Place, { words: [turn] }: Given, editor: Editor): Promise<undefined> {
  const { verdict } = await undoVerdict(place, turn && (await findTurn(place, turn)));
  editor.say(`Undid ${shortId(verdict.id)}: ${verdict.summary}`);
}

function moving(move: (place: Place, given: Given, options: RevertOptions) => Promise<Moved>): Command['run'] {
  return async (place, given, editor) => {
    const moved = await move(place, given, { skipRevert: given.flags['skip-revert'] === true });
    const { target, written } = moved;
    const { from, to } = moved.move;
    editor.say(`On the branch ${to.branch}, after: ${target.record.summary}`);
    if (written.size > 0) editor.say(`Changed in the project: ${namePaths([...written.keys()].sort(), 10)}.`);
    if (from.branch !== to.branch) editor.say(`/checkout ${from.branch} goes back.`);
    else if (moved.move.command === 'undo') editor.say('/redo reverses this.');
    return void noticeDeferred(place.user, moved);
  };
}
