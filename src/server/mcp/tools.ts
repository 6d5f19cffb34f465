import { planConfig } from '../../config/plan-config.ts';
import { applyChanges } from '../../engine/changes.ts';
import { inspectTurn, type Moved } from '../../engine/history.ts';
import {
  branchOff,
  type Input,
  type McpSession,
  type McpSessionOptions,
  moveHead,
  patchForAgent,
  type ServedTool,
  toolSpec,
  WORKSPACE_TOOLS,
} from '../../engine/mcp.ts';
import {
  findTurn,
  logEntry,
  namePaths,
  type Place,
  readLog,
  readStatus,
  readTip,
  shortId,
} from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { describeApplied } from '../../render/text.ts';

const LOG_TURNS = 20;
const TURN = 'turn is an id from log, a branch or a checkpoint; without it, the turn before the last.';

/** A tool for one of Plank's operations. All that it `takes` is optional. */
interface Operation extends Omit<ServedTool, 'spec'> {
  description: string;
  takes?: Parameters<typeof toolSpec>[3];
}

/** Without the right to apply, `rewind` leaves the undoing of an apply pending too. */
export function servedTools({ allowApply }: McpSessionOptions): ServedTool[] {
  const writing = allowApply && { rewind: { ...rewind, effect: 'applies' as const }, apply };
  const own = Object.entries<Operation>({ diff, status, log, fork, rewind, ...writing }).map(
    ([name, { description, takes, ...tool }]) => ({ ...tool, spec: toolSpec(name, description, {}, takes) }),
  );
  return [...WORKSPACE_TOOLS, ...own];
}

const diff: Operation = {
  description: 'Show the pending changes as a git patch: all, or those at or under path.',
  takes: { path: 'string', start_line: 'integer' },
  effect: 'reads',
  async run(input, session) {
    const { place } = await session.open();
    const patch = place && (await patchForAgent({ ...place, cwd: place.root }, pathsOf(input), input));
    return patch || 'Nothing is pending.';
  },
};

const status: Operation = {
  description: 'Show the plan, its branch and turn, the pending paths, and any conflicts with the project.',
  effect: 'reads',
  async run(_, session) {
    const { project, place } = await session.open();
    const { store: _store, ...shown } = (await readStatus(place ?? project)).status;
    return JSON.stringify(shown);
  },
};

const log: Operation = {
  description: `List the branch's last turns (${LOG_TURNS}, unless count is given), newest first. Each change is a turn.`,
  takes: { count: 'integer' },
  effect: 'reads',
  async run({ count }, session) {
    const { place } = await session.open();
    const lines = (place ? await readLog(place) : []).slice(0, Number(count) > 0 ? Number(count) : LOG_TURNS);
    return JSON.stringify({ turns: lines.map(logEntry) });
  },
};

const fork: Operation = {
  description: `Start a branch at a turn and move there, to try another way. The old branch is kept. ${TURN}`,
  takes: { turn: 'string', name: 'string' },
  effect: 'edits',
  async run({ turn, name }, session) {
    const place = await session.place();
    const options = { name: name === undefined ? undefined : String(name) };
    return arrive(session, await branchOff(place, 'fork', await findTarget(place, turn), options));
  },
};

const rewind: Operation = {
  description: `Take this branch back to a turn, undoing the changes after it. ${TURN}`,
  takes: { turn: 'string' },
  effect: 'edits',
  async run(input, session) {
    const place = await session.place();
    const turn = await findTarget(place, input.turn);
    const applies = session.options.allowApply ? 'own' : 'pending';
    return arrive(session, await moveHead(place, { command: 'rewind', turn, branch: place.branch, applies }));
  },
};

const apply: Operation = {
  description: "Write the pending changes to the user's project: all, or those at or under path.",
  takes: { path: 'string' },
  effect: 'applies',
  async run(input, session) {
    const place = await session.place();
    const { changes, commit } = await applyChanges(
      { ...place, cwd: place.root },
      { paths: pathsOf(input), byAgent: true },
    );
    const paths = changes.map(({ path }) => path);
    return describeApplied({ paths, commit }, namePaths(paths, 20));
  },
};

function pathsOf({ path }: Input): string[] {
  return path ? [String(path)] : [];
}

/** The plan's configuration moves with the head, so a move must not hand back a right that the user took away. */
async function findTarget(place: Place, name: Input[string] | undefined): Promise<string> {
  const tip = await readTip(place);
  const id = name ? await findTurn(place, String(name)) : tip.parent;
  if (id === undefined) throw new PlankError('failed', 'This branch has no turn to go back over.');
  const [now, then] = [tip, (await inspectTurn(place, id)).turn].map(({ state }) =>
    JSON.stringify(planConfig(state.config)),
  );
  if (now === then) return id;
  throw new PlankError(
    'failed',
    `The user configured the plan differently at ${shortId(id)}, so only they can move there.`,
  );
}

function arrive(session: McpSession, { move: { to }, target, written, deferred }: Moved): string {
  session.moved(to.branch);
  return [
    `Now on ${to.branch}, at ${shortId(target.id)}: ${target.record.summary}`,
    written.size > 0 && `Applied changes were reverted in the project: ${namePaths([...written.keys()])}.`,
    deferred.length > 0 && `A revert of applied changes is pending: ${namePaths(deferred)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
