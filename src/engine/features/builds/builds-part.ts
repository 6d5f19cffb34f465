import { hint, operation } from '../../../errors.ts';
import type { UserMessage } from '../../../models/types.ts';
import { counted } from '../../../render/text.ts';
import { type Changeset, sameChanges } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { runCall } from '../../agent/loop.ts';
import { callSubject } from '../../agent/tools/call.ts';
import type { RunningTurn, Turn, TurnPart } from '../../agent/turn.ts';
import { cutToBytes } from '../../base/fit.ts';
import { namePaths } from '../../plans/record.ts';
import { asProposals, basesOf, editingTool, type Misfit, preview, replay } from './proposals.ts';

const LISTED = 10;

/** `--no-build` and `auto-build`: a turn either holds its edits back as proposals, or first builds those that wait. */
export function buildsPart(turn: Turn): TurnPart | undefined {
  const { request, state } = turn;
  if (holdsEdits(turn)) return holdingPart();
  return (isWork(turn) || request.kind === 'build') && state.proposals.length > 0 ? buildingPart() : undefined;
}

function isWork({ request: { kind }, state }: Turn): boolean {
  return kind === 'tell' || (kind === 'continue' && !state.worktree);
}

export function holdsEdits(turn: Turn): boolean {
  const { request, config } = turn;
  return isWork(turn) && (request.noBuild || (!config['auto-build'] && !request.apply));
}

/** Runs every call on a copy of the workspace, so that the model works as usual, and keeps its edits as proposals. */
function holdingPart(): TurnPart {
  let copy: Workspace | undefined;
  return {
    async aroundCall({ id, name, input, tool }, turn, run) {
      // What a call changed is told from the copy, so subagents take turns here.
      await turn.earlierCalls;
      copy ??= (await preview(turn)).workspace;
      const trial: Turn = { ...turn, workspace: copy };
      if (tool.effect === 'reads') return run(trial);
      if (editingTool(name)) {
        const seen = await basesOf(trial, name, String(input.path));
        const result = await run(trial);
        // A hook may have changed the input.
        if (!result.failed) turn.state.proposals.push({ id, name, arguments: JSON.stringify(input), seen });
        return result;
      }
      const before = new Map(copy.changes);
      const result = await run(trial);
      const { proposals, lost } = await asProposals(copy, before, id);
      turn.state.proposals = turn.state.proposals.concat(proposals);
      if (lost.length > 0)
        turn.place.user.notice(`Only text can be proposed, so a build will leave out ${namePaths(lost)}.`);
      return result;
    },

    async close({ state: { proposals }, place }) {
      if (proposals.length === 0) return;
      const edits = namePaths([...new Set(proposals.map((call) => `${call.name} ${callSubject(call)}`))], LISTED);
      place.user.notice([
        `${counted(proposals.length, 'edit')} proposed and not built: ${edits}.`,
        hint`Next: ${operation('build', 'dry-run')}, ${operation('build')}`,
      ]);
    },
  };
}

/** Puts the waiting proposals into the changeset as soon as plan mode allows, and has the model mend any that misfit. */
function buildingPart(): TurnPart {
  /** What the model has yet to be asked. */
  let mending: UserMessage | undefined;
  let unmended: { paths: string[]; changes: Changeset } | undefined;

  async function build(turn: Turn): Promise<void> {
    const { state, workspace, request, place } = turn;
    if (state.planMode || state.proposals.length === 0) return;
    const misfits = await replay(turn, (call) => runCall(turn as RunningTurn, call));
    place.user.notice(
      `Built ${state.proposals.length - misfits.length} of ${counted(state.proposals.length, 'proposed edit')}.`,
    );
    state.proposals = [];
    if (misfits.length === 0) return;
    const paths = [...new Set(misfits.map(({ proposal }) => callSubject(proposal)))];
    unmended = { paths, changes: new Map(workspace.changes) };
    if (request.kind === 'build') mending = mendingMessage(misfits, turn.resultBytes);
    else turn.add(mendingMessage(misfits, turn.resultBytes));
  }

  return {
    begin: build,
    beforeStep: build,
    async finish(turn) {
      const message = mending;
      mending = undefined;
      if (!message && unmended && sameChanges(unmended.changes, turn.workspace.changes)) {
        turn.stop(
          `What was proposed for ${namePaths(unmended.paths)} no longer fits, and the model did not fix it.`,
          'unfinished',
        );
      }
      return message;
    },
  };
}

function mendingMessage(misfits: readonly Misfit[], bytes: number): UserMessage {
  const share = Math.floor(bytes / misfits.length / 2);
  const described = misfits.map(
    ({ proposal, reason }) => `${proposal.name} ${cutToBytes(proposal.arguments, share)}\n${cutToBytes(reason, share)}`,
  );
  const opening =
    'These edits of yours no longer fit the files, and were not made. Read the files, and make them again.';
  return { role: 'user', kind: 'failure', content: [opening, ...described].join('\n\n') };
}
