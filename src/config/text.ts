import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { ifExists } from '../errors.ts';

/** Bytes as text: UTF-8, or whatever their byte-order mark says. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

/** What a user wrote for Plank to read, the same however it was saved: no byte-order mark, and LF line endings. */
export function decodeUserText(bytes: Uint8Array): string {
  return decodeText(bytes).replaceAll('\r\n', '\n');
}

/** Whether decoding `bytes` as `text` lost characters, as it does for Windows-1252. */
export function lostCharacters(bytes: Uint8Array, text: string): boolean {
  return text.includes('\ufffd') && !isUtf8(bytes);
}

/** A file that a user wrote for Plank to read, or `undefined` if there is none. */
export function readUserText(path: string): string | undefined {
  return ifExists(() => decodeUserText(readFileSync(path)));
}

/** A text on one line of at most `most` characters, of which the last is an ellipsis if it was cut. */
export function fitOnLine(text: string, most: number): string {
  const characters = [...text.replace(/\s+/g, ' ').trim()];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that must not reach a terminal
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text from a user, a file or a model, with its control characters spelled out. Line breaks and tabs stay. */
export function safe(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });
}

/** A whole number with its thousands set off. Loading Intl for this would add a tenth to a short command's time. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}
