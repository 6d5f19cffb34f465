import { counted } from '../../../render/text.ts';
import { NOTE_BYTES } from '../../base/fit.ts';
import { type FileSymbols, keyOf } from './symbols.ts';

/** A name of several words is seldom mentioned by chance. */
const COMPOUND = /[a-z\d][A-Z]|[a-zA-Z\d]_[a-zA-Z]/;
const WEIGHTS = { compound: 4, member: 1 / 2, test: 1 / 10 };
const TEST = /(^|\/)(tests?|__tests__|spec)\/|[._](test|spec)\./;
/** How much less each further symbol of one file counts, so that a map is wide before it is deep. */
const FALL_OFF = 0.8;

export interface MappedFile extends FileSymbols {
  path: string;
}

/** How many files define a name, and how many mention it. */
interface Use {
  defined: number;
  mentioned: number;
}

/** Each file with its definitions, within `bytes`. Where not all fit, those that other files mention most are kept. */
export function drawMap(files: readonly MappedFile[], bytes: number): string {
  let whole = 0;
  for (const { path, symbols } of files) whole += symbols.reduce((sum, [, line]) => sum + cost(line), cost(path));
  if (whole <= bytes) return files.flatMap((file) => linesOf(file, [...file.symbols.keys()])).join('\n');

  const kept = new Map<MappedFile, number[]>();
  let left = bytes - NOTE_BYTES;
  for (const { file, at } of ranked(files)) {
    left -= cost(file.symbols[at]?.[1] ?? '') + (kept.has(file) ? 0 : cost(file.path));
    if (left < 0) break;
    kept.set(file, [...(kept.get(file) ?? []), at]);
  }
  const lines = files.flatMap((file) => (kept.has(file) ? linesOf(file, kept.get(file) ?? []) : []));
  return [...lines, `[The most used symbols, from ${kept.size} of ${counted(files.length, 'file')}.]`].join('\n');
}

function cost(line: string): number {
  return Buffer.byteLength(line) + 3;
}

function linesOf({ path, symbols }: MappedFile, kept: readonly number[]): string[] {
  return [path, ...symbols.flatMap(([, signature], at) => (kept.includes(at) ? `  ${signature}` : []))];
}

function ranked(files: readonly MappedFile[]): { file: MappedFile; at: number }[] {
  const uses = new Map<number, Use>();
  const usesByFile = files.map(({ symbols }) =>
    symbols.map(([name]) => {
      const key = keyOf(name);
      const use = uses.get(key) ?? { defined: 0, mentioned: 0 };
      if (use.defined++ === 0) uses.set(key, use);
      return use;
    }),
  );
  for (const { mentions } of files) {
    const keys = Buffer.from(mentions, 'base64');
    for (let at = 0; at < keys.length; at += 4) {
      const use = uses.get(keys.readUInt32LE(at));
      if (use) use.mentioned++;
    }
  }
  const worth = (name: string, signature: string, { defined, mentioned }: Use): number => {
    const weight = (COMPOUND.test(name) ? WEIGHTS.compound : 1) * (signature.startsWith(' ') ? WEIGHTS.member : 1);
    return weight * Math.log2(1.1 + Math.max(0, mentioned - defined) / defined ** 2);
  };
  return files
    .flatMap((file, index) => {
      const weight = TEST.test(file.path) ? WEIGHTS.test : 1;
      return file.symbols
        .map(([name, signature], at) => ({
          at,
          score: weight * worth(name, signature, usesByFile[index]?.[at] as Use),
        }))
        .sort((a, b) => b.score - a.score)
        .map(({ at, score }, place) => ({ file, at, score: score * FALL_OFF ** place }));
    })
    .sort((a, b) => b.score - a.score);
}
