import { agentsPart, delegationPart } from '../agents/agent-parts.ts';
import { buildsPart } from '../builds/builds-part.ts';
import { compactionPart } from '../compaction/compaction-part.ts';
import { contextPart } from '../context/context-part.ts';
import { loadedOnlyPart } from '../context/loaded-only.ts';
import { callLogPart } from '../diagnostics/call-log.ts';
import { hooksPart } from '../extensions/hooks-part.ts';
import { mcpPart } from '../extensions/mcp-part.ts';
import { scopeOf } from '../extensions/scope.ts';
import { skillsPart } from '../extensions/skills.ts';
import { slashPart } from '../extensions/slash.ts';
import { planModePart } from '../plan-mode/plan-mode-part.ts';
import { checkPart } from '../run/check.ts';
import { shellPart } from '../run/shell-part.ts';
import { syntaxPart } from '../syntax/syntax-part.ts';
import { tasksPart } from '../tasks/tasks-part.ts';
import { FILE_TOOLS } from '../tools/file-tools.ts';
import { visitPageTool } from '../tools/visit-page.ts';
import { worktreePart, worktreeStartPart } from '../worktrees/worktree-parts.ts';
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
  worktreeStartPart,
  () => ({ tools: FILE_TOOLS }),
  instructionsPart,
  chatPart,
  planModePart,
  progressPart,
  buildsPart,
  syntaxPart,
  contextPart,
  preloadPart,
  loadedOnlyPart,
  conflictsPart,
  repeatsPart,
  nudgePart,
  tasksPart,
  ({ request }) => shellPart(request.sandbox),
  checkPart,
  (turn) => agentsPart(turn, { addParts, closeParts }),
  () => ({ tools: [visitPageTool()] }),
  () => slashPart,
  ({ place }) => skillsPart(scopeOf(place.root, place.user.notice)),
  ({ place: { root, user }, settings, signal }) =>
    mcpPart({ root, notice: user.notice, timeoutSecs: settings['mcp.timeoutSecs'], signal }),
  hooksPart,
  worktreePart,
  () => callLogPart,
  compactionPart,
];

/** Gives a turn its parts, and so its tools and system prompt. Call `closeParts` afterwards, even if this rejects. */
export async function addParts(turn: RunningTurn): Promise<void> {
  const { delegate } = turn.request;
  const makers = delegate ? [() => delegationPart(delegate, { addParts, closeParts })] : PARTS;
  for (const make of makers) turn.parts = [...turn.parts, (await make(turn)) ?? {}];
  turn.tools = turn.parts.flatMap(({ tools = [] }) => tools);
  turn.system = [turn.system, ...turn.parts.flatMap(({ system }) => system ?? [])].join('\n\n');
}

export async function closeParts(turn: RunningTurn): Promise<void> {
  await Promise.all(turn.parts.map((part) => part.close?.(turn)));
}
