import { fitOnLine } from '../../config/text.ts';
import { namePaths } from '../plans/record.ts';
import type { RunningTurn } from './turn.ts';

const MOST_SHOWN = 200;

/**
 * What a finished task still needs from the user. It takes two of three signs: the answer ends with a question, a host
 * was refused, and nothing was changed. Each alone is common in finished work, as in "Shall I add tests too?".
 */
export function whatItNeeds({ record, request, shell }: RunningTurn, hasEdited: boolean): string | undefined {
  const ending =
    (record.answer ?? '')
      .trim()
      .split(/\n\s*\n/)
      .at(-1) ?? '';
  const sentences = ending.slice(-10 * MOST_SHOWN).split(/(?<=[.!?？][*_"')]*)\s+|\n/);
  const question = sentences.findLast((sentence) => /[?？][*_"')]*$/.test(sentence));
  const refused = shell.refusedHosts.size > 0 && `It was refused ${namePaths([...shell.refusedHosts])}.`;
  if (request.mode === 'chat' || [question, refused, !hasEdited].filter(Boolean).length < 2) return undefined;
  return fitOnLine([refused, question].filter(Boolean).join(' '), MOST_SHOWN);
}
