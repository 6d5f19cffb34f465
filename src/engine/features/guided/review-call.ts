// The review that a guided rewrite gets, for a `write` or an `edit` that a small model made by itself.
import { orUndefined, PlankError } from '../../../errors.ts';
import { replaceText } from '../../../vfs/edit/replace.ts';
import { definitionsOf } from '../../agent/syntax/syntax.ts';
import type { Call } from '../../agent/turn.ts';
import type { EditBuffer } from './rewrite/edit-buffer.ts';
import { withImports } from './rewrite/imports.ts';
import { FAULTS } from './rewrite/prompts.ts';
import { missingFrom, review } from './rewrite/review.ts';
import { usesIn } from './rewrite/uses.ts';
import { asksToPass } from './rewrite/wording.ts';

/**
 * Refuses a call that would do damage or nothing, and mends the slips of a `write` in its input. Gives the names that it
 * takes out. The tool finds any other fault.
 */
export async function reviewCall({ name, input }: Call, buffer: EditBuffer, task: string): Promise<string[]> {
  const given = String(input.path);
  const path = (await buffer.locate(given))?.path ?? given;
  const before = (await buffer.read(path)) ?? '';
  const edited = (): string => replaceText(before, String(input.old), String(input.new), input.all === true).text;
  const meant = name === 'write' ? String(input.content) : orUndefined(edited);
  if (meant === undefined || (before + meant).trim() === '') return [];
  const view = { kind: 'whole', text: before } as const;
  const result = await review({ path, before, view, task, sparesAssertions: asksToPass(task) }, meant);
  if ('fault' in result) {
    const next = result.fault === FAULTS.assertion ? 'Change the code that it tests.' : `Try again: ${task}`;
    throw new PlankError('failed', `Nothing was written. ${result.fault}`, { next });
  }
  const after =
    name === 'write' ? await withImports(buffer, { path, before, after: result.after }, buffer.shown) : meant;
  if (name === 'write') input.content = after;
  return missingFrom(await definitionsOf(path, after), await definitionsOf(path, before)).map((gone) => gone.name);
}

/** The files that use a name as code, if none defines it. */
export async function stillUsing(name: string, buffer: EditBuffer): Promise<string[]> {
  const users: string[] = [];
  for (const path of await buffer.filesWith(name)) {
    const text = (await buffer.read(path)) ?? '';
    if ((await definitionsOf(path, text)).some((definition) => definition.name === name)) return [];
    if ((await usesIn(path, text, name)).some(({ kind }) => kind !== 'local' && kind !== 'label')) users.push(path);
  }
  return users;
}
