// Turns a model's opinion of each token of a region into edits, which cost nothing more than a run of the check.
import type { RatedToken } from '../../../../models/types.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import type { Suspect } from '../../faults/suspects.ts';
import { wordsOf } from '../../relevance/words.ts';

/** What each way to use a doubt counts for, against putting the model's token in the place of the one that is there. */
const WAYS = {
  insert: 0.4,
  skip: 0.6,
  exchange: 0.5,
  unknownName: 0.2,
  newName: 0.1,
  otherName: 0.1,
  deleteLine: 0.04,
  condition: 0.1,
};
const LONGEST_SKIP = 200;
/** How many of the strongest doubts are tried with every other variable. */
const MOST_RENAMED = 5;
const MOST_CONDITIONS = 12;
const UNDEFINED_NAME = /\b(\w+)'? is not defined|local variable '(\w+)'/;
const WORD = /^[\p{L}\p{N}_$]*/u;

/** A place in a region's body where the model expected `other`. */
export interface Doubt {
  at: number;
  text: string;
  other: string;
  score: number;
}

/** A new body for the region. */
export interface Edit {
  body: string;
  score: number;
}

/** The strongest first. The tokens' offsets count from the start of the body. */
export function doubtsIn(suspect: Suspect, tokens: readonly RatedToken[]): Doubt[] {
  const { head, body, prose, lines } = suspect;
  const doubts = tokens.flatMap(({ at, text, probability, others }) => {
    const end = at + text.length;
    if (at < 0 || text === '' || prose.some(([start, stop]) => end > start && at < stop)) return [];
    const row = body.slice(0, end).split('\n').length - 2;
    const reach = Math.max(
      lines[Math.min(row, lines.length - 1)] ?? 0,
      text.includes('\n') ? (lines[row - 1] ?? 0) : 0,
    );
    // A name is a free choice where it first stands, and its later uses show that it is meant.
    const { start, stop } = wordAround(body, end - 1);
    const word = body.slice(start, stop);
    const isNewName =
      /^\D/.test(word) && !wordsOf(head + body.slice(0, start)).includes(word) && isBinding(body, start, stop);
    const surprise = Math.sqrt(1 - probability) * (0.5 + Math.min(8, -Math.log(probability)) / 8);
    return others
      .filter((other) => !isCosmetic(text, other.text))
      .map((other) => ({
        at,
        text,
        other: other.text,
        score: other.probability * surprise * reach * (isNewName ? WAYS.newName : 1),
      }));
  });
  return doubts.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}

/** The best first. `file` tells which names exist. */
export function editsFor(suspect: Suspect, doubts: readonly Doubt[], file: string): Edit[] {
  const { head, body, lines } = suspect;
  const [inFile, nearby] = [new Set(wordsOf(file)), [...new Set(wordsOf(head + body))]];
  const scores = new Map<string, number>();
  const add = (from: number, to: number, text: string, score: number): void => {
    const edited = body.slice(0, from) + text + body.slice(to);
    const touched = edited.slice(wordAround(edited, from).start, wordAround(edited, from + text.length).stop);
    const share = wordsOf(touched).every((word) => inFile.has(word)) ? 1 : WAYS.unknownName;
    if (edited !== body) scores.set(edited, Math.max(scores.get(edited) ?? 0, score * share));
  };

  for (const { at, text, other, score } of doubts) {
    const end = at + text.length;
    const wordEnd = /[\p{L}\p{N}_$]$/u.test(text) ? wordAround(body, end).stop : end;
    const begun = /[\p{L}_$][\p{L}\p{N}_$]*$/u.exec(body.slice(0, at) + other)?.[0];
    add(at, end, other, wordEnd > end ? score * WAYS.insert : score);
    for (const rest of [
      '',
      ...nearby.flatMap((name) => (begun && name.startsWith(begun) ? name.slice(begun.length) : [])),
    ]) {
      add(at, wordEnd, other + rest, score);
      // What the model expected here may stand later on the line, with this in its place.
      const [here, wanted] = [body.slice(at, wordEnd).trim(), (other + rest).trim()];
      const line = body.slice(wordEnd, body.indexOf('\n', wordEnd));
      const later = begun ? [...line.matchAll(/[\p{L}\p{N}_$]+/gu)].find(([word]) => word === wanted) : undefined;
      if (later && wordsOf(here)[0] === here) {
        add(
          at,
          wordEnd + later.index + wanted.length,
          other + rest + line.slice(0, later.index) + here,
          score * WAYS.exchange,
        );
      }
    }
    add(at, at, begun && /^[\p{L}\p{N}_$]/u.test(text) ? `${other} ` : other, score * WAYS.insert);
    for (const wanted of new Set([other, other.trimStart() || other])) {
      const found = body.indexOf(wanted, at + 1);
      if (found > 0 && found - at < LONGEST_SKIP) add(at, found + wanted.length, other, score * WAYS.skip);
    }
  }

  // The model may be sure that a name is wrong, and not know the right one.
  const variables = variablesIn(head, body);
  for (const { at, text, score } of doubts.slice(0, MOST_RENAMED)) {
    const { start, stop } = wordAround(body, at + text.length - 1);
    const name = body.slice(start, stop);
    if (!variables.has(name) || body[start - 1] === '.') continue;
    for (const other of variables) add(start, stop, other, score * WAYS.otherName);
    const next = /^, ([^\s,()]+)(?=[,)])/.exec(body.slice(stop))?.[1];
    if (next) add(start, stop + next.length + 2, `${next}, ${name}`, score * WAYS.exchange);
  }

  let start = 1;
  for (const [row, line] of body.slice(1, -1).split('\n').entries()) {
    const end = start + line.length + 1;
    const isProse = suspect.prose.some(([from, to]) => from <= start + line.search(/\S/) && to >= end - 1);
    if (/\w/.test(line) && !isProse && lines[row]) add(start, end, '', WAYS.deleteLine * (lines[row] ?? 0));
    start = end;
  }
  return [...scores].map(([edited, score]) => ({ body: edited, score })).sort((a, b) => b.score - a.score);
}

