import { isSmall } from '../../models/profiles.ts';
import type { TurnRequest } from '../agent/request.ts';
import { syntaxPart } from '../agent/syntax/syntax.ts';
import { FILE_TOOLS } from '../agent/tools/file-tools.ts';
import { visitPageTool } from '../agent/tools/visit-page.ts';
import type { MakePart } from '../agent/turn.ts';
import { buildsPart } from '../features/builds/builds-part.ts';
import { callLogPart } from '../features/call-log.ts';
import { chatPart } from '../features/chat.ts';
import { compactionPart } from '../features/compaction/compaction-part.ts';
import { conflictsPart } from '../features/conflicts.ts';
import { contextPart, loadedOnlyPart } from '../features/context/context-part.ts';
import { hooksPart, personalPart, stopHooksPart } from '../features/extensions/hooks-part.ts';
import { mcpPart } from '../features/extensions/mcp-part.ts';
import { scopeOf, skillsPart, slashPart } from '../features/extensions/slash.ts';
import { faultsPart, mayRepairLocally } from '../features/faults/faults-part.ts';
import { instructionsPart } from '../features/instructions.ts';
import { nudgePart } from '../features/nudge.ts';
import { patchPart } from '../features/patches/patch-part.ts';
import { permissionsPart } from '../features/permissions.ts';
import { planModePart } from '../features/plan-mode.ts';
import { preloadPart } from '../features/preload.ts';
import { progressPart } from '../features/progress.ts';
import { repeatsPart } from '../features/repeats.ts';
import { checkPart } from '../features/shell/check.ts';
import { shellPart } from '../features/shell/shell-part.ts';
import { agentsPart, delegationPart } from '../features/subagents/agent-parts.ts';
import { surroundingsPart } from '../features/surroundings.ts';
import { tasksPart } from '../features/tasks/tasks-part.ts';
import { worktreePart, worktreeStartPart } from '../features/worktrees/worktree-parts.ts';
import { writtenCallsPart } from '../features/written-calls.ts';

/** A feature joins every turn with one line here. An earlier part's `aroundCall` wraps a later one's. */
const PARTS: readonly MakePart[] = [
  worktreeStartPart,
  () => ({ tools: FILE_TOOLS }),
  patchPart,
  permissionsPart,
  writtenCallsPart,
  instructionsPart,
  surroundingsPart,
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
  async (turn) =>
    turn.model.actions === 'native' && isSmall(turn.model.id)
      ? (await import('../features/guided/small-native-part.ts')).smallNativePart(turn)
      : undefined,
  nudgePart,
  tasksPart,
  personalPart,
  shellPart,
  stopHooksPart,
  checkPart,
  faultsPart,
  async (turn) =>
    mayRepairLocally(turn) ? (await import('../features/faults/keep-best-part.ts')).keepBestPart(turn) : undefined,
  async (turn) =>
    mayRepairLocally(turn) && turn.model.rates
      ? (await import('../features/guided/cheap-first-part.ts')).cheapFirstPart()
      : undefined,
  (turn) => agentsPart(turn, PARTS),
  () => ({ tools: [visitPageTool()] }),
  async (turn) =>
    turn.settings['engine.webSearch'] ? (await import('../features/web-search.ts')).webSearchPart(turn) : undefined,
  () => slashPart,
  ({ place }) => skillsPart(scopeOf(place.root, place.user.notice)),
  ({ place: { root, user }, request, settings, signal }) =>
    mcpPart({
      root,
      given: request.mcpServers,
      host: request.mcpHost,
      notice: user.notice,
      timeoutSecs: settings['mcp.timeoutSecs'],
      signal,
    }),
  hooksPart,
  worktreePart,
  () => callLogPart,
  compactionPart,
  async (turn) =>
    turn.model.actions === 'guided' ? (await import('../features/guided/guided-part.ts')).guidedPart(turn) : undefined,
];

/** An outside agent brings its own tools, instructions and context. */
const OUTSIDE_AGENT_PARTS: readonly MakePart[] = [
  async (turn) => (await import('../features/outside-agents/agent-part.ts')).outsideAgentPart(turn),
  permissionsPart,
  shellPart,
  stopHooksPart,
  checkPart,
  faultsPart,
  () => slashPart,
  hooksPart,
];

export function partsFor({ delegate, outsideAgent }: TurnRequest): readonly MakePart[] {
  if (outsideAgent) return OUTSIDE_AGENT_PARTS;
  return delegate ? [() => delegationPart(delegate, PARTS)] : PARTS;
}
