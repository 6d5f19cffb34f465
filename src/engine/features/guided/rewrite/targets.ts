import { languageOf } from '../../../agent/syntax/languages.ts';
import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import { closeToFirst, rankFiles } from '../../relevance/rank.ts';
import { asksForTests, isTest, wordsOf } from '../../relevance/words.ts';
import type { Dialogue } from './dialogue.ts';
import type { EditBuffer } from './edit-buffer.ts';
import type { Goal } from './goal.ts';
import { ASK } from './prompts.ts';
import * as wording from './wording.ts';

const MAX_CHOICES = 5;
const NAMES_SHOWN = 6;

/** The files that a task is about. */
export interface Targets {
  /** To be rewritten or created, in order. */
  change: string[];
  /** To be shown. */
  reference: string[];
  remove: string[];
  move: { from: string; to: string }[];
}

/** What a check adds to the choice of files. */
export interface Checked {
  /** The files that a failing test depends on, where that is known. */
  reached?: ReadonlySet<string>;
}

/** The files that the task names. If it names none to change, this finds one, and asks the model only in doubt. */
export async function settleTargets(
  goal: Goal,
  targets: Targets,
  buffer: EditBuffer,
  dialogue: Dialogue,
  checked?: Checked,
): Promise<Targets> {
  if (targets.change.length + targets.remove.length + targets.move.length > 0) return targets;
  const sparesTests = (checked !== undefined || wording.asksToPass(goal.task)) && !asksForTests(goal.task);
  const mayChange = (path: string): boolean =>
    !targets.reference.includes(path) &&
    !(sparesTests && isTest(path, goal.checkers)) &&
    (checked?.reached?.has(path) ?? true);
  const isNew = wording.asksForNewFile(goal.task);
  if (sparesTests && targets.reference.length === 0 && wording.asksToPass(goal.task)) {
    const [test] = await rankFiles(buffer, goal.text, [], { checkers: goal.checkers, forTests: true });
    if (test && isTest(test.path, goal.checkers)) targets.reference.push(test.path);
  }
  const found = isNew ? undefined : await findFile(goal, targets.reference, mayChange, buffer, dialogue);
  const path = found ?? (await nameNewFile(goal, buffer, dialogue));
  dialogue.forget();
  return { ...targets, change: path ? [path] : [] };
}

/** Wording only proposes to move, delete or spare a file that is named. The model decides. */
export async function namedTargets(goal: Goal, buffer: EditBuffer, dialogue: Dialogue): Promise<Targets> {
  const targets: Targets = { change: [], reference: [], remove: [], move: [] };
  const mentions = wording.pathMentions(goal.task);
  const taken = new Set<string>();
  const sources: string[] = [];
  for (const [at, mention] of mentions.entries()) {
    const path = await existingFile(mention.word, goal, buffer);
    if (taken.has(path ?? mention.word)) continue;
    taken.add(path ?? mention.word);
    if (!path) {
      const fresh = await buffer.locate(mention.word);
      if (fresh && !fresh.exists && wording.asksToCreate(mention)) targets.change.unshift(fresh.path);
      continue;
    }
    const next = mentions[at + 1];
    const to = next && wording.mayBeMoved(mention, next) ? next.word : undefined;
    const proposed = (to && 'move') || (wording.mayBeDeleted(mention) && 'delete');
    let role: string | undefined = 'edit';
    if (isTest(path, goal.checkers) && wording.asksToPass(goal.task) && !proposed) role = 'keep';
    else if (proposed || wording.mayBeSpared(mention))
      role = await dialogue.decide(ASK.role(goal.task, mention.word), [
        'edit',
        'keep',
        ...(proposed ? [proposed] : []),
      ]);
    if (to) taken.add(to);
    if (role === 'move' && to)
      targets.move.push({ from: path, to: to.includes('/') ? to : path.replace(/[^/]*$/, () => to) });
    else if (role === 'delete') targets.remove.push(path);
    else targets[role === 'edit' ? 'change' : 'reference'].push(path);
    if (role === 'edit' && (await isSource(path, mention, goal, buffer))) sources.push(path);
  }
  const others = targets.change.filter((path) => !sources.includes(path));
  return others.length > 0 ? { ...targets, change: others, reference: [...targets.reference, ...sources] } : targets;
}

/** Whether a file already offers what the task takes from it. It then ranks below any other that is named. */
async function isSource(path: string, mention: wording.Mention, goal: Goal, buffer: EditBuffer): Promise<boolean> {
  const taken = wording.nameTakenFrom(mention);
  if (!taken || wording.letsGo(goal.task, taken)) return false;
  const text = (await buffer.read(path)) ?? '';
  const exports = text.match(/^(export \{[^}]*|export .*|module\.exports = \{[^}]*|(module\.)?exports\b.*)/gm) ?? [];
  if (/script|tsx/.test(languageOf(path) ?? '') && !wordsOf(exports.join(' ')).includes(taken)) return false;
  return (await definitionsOf(path, text)).some(({ name }) => name === taken);
}

/** A word names a file by its path or, if only one file fits, by the end of it. */
async function existingFile(word: string, goal: Goal, buffer: EditBuffer): Promise<string | undefined> {
  const fits = (path: string | undefined): path is string => `/${path}`.endsWith(`/${word}`);
  const exact = await buffer.locate(word);
  if (exact?.exists) return (await buffer.read(exact.path)) === undefined ? undefined : exact.path;
  const loaded = goal.loaded.map(({ path }) => path).findLast(fits);
  const matches = loaded ? [loaded] : (await buffer.files()).filter(fits);
  const [only] = matches;
  return only && matches.length === 1 && (await buffer.read(only)) !== undefined ? only : undefined;
}

async function findFile(
  goal: Goal,
  reference: string[],
  mayChange: (path: string) => boolean,
  buffer: EditBuffer,
  dialogue: Dialogue,
): Promise<string | undefined> {
  const clues = [goal.text, ...(await Promise.all(reference.map((path) => buffer.read(path))))];
  const favoured = [...goal.writtenEarlier.slice(0, 1), ...goal.loaded.flatMap(({ path }) => path ?? [])];
  const all = await rankFiles(buffer, clues.join('\n'), [...new Set(favoured)], { checkers: goal.checkers });
  const ranked = all.filter(({ path }) => mayChange(path));
  const [first] = ranked;
  const close = closeToFirst(ranked, MAX_CHOICES);
  const files = first ? [] : (await buffer.files()).filter((path) => mayChange(path) && !isTest(path));
  const options = first ? close : files.slice(0, MAX_CHOICES * 8).map((path) => ({ path, names: [] }));
  if (options.length < 2) return options[0]?.path;
  const lines = options.map(({ path, names }) =>
    [path, names.slice(0, NAMES_SHOWN).join(', ')].filter(Boolean).join(': '),
  );
  const paths = options.map(({ path }) => path);
  return (await dialogue.choice(ASK.which('file', lines, goal.task), paths)) ?? first?.path;
}

async function nameNewFile(goal: Goal, buffer: EditBuffer, dialogue: Dialogue): Promise<string | undefined> {
  const startsProject = /\b(create|write|make|build)\b/i.test(goal.task) && (await buffer.files()).length === 0;
  if (!wording.asksForNewFile(goal.task) && !startsProject) return undefined;
  const [mention] = wording.pathMentions(await dialogue.line(ASK.newPath(goal.task)));
  return mention && (await buffer.locate(mention.word))?.path;
}
