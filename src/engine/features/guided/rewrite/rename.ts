import { parse } from 'node:path';
import { splitLines } from '../../../../vfs/lines.ts';
import type { Definition } from '../../../agent/syntax/definitions.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import { wordsOf } from '../../relevance/words.ts';
import type { Dialogue } from './dialogue.ts';
import type { EditBuffer } from './edit-buffer.ts';
import { ASK, TASKS } from './prompts.ts';
import { missingFrom } from './review.ts';
import { rewriteFile } from './rewrite.ts';
import { type Use, usesIn } from './uses.ts';
import { letsGo, type Renaming } from './wording.ts';

/** A model is asked about this many other files at most. The rest are named to the user. */
const MAX_ASKED = 8;

/** Renames a definition and its uses, if the project has one alone of that name and the model agrees. Gives whether it has. */
export async function renameOutright(
  buffer: EditBuffer,
  dialogue: Dialogue,
  { task, owner, from, to }: Renaming & { task: string },
  named: readonly string[],
): Promise<boolean> {
  const found: { path: string; text: string; definition: Definition }[] = [];
  for (const path of await buffer.filesWith(from)) {
    const text = (await buffer.read(path)) ?? '';
    for (const definition of await definitionsOf(path, text)) {
      if (definition.name === from && (owner ?? definition.parent) === definition.parent)
        found.push({ path, text, definition });
    }
  }
  const [only] = found;
  if (!only || found.length > 1 || (named.length > 0 && !named.includes(only.path))) return false;
  const { path, text, definition } = only;
  if (wordsOf(text).includes(to)) return false;

  if ((await dialogue.decide(ASK.fate(task, from), ['be renamed', 'not be changed'])) !== 'be renamed') return false;

  const start = splitLines(text)
    .slice(0, definition.line - 1)
    .join('').length;
  const uses = await usesIn(path, text, from);
  const own = uses.find(({ at }) => at >= start);
  const owners = definition.parent ? ['self', 'this', 'cls', definition.parent] : ['exports', 'module.exports'];
  const isMeant = (use: Use): boolean =>
    use === own || (use.kind === 'member' ? owners.includes(use.owner) : !definition.parent && isFree(use));
  buffer.write(path, replaced(text, uses.filter(isMeant), from, to));
  await renameUses(buffer, dialogue, path, definition, to);
  const prose: string[] = [];
  for (const other of named) if (!languageOf(other) && (await buffer.read(other))?.includes(from)) prose.push(other);
  await askToUpdate(buffer, dialogue, prose, TASKS.renamed(from, to));
  return true;
}

/** Carries each definition that a rewrite of `path` renamed, as the task asked, to the files that use it. */
export async function followRenames(
  buffer: EditBuffer,
  dialogue: Dialogue,
  path: string,
  before: string,
  task: string,
): Promise<void> {
  const [old, now] = [await definitionsOf(path, before), await definitionsOf(path, (await buffer.read(path)) ?? '')];
  const words = wordsOf(task);
  const added = missingFrom(old, now).filter(({ name }) => words.includes(name));
  const gone = missingFrom(now, old).filter(({ name }) => letsGo(task, name));
  for (const from of gone) {
    const at = added.findIndex(({ kind, parent }) => kind === from.kind && parent === from.parent);
    const [to] = at < 0 ? [] : added.splice(at, 1);
    if (to) await renameUses(buffer, dialogue, path, from, to.name);
  }
}

/**
 * A top-level name is replaced outright in its own file, and where its module is imported. Whose member a word after
 * a dot is cannot be told from the syntax, so for a member the model decides.
 */
async function renameUses(
  buffer: EditBuffer,
  dialogue: Dialogue,
  home: string,
  from: Definition,
  to: string,
): Promise<void> {
  const doubtful: string[] = [];
  for (const path of await buffer.filesWith(from.name)) {
    const text = (await buffer.read(path)) ?? '';
    const uses = await usesIn(path, text, from.name);
    const hasOwn = (await definitionsOf(path, text)).some(
      ({ name, parent }) => name === from.name && !parent === !from.parent,
    );
    if (hasOwn) continue;
    if (from.parent) {
      if (uses.some(({ kind }) => kind === 'member')) doubtful.push(path);
      continue;
    }
    const imports = uses.filter(({ kind }) => kind === 'imported');
    const fromHome = imports.filter(({ owner }) => naming(home).test(owner.replaceAll('\n', ' ')));
    const isInScope = path === home || fromHome.some(({ isAliased }) => !isAliased);
    const modules = namesOfModule(text, home);
    const meant = uses.filter(
      (use) =>
        fromHome.includes(use) || (use.kind === 'member' ? modules.includes(use.owner) : isInScope && isFree(use)),
    );
    if (meant.length > 0) buffer.write(path, replaced(text, meant, from.name, to));
    // It may come through a package, another module or a `*`.
    if (!isInScope && uses.some(isFree) && !imports.some(({ owner }) => /['"]/.test(owner))) doubtful.push(path);
  }
  await askToUpdate(buffer, dialogue, doubtful, TASKS.renamed(from.name, to));
}

const isFree = ({ kind }: Use): boolean => kind === 'free' || kind === 'shorthand';

/** What a file calls the module at `home`, where it imports it whole. */
function namesOfModule(text: string, home: string): string[] {
  const whole = /^import \* as ([\w$]+)|^(?:const|let|var) ([\w$]+) = require|\bas (\w+)$|\bimport ([\w.]+)$/;
  const imports = text.split('\n').filter((line) => naming(home).test(line));
  return imports.flatMap((line) => whole.exec(line.trim())?.slice(1).find(Boolean) ?? []);
}

/** Has the model update the files that name a file which has moved. */
export async function followMove(buffer: EditBuffer, dialogue: Dialogue, from: string, to: string): Promise<void> {
  const users: string[] = [];
  for (const path of await buffer.filesWith(parse(from).name)) {
    if (path !== from && languageOf(path) && naming(from).test((await buffer.read(path)) ?? '')) users.push(path);
  }
  await askToUpdate(buffer, dialogue, users, TASKS.renamed(from, to));
}

async function askToUpdate(buffer: EditBuffer, dialogue: Dialogue, paths: string[], task: string): Promise<void> {
  const left = paths.slice(MAX_ASKED);
  for (const path of paths.slice(0, MAX_ASKED)) {
    dialogue.forget();
    const result = await rewriteFile(dialogue, { path, before: (await buffer.read(path)) ?? '', task });
    if ('after' in result) buffer.write(path, result.after);
    else left.push(path);
  }
  if (left.length > 0)
    dialogue.emit({ type: 'notice', text: `These files may still use the old name: ${left.join(', ')}.` });
}

/** A shorthand keeps its key. */
function replaced(text: string, uses: readonly Use[], from: string, to: string): string {
  return uses.reduceRight(
    (rest, { at, kind }) =>
      rest.slice(0, at) + (kind === 'shorthand' ? `${from}: ${to}` : to) + rest.slice(at + from.length),
    text,
  );
}

/** Matches a line that imports a file's module. */
function naming(path: string): RegExp {
  return new RegExp(`\\b(import|from|require|include|use)\\b.*\\b${parse(path).name.replace(/\W/g, '\\$&')}\\b`);
}
