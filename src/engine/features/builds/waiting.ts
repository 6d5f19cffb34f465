import { counted } from '../../../render/text.ts';
import { type Changeset, listChanges } from '../../../vfs/changeset.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { between } from '../../../vfs/lay-over.ts';
import type { Purpose } from '../../agent/request.ts';
import { TurnShell } from '../../agent/shell/run.ts';
import { callSubject } from '../../agent/tools/call.ts';
import type { Place } from '../../plans/place.ts';
import { namePaths, openDraft, recordTurn, tellModel } from '../../plans/record.ts';
import { type Misfit, preview } from './proposals.ts';

const REASON_BYTES = 2000;

export interface Waiting {
  count: number;
  /** What a build would add to the workspace. */
  changes: Changeset;
  misfits: Misfit[];
  /** The turn that builds them. */
  purpose: Purpose;
}

/** The proposals that wait on a branch, tried on a copy of its workspace. `check` is the command line's. */
export async function readWaiting(place: Place, check?: string): Promise<Waiting> {
  const { workspace, state, config } = await openDraft(place);
  const tried = await preview({
    place,
    workspace,
    state,
    config,
    hidden: hiddenRules(place.root),
    resultBytes: REASON_BYTES,
    seesImages: false,
    shell: new TurnShell(place),
    signal: new AbortController().signal,
    emit: () => {},
  });
  const changes = await between(workspace.blobs, workspace.changes, tried.workspace.changes);
  const preload = tried.misfits.map(({ proposal }) => callSubject(proposal));
  const paths = new Set([...listChanges(changes).map(({ path }) => path), ...preload]);
  const summary = `Build ${namePaths([...paths]) || 'no change'}`;
  const modelFree = preload.length === 0 && (check ?? config.check) === undefined;
  const purpose: Purpose = { kind: 'build', mode: 'tell', summary, preload, modelFree };
  return { count: state.proposals.length, changes, misfits: tried.misfits, purpose };
}

/** Drops the waiting proposals, as a turn, and gives how many there were. The model is told. */
export async function dropProposals(place: Place): Promise<number> {
  let count = 0;
  await recordTurn(place, 'reject', async ({ state }) => {
    const paths = [...new Set(state.proposals.map(callSubject))];
    count = state.proposals.length;
    if (count === 0) return undefined;
    for (const path of [...paths, ...state.proposals.flatMap(({ seen = {} }) => Object.keys(seen))])
      delete state.seen[path];
    state.proposals = [];
    const content = `The user rejected your latest edits to ${namePaths(paths, 20)}. Read a file again before you edit it.`;
    return { summary: `Drop ${counted(count, 'proposed edit')}`, messages: tellModel(content) };
  });
  return count;
}
