import type { LlamaModel, Token } from 'node-llama-cpp';

/** A byte-level vocabulary spells the bytes that do not print with the characters from U+0100 on, in this order. */
const UNPRINTED = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

/**
 * Gives a function that turns tokens into text one at a time, holding back half a character. llama.cpp's own way
 * drops the space before punctuation for some vocabularies, which would turn `a != b` into `a!= b`.
 */
export function textStream(model: LlamaModel): (token: Token) => string {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return (token) => decoder.decode(bytesOf(model, token), { stream: true });
}

function bytesOf(model: LlamaModel, token: Token): Uint8Array {
  const { model: kind, tokens } = model.fileInfo.metadata.tokenizer.ggml;
  const spelling = tokens[token] ?? '';
  const { normal, byte } = model.getTokenAttributes(token);
  if (byte) return Buffer.from(spelling.slice('<0x'.length, -1), 'hex');
  // After another token, its leading space is kept.
  if (kind !== 'gpt2' || !normal) return Buffer.from(model.detokenize([token], true, [token]));
  return Uint8Array.from(
    spelling,
    (character) => UNPRINTED[character.charCodeAt(0) - 0x100] ?? character.charCodeAt(0),
  );
}
