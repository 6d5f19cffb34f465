import { hint, operation, PlankError } from '../../errors.ts';
import { agentOf, isPrompt } from '../../store/format.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import type { Purpose } from '../agent/request.ts';
import { readLog } from '../plans/history/names.ts';
import { type Place, readTip } from '../plans/place.ts';
import { namePaths, openDraft } from '../plans/record.ts';

/** Carries on a branch's conversation, in the mode of its last prompt, or with the task whose plan awaits approval. */
export async function continuation(place: Place, noBuild?: boolean): Promise<Purpose> {
  const asked = (await readLog(place)).filter(isPrompt);
  const awaitsApproval = Boolean((await readTip(place)).state.planMode?.plan);
  const last = (awaitsApproval && asked.find(({ kind }) => kind !== 'chat')) || asked[0];
  if (!last)
    throw new PlankError('failed', 'There is nothing to continue.', { next: hint`Start with ${operation('tell')}.` });
  if (last.kind === 'run') throw cannotRepeat(last.summary);
  const mode = last.kind === 'chat' ? 'chat' : 'tell';
  return { kind: 'continue', mode, summary: last.summary, noBuild, outsideAgent: agentOf(last) };
}

/** For a turn of `plank run`. */
export function cannotRepeat(command: string): PlankError {
  return new PlankError('usage', `That turn ran ${command}, and Plank did not see what it was asked.`, {
    next: hint`Start it again with ${operation('run')}, after ${operation('fork')} for a new branch, or give a task with ${operation('tell')}.`,
  });
}

/** Has the model settle a branch's conflicts, if it has any. */
export async function resolution(place: Place): Promise<Purpose | undefined> {
  const conflicts = (await openDraft(place)).workspace.resolvable;
  if (conflicts.length === 0) return undefined;
  const hidden = hiddenRules(place.root);
  const paths = conflicts.filter((path) => !hidden(path));
  if (paths.length === 0) {
    throw new PlankError('conflict', `The conflict in ${namePaths(conflicts)} is hidden from the model.`, {
      next: hint`Run ${operation('apply', 'markers')}.`,
    });
  }
  const content = `Settle the conflicts in ${namePaths(paths, 50)}. Between the lines <<<<<<< and >>>>>>> are two versions: \
keep what each of them meant, and remove the markers. Where there are no markers, write or remove the file as it should be.`;
  const opening = [{ role: 'user', kind: 'notice', content } as const];
  return { kind: 'resolve', mode: 'tell', summary: `Resolve ${namePaths(paths)}`, preload: paths, opening };
}
