// A guess, such as a swapped token, has no intent behind it, so passing the check is not enough.
import type { Node, Point } from 'web-tree-sitter';
import type { RatedToken } from '../../../../models/types.ts';
import type { Doubt } from '../../../../store/format.ts';
import { diffLines, sharedEdges } from '../../../../vfs/lines.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { brokenSyntax } from '../../../agent/syntax/syntax.ts';
import { withTree } from '../../../agent/syntax/tree.ts';
import { FUNCTION } from '../../faults/regions.ts';
import type { Suspect } from '../../faults/suspects.ts';
import type { Dialogue } from '../rewrite/dialogue.ts';
import type { EditBuffer } from '../rewrite/edit-buffer.ts';
import { piecesOf } from './smallest.ts';
import type { Trial } from './trial.ts';

/** How many times as likely as the original the model must find a guess, to keep it and to trust it. */
const LIKELIER = { kept: 1 / 1000, trusted: 10 };
/** What stands for a token that is not among the model's likeliest. */
const LEAST_PROBABILITY = 1e-4;
const FEWEST_TESTS = 2;
const EXPRESSION = /_(expression|operator)$|^(identifier|attribute|call|subscript)$/;
const MOST_EXPRESSIONS = 5;
const LIMIT = /(?<![\w.])\d+(?![\w.])|(?<![<>=])[<>]=?(?![<>=])/g;

/** A new body for a suspect, and what the model made of the old one after `lead`. */
export interface Guess {
  suspect: Suspect;
  body: string;
  lead: string;
  rated: readonly RatedToken[];
}

/** Either the guess must not be offered, or it may be, with a reason if doubt remains. */
export type Weight = { isRejected: true } | { isRejected?: false; doubt?: string };

/** Weighs a guess that has done better on the check. `buffer` holds it. */
export async function weigh(guess: Guess, buffer: EditBuffer, trial: Trial, dialogue: Dialogue): Promise<Weight> {
  const { suspect, body, lead, rated } = guess;
  const { before = '', after = '' } = buffer.changes().find(({ path }) => path === suspect.path) ?? {};
  const unusedBefore = await unusedNames(suspect.path, before);
  const unused = (await unusedNames(suspect.path, after)).filter(({ name }) => {
    const at = unusedBefore.findIndex((other) => other.name === name);
    return at < 0 || !unusedBefore.splice(at, 1);
  });
  if (unused.some(({ isParameter }) => isParameter)) return { isRejected: true };
  const times = Math.exp(logLikelihood(await dialogue.rate(lead, body)) - logLikelihood(rated));
  if (times < LIKELIER.kept) return { isRejected: true };
  const others = await trial.runOtherTests(buffer, suspect);
  if (others.isWorse) return { isRejected: true };

  const tests = trial.testsThrough(suspect.path, suspect.line + changedRow(guess));
  const onlyRemoves = diffLines(piecesOf(suspect.body), piecesOf(body)).every(({ lines }) => lines.length === 0);
  if (onlyRemoves) return { doubt: 'it only takes code out, which no test may miss' };
  if (unused[0]) return { doubt: `it leaves ${unused[0].name} unused` };
  if (others.unfinished) return { doubt: `${others.unfinished} took too long to run` };
  if (tests < FEWEST_TESTS) return { doubt: 'only one test is known to run that line' };
  if (times < LIKELIER.trusted) return { doubt: 'the model does not clearly prefer it to the original' };
  const spot = await spotOf(suspect.path, before, after);
  // No variant can show that the tests pin down each of its characters.
  if (spot.around.some(({ type }) => /string|regex/.test(type))) return { doubt: 'it changes a string or a pattern' };
  for (const variant of variantsOf(suspect.path, after, spot)) {
    const varied = buffer.copy();
    varied.write(suspect.path, variant.text);
    if (!(await brokenSyntax(suspect.path, after, variant.text)) && (await trial.run(varied, { quick: true })).passed)
      return { doubt: `the check also passes ${variant.how}` };
  }
  return {};
}

/** Where a guess begins: its line as it was and is, and the syntax around it, from the inside out. */
interface Spot {
  row: number;
  column: number;
  old: string;
  around: { type: string; from: Point; to: Point }[];
}

async function spotOf(path: string, before: string, after: string): Promise<Spot> {
  const [oldLines, lines] = [before.split('\n'), after.split('\n')];
  const { start = 0, newStart: row = 0 } = diffLines(oldLines, lines)[0] ?? {};
  const [old = '', line = ''] = [oldLines[start], lines[row]];
  const differs = sharedEdges(old.split(''), line.split('')).head;
  const column = differs + Math.max(0, line.slice(differs).search(/\S/));
  const around: Spot['around'] = [];
  await withTree(path, after, (root) => {
    for (let node = root.descendantForPosition({ row, column }, { row, column: column + 1 }); node; node = node.parent)
      around.push({ type: node.type, from: node.startPosition, to: node.endPosition });
  });
  return { row, column, old, around };
}

