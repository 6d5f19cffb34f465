import { callLogPart } from '../diagnostics/call-log.ts';
import { checkPart } from '../run/check.ts';
import { shellPart } from '../run/shell-part.ts';
import { syntaxPart } from '../syntax/syntax-part.ts';
import { FILE_TOOLS } from '../tools/file-tools.ts';
import type { RunningTurn } from './create.ts';
import { chatPart } from './parts/chat.ts';
import { conflictsPart } from './parts/conflicts.ts';
import { instructionsPart } from './parts/instructions.ts';
import { nudgePart } from './parts/nudge.ts';
import { preloadPart } from './parts/preload.ts';
import { progressPart } from './parts/progress.ts';
import { repeatsPart } from './parts/repeats.ts';
import type { Turn, TurnPart } from './turn.ts';

type MakePart = (turn: Turn) => TurnPart | undefined | Promise<TurnPart | undefined>;

/** A feature joins every turn with one line here. An earlier part's `aroundCall` wraps a later one's. */
const PARTS: readonly MakePart[] = [
  () => ({ tools: FILE_TOOLS }),
  instructionsPart,
  chatPart,
  progressPart,
  syntaxPart,
  preloadPart,
  conflictsPart,
  repeatsPart,
  nudgePart,
  ({ request }) => shellPart(request.sandbox),
  checkPart,
  () => callLogPart,
];

/** Gives a turn its parts, and so its tools and system prompt. Call `closeParts` afterwards, even if this rejects. */
export async function addParts(turn: RunningTurn): Promise<void> {
  for (const make of PARTS) turn.parts = [...turn.parts, (await make(turn)) ?? {}];
  turn.tools = turn.parts.flatMap(({ tools = [] }) => tools);
  turn.system = [turn.system, ...turn.parts.flatMap(({ system }) => system ?? [])].join('\n\n');
}

export async function closeParts(turn: RunningTurn): Promise<void> {
  await Promise.all(turn.parts.map((part) => part.close?.(turn)));
}
