import type { ModelEvent, ModelRequest, Reply } from '../../../models/types.ts';
import { counted } from '../../../render/text.ts';
import { withSecretsRestored } from '../../agent/filtered.ts';
import type { RunningTurn, Turn, TurnPart } from '../../agent/turn.ts';
import { holdsEdits } from '../builds/builds-part.ts';
import { startsFromFailure } from '../faults/faults-part.ts';
import { measureStart } from '../faults/start.ts';
import { checkOf } from '../shell/check.ts';
import { Dialogue, reply, say } from './rewrite/dialogue.ts';
import { goalIn } from './rewrite/goal.ts';
import { describesChange } from './rewrite/wording.ts';

const SECONDS = 20;

/** Before a local model makes its own calls for a repair, the search tries its cheap candidates. One that leaves no doubt is the turn's work. */
export function cheapFirstPart(): TurnPart {
  return {
    async begin(turn: RunningTurn) {
      const { acting } = turn;
      let answered = 0;
      let done: string | undefined;
      turn.acting = {
        ...acting,
        async respond(request, emit, signal) {
          const last = request.messages.at(-1);
          if (++answered === 2 && done && last?.role === 'tool' && !last.failed)
            return say(`${last.content}\n${done}`, emit);
          const found = answered === 1 ? await searchBriefly(turn, request, emit) : undefined;
          done = found?.summary;
          return found?.reply ?? acting.respond(request, emit, signal);
        },
      };
    },
  };
}

async function searchBriefly(
  turn: Turn,
  { messages }: ModelRequest,
  emit: (event: ModelEvent) => void,
): Promise<{ reply: Reply; summary: string } | undefined> {
  const { kind, prompt, opening = [] } = turn.request;
  if (turn.state.planMode || holdsEdits(turn) || !(await startsFromFailure(turn))) return undefined;
  const check = checkOf(turn) ?? '';
  const goal = goalIn(messages, prompt ? [] : opening, check);
  // A pass is not all that such a task asks for, and `continue` has had this try.
  const isWanted = kind === 'debug' || (kind === 'tell' && !describesChange(goal.task));
  const start = isWanted ? await measureStart(turn) : undefined;
  if (!start) return undefined;

  const signal = AbortSignal.any([turn.signal, AbortSignal.timeout(SECONDS * 1000)]);
  const dialogue = new Dialogue(withSecretsRestored(turn.model, turn.workspace.root), '', emit, signal);
  const search = new (await import('./search/search.ts')).Search({ ...turn, signal }, goal, check, start);
  try {
    const found = await search.next(dialogue);
    if (found.kind !== 'better') return undefined;
    const summary = `This passes the check. The search ran ${counted(search.runs, 'candidate')}.`;
    return { reply: reply('', await found.buffer.calls()), summary };
  } catch (error) {
    if (turn.signal.aborted || !signal.aborted) throw error;
    return undefined;
  } finally {
    turn.spend(dialogue.usage);
  }
}