/** Where the failure is a name with no value, the line that first uses it should have begun by giving it one. */
export function missingBinding({ path, body }: Suspect, failure: string): Doubt[] {
  const name = UNDEFINED_NAME.exec(failure)?.slice(1).find(Boolean);
  const use = name && new RegExp(`\\n[ \\t]*(?=.*(?<![.\\w])${name}\\b)`).exec(body);
  if (!use) return [];
  const other = `${languageOf(path) === 'python' ? '' : 'const '}${name} =`;
  return [{ at: use.index + use[0].length, text: '', other, score: 2 }];
}

/** Most real fixes add a condition. The model is begun on one more before a suspect line, and on more of one that is there. */
export function newConditions({ path, body, lines, prose }: Suspect): Doubt[] {
  const isPython = languageOf(path) === 'python';
  const doubts = [...body.matchAll(/^([ \t]+)\w.*/gm)].flatMap(({ 0: line, 1: indent = '', index }) => {
    const score = WAYS.condition * (lines[body.slice(0, index).split('\n').length - 2] ?? 0);
    const at = index + indent.length;
    if (score === 0 || prose.some(([start, stop]) => at > start && at < stop)) return [];
    const end = /^\s*(?:if|elif|while)\b.*(?=:$|\) \{$)/.exec(line)?.[0].length;
    const joins = end === undefined ? [] : isPython ? [' and', ' or'] : [' &&', ' ||'];
    return [
      ...joins.map((other) => ({ at: index + (end ?? 0), text: '', other, score })),
      ...(/^\s*(else|elif|except|finally|case)\b/.test(line) ? [] : [{ at, text: '', other: 'if', score: score / 2 }]),
    ];
  });
  return doubts.sort((a, b) => b.score - a.score).slice(0, MOST_CONDITIONS);
}

/** The parameters of a region, and the names that it assigns. */
function variablesIn(head: string, body: string): Set<string> {
  const code = head + body;
  const assigned = [...code.matchAll(/[\p{L}_$][\p{L}\p{N}_$]*/gu)].flatMap(({ 0: word, index }) =>
    isBinding(code, index, index + word.length) ? word : [],
  );
  const parameters = [...head.matchAll(/[(,]\s*([\p{L}_$][\p{L}\p{N}_$]*)(?=\s*[,):=])/gu)].map(
    ([, word = '']) => word,
  );
  return new Set([...parameters, ...assigned]);
}

function wordAround(text: string, at: number): { start: number; stop: number } {
  const before = /[\p{L}\p{N}_$]*$/u.exec(text.slice(Math.max(0, at - 80), at))?.[0] ?? '';
  return { start: at - before.length, stop: at + (WORD.exec(text.slice(at))?.[0].length ?? 0) };
}

/** Whether the name at this place is being assigned, or is a loop's variable. */
function isBinding(body: string, start: number, stop: number): boolean {
  return /^(, \w+)*( :?= | in | of | =>)/.test(body.slice(stop)) && body[start - 1] !== '.';
}

/** Another quote, other spacing within a line, or a comment. */
function isCosmetic(text: string, other: string): boolean {
  const essence = (token: string): string =>
    token.includes('\n') ? token.replace(/^[ ;]+/, '').replace(/\n\s*\n/, '\n') : token.replaceAll('"', "'").trim();
  return essence(text) === essence(other) || /^\s*(#|\/\*|"""|''')/.test(other);
}
