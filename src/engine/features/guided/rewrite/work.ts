import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import { asksForTests, isTest } from '../../relevance/words.ts';
import { describe, patternFor, subjectOf } from './background.ts';
import type { Dialogue } from './dialogue.ts';
import type { EditBuffer } from './edit-buffer.ts';
import type { Goal } from './goal.ts';
import { withImports } from './imports.ts';
import { FAULTS } from './prompts.ts';
import { followMove, followRenames, renameOutright } from './rename.ts';
import { rewriteFile } from './rewrite.ts';
import { type Checked, namedTargets, settleTargets } from './targets.ts';
import { letsGo, onlyRenames } from './wording.ts';

/** What a check adds to a try at a goal. */
export interface Retry extends Checked {
  /** The task with the check's failure. */
  brief?: string;
  /** How many earlier tries have failed it. */
  failures: number;
}

/** Works towards a goal in the buffer, and gives a sentence for each thing that could not be done. */
export async function work(goal: Goal, buffer: EditBuffer, dialogue: Dialogue, retry?: Retry): Promise<string[]> {
  const { text, task } = goal;
  const { brief = text, failures = 0 } = retry ?? {};
  const named = await namedTargets(goal, buffer, dialogue);
  const renaming = failures === 0 && text === task ? onlyRenames(task) : undefined;
  if (renaming && (await renameOutright(buffer, dialogue, { ...renaming, task }, named.change))) return [];
  const targets = await settleTargets(goal, named, buffer, dialogue, retry);
  if (targets.change.length + targets.remove.length + targets.move.length === 0) {
    return ['Plank could not tell which file to change. Name it in the prompt.'];
  }
  for (const path of targets.remove) buffer.remove(path);
  for (const { from, to } of targets.move) {
    buffer.move(from, to);
    await followMove(buffer, dialogue, from, to);
  }
  for (const path of targets.reference) dialogue.show(await describe(buffer, path, task));

  const problems: string[] = [];
  const paths = await definersFirst(targets.change, buffer, task);
  for (const [at, path] of paths.entries()) {
    if (buffer.changed.includes(path)) continue;
    const before = await buffer.read(path);
    if (before === undefined && (await buffer.locate(path))?.exists) {
      problems.push(`${path} cannot be read as text.`);
      continue;
    }
    if (before === undefined) {
      dialogue.show(await patternFor(buffer, path));
      // A new file may be made of what the others hold.
      for (const other of paths.slice(at + 1)) dialogue.show(await describe(buffer, other, task));
      if (paths.length + targets.reference.length === 1) dialogue.show(await subjectOf(buffer, task));
    }
    const sparesAssertions = retry !== undefined && !isTest(path, goal.checkers) && !asksForTests(task);
    const order = { path, before: before ?? '', task, brief, failures, sparesAssertions };
    const result = await rewriteFile(dialogue, { ...order, isSearched: retry !== undefined });
    if ('after' in result) {
      const shown = [...targets.reference, ...paths];
      buffer.write(path, await withImports(buffer, { path, before: before ?? '', after: result.after }, shown));
      await followRenames(buffer, dialogue, path, before ?? '', task);
    } else if (result.fault === FAULTS.unchanged) problems.push(`The model left ${path} as it was.`);
    else problems.push(`The model gave no sound rewrite of ${path}. ${result.fault}`);
  }
  return problems;
}

/** New files, then those that define what is to be renamed or removed, then the rest as they were named. */
async function definersFirst(paths: readonly string[], buffer: EditBuffer, task: string): Promise<string[]> {
  const ranks = new Map<string, number>();
  for (const path of paths) {
    const text = await buffer.read(path);
    const defines = (await definitionsOf(path, text ?? '')).some(({ name }) => letsGo(task, name));
    ranks.set(path, text === undefined ? 0 : defines ? 1 : 2);
  }
  return paths.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
}
