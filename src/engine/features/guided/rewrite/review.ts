import { splitLines } from '../../../../vfs/lines.ts';
import type { Definition } from '../../../agent/syntax/definitions.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { brokenSyntax, definitionsOf } from '../../../agent/syntax/syntax.ts';
import { graft, sameDefinition } from './graft.ts';
import { FAULTS } from './prompts.ts';
import type { View } from './views.ts';
import { letsGo } from './wording.ts';

const DEMONSTRATION = /^(\/\/|#) *(example|usage|test(ing)? (the|cases?|it)|tests?:?$)/im;
const ELISION = /^\s*(\/\/|#|\/\*) *(\.\.\.|…|.*\b(rest of|existing code|remains? (the same|unchanged)))/im;

export interface Rewrite {
  path: string;
  before: string;
  view: View;
  task: string;
  /** The file's own assertions may be what a check runs. */
  sparesAssertions?: boolean;
  /** The reply came as a file's content, so all of it is meant, and so is the least difference. */
  isVerbatim?: boolean;
}

/** The file as a reply would leave it, or why the reply goes back to the model. */
export async function review(rewrite: Rewrite, given: string): Promise<{ after: string } | { fault: string }> {
  const { path, before, view, task } = rewrite;
  const reply = rewrite.isVerbatim ? given : await withoutDemonstration(given, rewrite);
  if (reply.trim() === '') return { fault: FAULTS.noCode };
  const partBroken = view.kind === 'lines' ? undefined : await brokenSyntax(path, before, reply);
  if (partBroken) return { fault: FAULTS.broken(partBroken) };

  const old = await definitionsOf(path, before);
  const after = await keepExports(path, old, await merge(rewrite, reply, old));
  if (ELISION.test(after) && !ELISION.test(before)) return { fault: FAULTS.elided };
  const broken = await brokenSyntax(path, before, after);
  if (broken) return { fault: FAULTS.broken(broken) };
  const now = await definitionsOf(path, after);
  const dropped = missingFrom(now, old).filter((definition) => !mayGo(definition, task) && isNeeded(definition, after));
  if (dropped.length > 0) return { fault: FAULTS.dropped(dropped.map(({ name }) => name)) };
  if (view.kind === 'addition' && !now.some(({ name }) => name === view.name))
    return { fault: FAULTS.absent(view.name) };
  if (rewrite.sparesAssertions && !/assert/i.test(task) && !keepsAssertions(before, after))
    return { fault: FAULTS.assertion };
  if (!rewrite.isVerbatim && isSame(rewrite, after)) return { fault: FAULTS.unchanged };
  return { after: before === '' || before.endsWith('\n') ? after : after.replace(/\n$/, '') };
}

export function keepsAssertions(before: string, after: string): boolean {
  const assertions = (text: string): string[] => text.match(/^[ \t]*(assert|self\.assert|expect\().*/gm) ?? [];
  const kept = assertions(after);
  return assertions(before).every((line) => kept.includes(line));
}

async function merge({ path, before, view, task }: Rewrite, reply: string, old: Definition[]): Promise<string> {
  if (view.kind === 'lines') {
    const lines = splitLines(before);
    const ending = /\n*$/.exec(view.text)?.[0];
    return [...lines.slice(0, view.start), reply.trimEnd(), ending, ...lines.slice(view.end)].join('');
  }
  const given = await definitionsOf(path, reply);
  const absent = missingFrom(given, askedFor(view, old));
  const gone = absent.filter((definition) => mayGo(definition, task));
  const lost = absent.filter((definition) => !gone.includes(definition) && isNeeded(definition, reply));
  // A small model often answers with only what it changed. That is as good as the whole file.
  const isPart = view.kind !== 'whole' || (lost.length > 0 && given.length > 0);
  return isPart ? graft(path, before, reply, { gone, shown: view.text }) : reply;
}

/** The definitions that a whole answer to a view would hold again. */
function askedFor(view: View, all: Definition[]): Definition[] {
  if (view.kind === 'whole') return all;
  return view.kind === 'definition' ? [view.definition] : [];
}

export function missingFrom(these: readonly Definition[], those: readonly Definition[]): Definition[] {
  return those.filter((definition) => !these.some((other) => sameDefinition(other, definition)));
}

function mayGo({ name, parent }: Definition, task: string): boolean {
  return letsGo(task, name) || (parent !== undefined && letsGo(task, parent));
}

/** A variable may go, unless it is still used or other files may use it. */
function isNeeded({ kind, name, signature }: Definition, text: string): boolean {
  return kind !== 'value' || /export/.test(signature) || /^[A-Z_\d]+$/.test(name) || text.includes(name);
}

/** Code that differs only in its comments and spacing is the same, unless the task is about those. */
function isSame({ path, before, task }: Rewrite, after: string): boolean {
  const aboutForm =
    !languageOf(path) ||
    /comment|document|docstring|jsdoc|format|indent|typo|spell|space|quote|semicolon|header|licen[cs]e/i.test(task);
  const essence = (text: string): string =>
    aboutForm
      ? text.trim()
      : text
          .replace(/(?<=^|\s)(\/\/|#) .*/gm, '')
          .replace(/(?<=\S)[ \t]+|;$/gm, '')
          .replaceAll('"', "'")
          .replace(/\n+/g, '\n')
          .trim();
  return essence(before) === essence(after);
}

/** Small models append calls that show their code at work, which would run on every import. */
async function withoutDemonstration(reply: string, { path, before, task }: Rewrite): Promise<string> {
  const at = /example|usage|test/i.test(task) || DEMONSTRATION.test(before) ? -1 : reply.search(DEMONSTRATION);
  const defines = async (text: string): Promise<boolean> =>
    (await definitionsOf(path, text)).some(({ kind }) => kind !== 'value');
  const isAppended = at > 0 && (await defines(reply.slice(0, at))) && !(await defines(reply.slice(at)));
  const kept = isAppended
    ? reply.slice(0, at) + (/^(module\.exports|export \{).*\n/m.exec(reply.slice(at))?.[0] ?? '')
    : reply;
  const named = new RegExp(`^(//|#) *${path.replace(/\W/g, '\\$&')}\\n+`);
  return `${(named.test(before) ? kept : kept.replace(named, '')).trimEnd()}\n`;
}

/** Puts back an `export` that a rewrite left off a definition. */
async function keepExports(path: string, old: readonly Definition[], text: string): Promise<string> {
  if (/^export (\{|default [\w$]+;?$)/m.test(text)) return text;
  const lines = splitLines(text);
  for (const definition of await definitionsOf(path, text)) {
    const keyword = /^export (default )?/.exec(old.find((other) => sameDefinition(other, definition))?.signature ?? '');
    if (keyword && !definition.signature.startsWith('export'))
      lines[definition.line - 1] = keyword[0] + lines[definition.line - 1];
  }
  return lines.join('');
}
