// A turn can be pushed, so it stores only a marker for each of the user's personal instructions. The text stays on this
// machine, and a running turn's conversation has it back.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256, stateHome } from '../../config/paths.ts';
import { saveFile } from '../../config/save.ts';
import { ifExists } from '../../errors.ts';
import type { Message } from '../../models/types.ts';

const MARKER = /\[Personal instructions, which are not stored here: ([0-9a-f]{32})\]/g;

function fileOf(id: string): string {
  return join(stateHome(), 'personal-instructions', id);
}

/** Keeps a text on this machine, and gives the marker that stands for it. */
export function markerFor(text: string): string {
  const id = sha256(text).slice(0, 32);
  if (!existsSync(fileOf(id))) saveFile(fileOf(id), text, 0o600);
  return `[Personal instructions, which are not stored here: ${id}]`;
}

/** A stored message as the model is sent it. The markers in someone else's plan stay markers. */
export function withPersonalText(message: Message): Message {
  if (message.role !== 'user' || message.kind !== 'instructions' || message.stored) return message;
  const stored = message.content;
  const content = stored.replace(
    MARKER,
    (marker, id: string) => ifExists(() => readFileSync(fileOf(id), 'utf8')) ?? marker,
  );
  return content === stored ? message : { ...message, content, stored };
}

export function withoutPersonalText(message: Message): Message {
  if (message.role !== 'user' || !message.stored) return message;
  const { stored, ...rest } = message;
  return { ...rest, content: stored };
}
