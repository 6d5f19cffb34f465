// A stand-in for a model's opinion of code, which is as bad for the search's safeguards as one can be. It knows where the
// real fix is, doubts each token there, and is sure of whatever takes that token's place.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shuffled } from './seeded.js';

/** The search also inserts each of these, and tries other names and deleted lines. */
const SWAPS_A_BUG = 16;
const TOKEN = / ?(?:\w+|[=!<>]=*|&&|\|\||[^\w\s])/g;
const KINDS = [
  '== != < <= > >= in is',
  '=== !== < <= > >=',
  '&& ||',
  'and or',
  '+ - *',
  '0 1 2',
  'True False None',
  'true false null',
  ', =',
].map((kind) => kind.split(' '));

/** Gives the function that rates a text for this bug. */
export function rateSwaps({ name, places }, root) {
  const near = Object.entries(places).flatMap(([path, rows]) => {
    const lines = readFileSync(join(root, path), 'utf8').split(/\r?\n/);
    return rows.flatMap((row) => lines.slice(Math.max(0, row - 2), row + 1));
  });
  const words = [...new Set(near.join(' ').match(/\b[a-z_]\w+/gi))];
  const all = [...new Set(near)]
    .filter((line) => /\w/.test(line) && !/^\s*(#|\/\/|\/?\*)/.test(line))
    .flatMap((line) =>
      [...line.matchAll(TOKEN)].flatMap(({ 0: text, index }) => {
        const token = text.trim();
        const names = words.includes(token) ? shuffled(words, (word) => [name, line, token, word]).slice(0, 1) : [];
        const others = KINDS.find((kind) => kind.includes(token)) ?? (token === 'if' ? ['if not', 'if 0 and'] : names);
        return others
          .filter((other) => other !== token)
          .map((other) => ({ line, index, text, other: text.replace(token, other) }));
      }),
    );
  const swaps = shuffled(all, ({ line, index, other }) => [name, line, index, other]).slice(0, SWAPS_A_BUG);
  return ({ text: whole, rateFrom }) =>
    swaps.flatMap(({ line, index, text, other }) => {
      const at = whole.indexOf(`\n${line}\n`, rateFrom);
      return at < 0 ? [] : { at: at + 1 + index, text, probability: 1e-4, others: [{ text: other, probability: 0.5 }] };
    });
}
