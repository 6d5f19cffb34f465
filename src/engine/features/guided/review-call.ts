// The review that a guided rewrite gets, for a `write` or an `edit` that a small model made by itself.
import { orUndefined, PlankError } from '../../../errors.ts';
import { replaceText } from '../../../vfs/edit/replace.ts';
import { languageOf } from '../../agent/syntax/languages.ts';
import { brokenSyntax, definitionsOf } from '../../agent/syntax/syntax.ts';
import type { Call } from '../../agent/turn.ts';
import type { EditBuffer } from './rewrite/edit-buffer.ts';
import { withImports } from './rewrite/imports.ts';
import { FAULTS } from './rewrite/prompts.ts';
import { keepsAssertions, missingFrom, type Rewrite, review } from './rewrite/review.ts';
import { usesIn } from './rewrite/uses.ts';

export interface Reviewing extends Pick<Rewrite, 'task' | 'sparesAssertions'> {
  buffer: EditBuffer;
  /** The files that the model has seen. */
  seen: Readonly<Record<string, string>>;
}

/**
 * Says why a call would do damage, or which names it takes out. The slips of a `write` are mended in its input. The tool
 * finds any other fault.
 */
export async function reviewCall(
  { name, input }: Call,
  { buffer, seen, ...asked }: Reviewing,
): Promise<{ fault: string } | { gone: string[] }> {
  const path = (await buffer.locate(String(input.path)))?.path;
  const before = (path && (await buffer.read(path))) ?? '';
  if (name === 'write' && path && before.trim() && seen[path] === undefined)
    throw new PlankError('failed', `${input.path} exists, and you have not seen it.`, { next: 'Read it first.' });
  const edited = (): string => replaceText(before, String(input.old), String(input.new), input.all === true).text;
  let after = name === 'write' ? String(input.content) : orUndefined(edited);
  if (!path || !languageOf(path) || !after?.trim() || /^<{7} /m.test(before)) return { gone: [] };

  if (name === 'write') {
    const result = await review(
      { ...asked, path, before, view: { kind: 'whole', text: before }, isVerbatim: true },
      after,
    );
    if ('fault' in result) return result;
    input.content = after = await withImports(buffer, { path, before, after: result.after }, buffer.shown);
  } else {
    const broken = await brokenSyntax(path, before, after);
    if (broken) return { fault: FAULTS.broken(broken) };
    if (asked.sparesAssertions && !keepsAssertions(before, after)) return { fault: FAULTS.assertion };
  }
  const gone = missingFrom(await definitionsOf(path, after), await definitionsOf(path, before));
  return { gone: gone.map((definition) => definition.name) };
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
