import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { projectStateDir } from '../../config/paths.ts';
import { ifExists, parseJson } from '../../errors.ts';

const KEPT = 100;
/** A longer prompt is still in its plan. */
const MAX_LENGTH = 20_000;
const PRIVATE = { mode: 0o600 };

export interface History {
  /** Oldest first. */
  earlier: string[];
  add(text: string): void;
}

/** What was typed in a project, one JSON string a line, so that two REPLs can add to it at once. */
export function openHistory(root: string): History {
  const file = join(projectStateDir(root), 'history.jsonl');
  const lines = ifExists(() => readFileSync(file, 'utf8'))?.match(/[^\n]+/g) ?? [];
  if (lines.length > 2 * KEPT) writeFileAtomic.sync(file, lines.slice(-KEPT).join('\n'), PRIVATE);
  return {
    earlier: lines.slice(-KEPT).flatMap((line) => parseJson(line)?.toString() ?? []),
    add(text) {
      if (text.length > MAX_LENGTH || /--(api-key|remote-token|token)\b/.test(text)) return;
      mkdirSync(projectStateDir(root), { recursive: true, mode: 0o700 });
      appendFileSync(file, `\n${JSON.stringify(text)}`, PRIVATE);
    },
  };
}