/**
 * The file with the guess's first line made a little different: a constant for an expression around the change, a new limit
 * moved by one, or no such line. Tests that bear the guess out notice each of these.
 */
function variantsOf(path: string, text: string, { row, column, old, around }: Spot): { text: string; how: string }[] {
  const all = text.split('\n');
  const line = all[row] ?? '';
  const expressions = around
    .filter(({ type, from, to }) => from.row === row && to.row === row && EXPRESSION.test(type))
    .slice(0, MOST_EXPRESSIONS);
  const constants = languageOf(path) === 'python' ? ['True', 'False'] : ['true', 'false'];
  const others = [
    ...expressions.flatMap(({ from, to }) =>
      constants.map((one) => line.slice(0, from.column) + one + line.slice(to.column)),
    ),
    ...[...line.matchAll(LIMIT)].flatMap(({ 0: piece, index }) => {
      if (index + piece.length < column || (index > column && piecesOf(old).includes(piece))) return [];
      const moved = /\d/.test(piece)
        ? [1, -1].map((step) => Number(piece) + step)
        : [piece[1] ? piece[0] : `${piece}=`];
      return moved.map((one) => line.slice(0, index) + one + line.slice(index + piece.length));
    }),
  ];
  return [
    ...others
      .filter((other) => other !== line)
      .map((other) => ({ text: all.with(row, other).join('\n'), how: `with \`${other.trim()}\`` })),
    { text: all.toSpliced(row, 1).join('\n'), how: 'without that line' },
  ];
}

/** The first row of the suspect's body that a guess changes. */
export function changedRow({ suspect, body }: Guess): number {
  return Math.max(0, (diffLines(suspect.body.split('\n'), body.split('\n'))[0]?.start ?? 1) - 1);
}

/** What to remember of a doubted guess: each run of new lines, or the two lines that a deletion joins. */
export function doubtsOf(buffer: EditBuffer, reason: string): Doubt[] {
  return buffer.changes().flatMap(({ path, before = '', after }) => {
    const all = after.split('\n');
    return diffLines(before.split('\n'), all).flatMap(({ newStart, lines }) => {
      const texts = lines.length > 0 ? lines : [all.slice(Math.max(0, newStart - 1), newStart + 1).join('\n')];
      return texts.map((text) => ({ path, text, reason }));
    });
  });
}

/** Each token is allowed for, since a shorter text would otherwise always be the likelier one. */
function logLikelihood(tokens: readonly RatedToken[]): number {
  return tokens.reduce((sum, { probability }) => sum + Math.log(Math.max(probability, LEAST_PROBABILITY)) + 1, 0);
}

/** The parameters and variables that their function never reads. */
async function unusedNames(path: string, text: string): Promise<{ name: string; isParameter: boolean }[]> {
  const isField = (node: Node, ...fields: string[]): boolean =>
    fields.some((field) => node.parent?.childForFieldName(field)?.id === node.id);
  const isAssigned = (node: Node): boolean =>
    /^(assignment(_expression)?|variable_declarator)$/.test(node.parent?.type ?? '') && isField(node, 'left', 'name');
  // In `f(sep=1)` and `a.sep`, the name is not the variable's.
  const isLabel = (node: Node): boolean =>
    isField(node, 'attribute') || (node.parent?.type === 'keyword_argument' && isField(node, 'name'));
  const namesIn = (node: Node | null): Node[] =>
    node?.descendantsOfType(['identifier', 'shorthand_property_identifier', 'shorthand_property_identifier_pattern']) ??
    [];
  const unusedIn = (node: Node): { name: string; isParameter: boolean }[] => {
    const inner = node.namedChildren.flatMap(unusedIn);
    if (!FUNCTION.test(node.type)) return inner;
    const names = namesIn(node.childForFieldName('body')).filter((name) => !isLabel(name));
    const read = new Set(names.filter((name) => !isAssigned(name)).map((name) => name.text));
    const parameters = ['parameters', 'parameter'].flatMap((field) => namesIn(node.childForFieldName(field)));
    const own = [...parameters, ...names.filter(isAssigned)].filter((name) => !read.has(name.text));
    return [...inner, ...own.map((name) => ({ name: name.text, isParameter: parameters.includes(name) }))];
  };
  return (await withTree(path, text, unusedIn)) ?? [];
}
