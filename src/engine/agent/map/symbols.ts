import { crc32 } from 'node:zlib';
import { definitionsOf } from '../syntax/syntax.ts';

const MOST_SYMBOLS = 200;
const MOST_WORDS = 300;
const SIGNATURE_LENGTH = 100;
/** Text with lines this long on average is minified. */
const MINIFIED_LINE = 400;
const WORD = /[A-Za-z_$][\w$]{3,63}/g;

/** A definition. The signature of a member is indented. */
export type MapSymbol = [name: string, signature: string];

/** What a map needs to know of one file. */
export interface FileSymbols {
  symbols: MapSymbol[];
  /** The keys of the distinct names that it mentions, four bytes each, in base64. */
  mentions: string;
}

export const NO_SYMBOLS: FileSymbols = { symbols: [], mentions: '' };

/** Counting a large project's mentions is several times quicker by small integers than by names. */
export function keyOf(name: string): number {
  return crc32(name) >>> 2;
}

export interface Source {
  path: string;
  text: string;
}

export function symbolsInAll(sources: readonly Source[]): Promise<FileSymbols[]> {
  return Promise.all(sources.map(({ path, text }) => symbolsIn(path, text)));
}

async function symbolsIn(path: string, text: string): Promise<FileSymbols> {
  if (text.length > MINIFIED_LINE * text.split('\n').length) return NO_SYMBOLS;
  const symbols = (await definitionsOf(path, text))
    .slice(0, MOST_SYMBOLS)
    .map(({ name, parent, signature }): MapSymbol => {
      const short = signature.replace(/\s*(=>|[{=:;([])$/, '').slice(0, SIGNATURE_LENGTH);
      return [name, parent === undefined ? short : `  ${short}`];
    });
  const keys = Uint32Array.from([...new Set(text.match(WORD))].slice(0, MOST_WORDS), keyOf);
  return { symbols, mentions: Buffer.from(keys.buffer).toString('base64') };
}
