import { hint, operation, PlankError, parseJson } from '../../errors.ts';
import type { Message } from '../../models/types.ts';
import { agentOf, type GivenCheck, isPrompt, type Prompt } from '../../store/format.ts';
import { readHeader, readTurn } from '../../store/turns.ts';
import type { TurnRequest } from '../agent/request.ts';
import type { TurnFinished } from '../base/events.ts';
import { givenCheck } from '../plans/checked.ts';
import { noticeDeferred } from '../plans/history/move.ts';
import { nthPrompt, readLog } from '../plans/history/names.ts';
import { redo } from '../plans/history/redo.ts';
import { type BranchOptions, branchOff } from '../plans/history/travel.ts';
import type { Place } from '../plans/place.ts';
import { cannotRepeat } from '../run/requests.ts';
import { runTurnAt, type TurnHost, withModel } from '../run/run.ts';

/** A prompt of a branch, with what it takes to send it again. */
export interface EarlierPrompt {
  /** As `fork` counts. */
  number: number;
  /** The turn just before it. */
  parent: string;
  kind: 'tell' | 'chat';
  prompt: Prompt;
  /** The files that the model read or was shown, up to the next prompt. */
  read: string[];
  outsideAgent?: string;
  check?: GivenCheck;
}

/** The branch's n-th prompt, by default its last. */
export async function earlierPrompt(place: Place, n = -1): Promise<EarlierPrompt> {
  const { store } = place;
  const { id, parent } = await nthPrompt(place, n);
  const log = (await readLog(place)).reverse();
  const at = log.findIndex((turn) => turn.id === id);
  const next = log.findIndex((turn, index) => index > at && isPrompt(turn));
  const read = new Set<string>();
  for (const turn of log.slice(at, next === -1 ? undefined : next).filter(({ talks }) => talks)) {
    for (const path of (await readHeader(store, turn.id)).record.messages.flatMap(pathsRead)) read.add(path);
  }
  const turn = await readTurn(store, id);
  const { record, state } = turn;
  if (record.kind === 'run') throw cannotRepeat(record.summary);
  if (record.kind !== 'tell' && record.kind !== 'chat') {
    throw new PlankError('usage', `That prompt was a ${record.kind}, which has no text to send again.`, {
      next: hint`Run ${operation('fork')} and then ${operation(record.kind)} again, or name an earlier prompt.`,
    });
  }
  const { document, ...prompt } = record.prompt ?? { text: record.summary };
  const stored = document && state.documents[document];
  return {
    number: log.slice(0, at + 1).filter(isPrompt).length,
    parent,
    kind: record.kind,
    prompt: stored ? { ...prompt, piped: (await store.blobs.read(stored)).toString() } : prompt,
    read: [...read],
    outsideAgent: agentOf(record),
    check: givenCheck(turn),
  };
}

function pathsRead(message: Message): string[] {
  if (message.role === 'user') return message.kind === 'file' && message.path ? [message.path] : [];
  if (message.role !== 'assistant') return [];
  return message.calls.flatMap((call) => {
    const path = parseJson<{ path?: unknown }>(call.arguments)?.path;
    return call.name === 'read' && typeof path === 'string' ? [path] : [];
  });
}

/**
 * An earlier prompt with what is `given` in place of its parts. Piped input that comes alone replaces the earlier piped
 * input, or else the whole prompt.
 */
export function revisePrompt(earlier: Prompt, given: Prompt): Prompt {
  if (given.text) return { piped: earlier.text ? earlier.piped : undefined, ...given };
  if (given.piped === undefined) return earlier;
  return earlier.piped === undefined ? given : { ...earlier, piped: given.piped };
}

/** Runs a turn on a new branch that starts at `parent`. Unless the turn is recorded, the head ends where it was. */
export function retryTurn(
  place: Place,
  { parent, ...options }: BranchOptions & { parent: string },
  request: TurnRequest,
  host: TurnHost,
): Promise<TurnFinished> {
  return withModel(place, request, async (model) => {
    const moved = await branchOff(place, 'retry', parent, options);
    const there = { ...place, branch: moved.move.to.branch };
    place.user.notice([
      `The earlier attempt stays on ${place.branch}.`,
      hint`To go back to it, run ${operation('checkout')} ${place.branch}.`,
    ]);
    noticeDeferred(place.user, moved);
    let finished: TurnFinished | undefined;
    try {
      finished = await runTurnAt(there, request, model, host);
      return finished;
    } finally {
      if (!finished?.id) await redo({ ...there, asked: { branch: there.branch } });
    }
  });
}
