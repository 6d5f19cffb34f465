import { splitLines } from '../../../../vfs/lines.ts';
import type { Definition } from '../../../agent/syntax/definitions.ts';
import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import { keywordsOf, stemsOf, wordsOf, writtenAsCode } from '../../relevance/words.ts';
import type { Dialogue } from './dialogue.ts';
import { excerptOf, frameOf, outlineOf, textOf } from './excerpts.ts';
import { ASK } from './prompts.ts';
import { nameToAdd } from './wording.ts';

const NEIGHBOURS = { count: 2, lines: 15 };
const CONSTRUCTOR = /^(constructor|__init__|initialize)$/;
const PLAIN_START = /^[ \t]*(export )?(function |def |fn |func )?(?=[\w$]+\()/;
const NOT_PLAIN = /\b(async|static|propert|getter|private|(a|new) class\b)/i;
/** A model is asked for the whole of a file up to this length: one that has definitions, and one that has none. */
const LONGEST_WHOLE = { code: 1000, other: 3000 };
const WINDOW_LINES = 24;
const MAX_CHOICES = 6;

/** What a model is shown of a file, and so what it answers with. */
export type View =
  | { kind: 'whole'; text: string }
  /** One definition, inside its class, and the values that it uses. */
  | { kind: 'definition'; text: string; definition: Definition }
  | Addition
  /** The lines from `start` up to `end`, counting from 0. */
  | { kind: 'lines'; text: string; start: number; end: number };

/** The parts of a file that a task is about. */
export async function viewsOf(path: string, text: string, task: string, dialogue: Dialogue): Promise<View[]> {
  if (text.length <= LONGEST_WHOLE.code) return [{ kind: 'whole', text }];
  const all = await definitionsOf(path, text);
  const leaves = all.filter((one) => !all.some(({ parent }) => parent === one.name && one.kind === 'class'));
  if (leaves.length < 2 || /^<{7} /m.test(text)) {
    return [text.length <= LONGEST_WHOLE.other ? { kind: 'whole', text } : windowOn(text, task)];
  }
  const adding = nameToAdd(task);
  if (adding && !all.some(({ name }) => name === adding)) return [additionOf(adding, all, text, task)];
  const chosen = await chooseDefinitions(leaves, text, task, dialogue);
  return chosen.map((definition) => ({ kind: 'definition', definition, text: excerptOf([definition], all, text) }));
}

async function chooseDefinitions(
  leaves: Definition[],
  text: string,
  task: string,
  dialogue: Dialogue,
): Promise<Definition[]> {
  const scored = rankDefinitions(leaves, text, task);
  const ranked = scored.map(({ definition }) => definition);
  const words = wordsOf(task);
  const named = ranked.filter(({ name }) => words.includes(name));
  const asCode = named.filter(({ name }) => writtenAsCode(task, name));
  if (asCode.length > 0) return asCode.slice(0, MAX_CHOICES);
  const [first, second] = scored;
  if (first && second && first.score >= second.score * 1.5 && first.score > 0) return [first.definition];
  const options = ranked.slice(0, MAX_CHOICES);
  const question = ASK.which(
    'function',
    options.map(({ signature }) => signature),
    task,
  );
  const name = await dialogue.choice(question, [...new Set(options.map((option) => option.name))]);
  dialogue.forget();
  return [options.find((option) => option.name === name) ?? (options[0] as Definition)];
}

/** The lines around a conflict, or else around the line that has the most of the task's words. */
function windowOn(text: string, task: string): View {
  const lines = splitLines(text);
  const keywords = keywordsOf(task);
  const scores = lines.map((line) => keywords.filter((word) => line.toLowerCase().includes(word)).length);
  const best = scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0));
  const [opened, closed] = [/^<{7} /, /^>{7} /].map((marker) => lines.findIndex((line) => marker.test(line))) as [
    number,
    number,
  ];
  const [first, last] = closed > opened && opened >= 0 ? [opened, closed] : [best, best];
  const start = Math.max(0, first - WINDOW_LINES / 2);
  const end = Math.min(lines.length, last + WINDOW_LINES / 2);
  return { kind: 'lines', text: lines.slice(start, end).join(''), start, end };
}

/** What a model is shown of a long file that is to get a new definition. */
export interface Addition {
  kind: 'addition';
  name: string;
  text: string;
  /** The definition up to its name, where its neighbours show how that is written. */
  begins: string;
}

/** Given signatures alone, a small model makes up their bodies. So it is shown a few real neighbours. */
function additionOf(name: string, all: Definition[], text: string, task: string): Addition {
  const owner = ownerFor(all, task);
  const siblings = all.filter(
    ({ kind, parent, line, endLine }) =>
      kind === 'function' && parent === owner?.name && endLine - line < NEIGHBOURS.lines,
  );
  const makers = siblings.filter((one) => CONSTRUCTOR.test(one.name));
  const others = siblings.filter((one) => !makers.includes(one));
  const nearest = rankDefinitions(others, text, task)
    .slice(0, NEIGHBOURS.count)
    .map(({ definition }) => definition);
  if (!nearest[0]) return { kind: 'addition', name, text: outlineOf(all), begins: '' };

  const lines = splitLines(text);
  const start = NOT_PLAIN.test(task) ? undefined : PLAIN_START.exec(lines[nearest[0].line - 1] ?? '')?.[0];
  const begins = start === undefined ? '' : `${owner ? frameOf(owner, lines).opening : ''}${start}${name}`;
  return { kind: 'addition', name, begins, text: excerptOf([...makers, ...nearest], all, text) };
}

/** The class that the new definition goes into, if any. */
function ownerFor(all: readonly Definition[], task: string): Definition | undefined {
  const words = wordsOf(task);
  const classes = all.filter(({ kind }) => kind === 'class');
  const named = classes.find(({ name }) => words.includes(name));
  if (words.includes('method')) return named ?? classes[0];
  return words.includes('function') ? undefined : named;
}

/** By the task's words in each one's name and text, the rarer the better. */
function rankDefinitions(
  leaves: Definition[],
  text: string,
  task: string,
): { definition: Definition; score: number }[] {
  const lines = splitLines(text);
  const keywords = keywordsOf(task);
  const bodies = leaves.map((definition) => textOf(definition, lines).toLowerCase());
  const rarities = keywords.map((word) => 1 / Math.max(1, bodies.filter((body) => body.includes(word)).length));
  const scored = leaves.map((definition, at) => {
    const stems = stemsOf(definition.name);
    const weights = keywords.map((word) => Number(bodies[at]?.includes(word)) + 2 * Number(stems.includes(word)));
    return { definition, score: weights.reduce((sum, weight, index) => sum + weight * (rarities[index] ?? 0), 0) };
  });
  return scored.sort((a, b) => b.score - a.score);
}
