import { isSmall } from '../../../models/profiles.ts';
import { readHeader } from '../../../store/turns.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { tipId } from '../../plans/place.ts';
import { checkOf } from '../shell/check.ts';

/** A prompt that says that tests fail now. One that only wants them to pass at the end does not. */
const SAYS_FAILING = [
  /\b(?:test|check|suite|spec|build|CI)\S{0,80}(?: \S{1,80}){0,2} (?:fails?|failed|failing|broken|red)\b/i,
  /\b(?:failing|failed|broken) (?:\S{1,80} )?(?:test|check|suite|spec|build)|\b[1-9]\d* fail(?:ed|ing)\b/i,
  /^\W*(?:fix (?:the|these|my|our) tests\b|(?:make|get) (?:\S+ ){0,2}(?:test|check|suite|spec)\S* (?:pass|green|to pass))/i,
];
const ASKS_FOR_MORE = /^\W*(?:add|write|create)\b/i;
/** Of a prompt, the start is read. Of piped text, the end, where a runner prints its totals. */
const READ_CHARACTERS = 4000;

/** Whether the turn's check is known or said to fail before any work. No command is run to find out. */
export async function startsFromFailure(turn: Turn): Promise<boolean> {
  const { request, place, asked } = turn;
  const command = checkOf(turn);
  if (command === undefined || request.dryRun || !['tell', 'debug', 'continue'].includes(request.kind)) return false;
  const said = `${asked.slice(0, READ_CHARACTERS)}\n${request.prompt?.piped?.slice(-READ_CHARACTERS) ?? ''}`;
  if (request.kind === 'debug' || (!ASKS_FOR_MORE.test(said) && SAYS_FAILING.some((words) => words.test(said))))
    return true;
  const last = place.plan === '' ? undefined : (await readHeader(place.store, tipId(place))).record.check;
  return last?.passed === false && last.command === command;
}

/** Whether a model of Plank's own engine, or a small one, makes its own calls in a turn that may have a check. */
export function mayRepairLocally(turn: Turn): boolean {
  const { model, request } = turn;
  const isLocal = model.actions === 'native' && (model.steers || isSmall(model.id));
  return isLocal && (request.kind === 'continue' || (request.kind !== 'subagent' && checkOf(turn) !== undefined));
}

/** Opens a turn that starts from a failing check with the most suspect code. A guided model's search finds its own. */
export function faultsPart({ model }: Turn): TurnPart | undefined {
  if (model.actions === 'guided') return undefined;
  let isOpened = false;
  return {
    async beforeStep(turn) {
      if (isOpened) return;
      isOpened = true;
      if (await startsFromFailure(turn)) await (await import('./opening.ts')).addOpening(turn);
    },
  };
}
