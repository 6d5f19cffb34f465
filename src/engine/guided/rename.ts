import { parse } from 'node:path';
import type { Node } from 'web-tree-sitter';
import type { Definition } from '../syntax/definitions.ts';
import { languageOf } from '../syntax/languages.ts';
import { definitionsOf } from '../syntax/syntax.ts';
import { withTree } from '../syntax/tree.ts';
import type { Dialogue } from './dialogue.ts';
import type { Draft } from './draft.ts';
import { TASKS } from './prompts.ts';
import { missingFrom } from './review.ts';
import { rewriteFile } from './rewrite.ts';
import { letsGo, wordsOf } from './wording.ts';

/** A model is asked about this many other files at most. The rest are named to the user. */
const MAX_ASKED = 8;

/** Carries each definition that a rewrite of `path` renamed, as the task asked, to the files that use it. */
export async function followRenames(
  draft: Draft,
  dialogue: Dialogue,
  path: string,
  before: string,
  task: string,
): Promise<void> {
  const [old, now] = [await definitionsOf(path, before), await definitionsOf(path, (await draft.read(path)) ?? '')];
  const words = wordsOf(task);
  const added = missingFrom(old, now).filter(({ name }) => words.includes(name));
  const gone = missingFrom(now, old).filter(({ name }) => letsGo(task, name));
  for (const from of gone) {
    const at = added.findIndex(({ kind, parent }) => kind === from.kind && parent === from.parent);
    const [to] = at < 0 ? [] : added.splice(at, 1);
    if (to) await renameUses(draft, dialogue, path, from, to.name);
  }
}

/**
 * A top-level name is replaced outright in its own file and in those that import its module, since no judgement is needed.
 * Elsewhere, and for a member, the same word may mean something else, so the model decides.
 */
async function renameUses(draft: Draft, dialogue: Dialogue, home: string, from: Definition, to: string): Promise<void> {
  const doubtful: string[] = [];
  for (const path of await draft.filesWith(from.name)) {
    const text = (await draft.read(path)) ?? '';
    const uses = (await withTree(path, text, (root) => usesOf(root, text, from.name))) ?? [];
    const own = (await definitionsOf(path, text)).some(
      ({ name, parent }) => name === from.name && !parent === !from.parent,
    );
    if (uses.length === 0 || own) continue;
    if (from.parent || (path !== home && !naming(home).test(text))) doubtful.push(path);
    else
      draft.write(
        path,
        uses.reduceRight((rest, at) => rest.slice(0, at) + to + rest.slice(at + from.name.length), text),
      );
  }
  await askToUpdate(draft, dialogue, doubtful, TASKS.renamed(from.name, to));
}

/** Has the model update the files that name a file which has moved. */
export async function followMove(draft: Draft, dialogue: Dialogue, from: string, to: string): Promise<void> {
  const users: string[] = [];
  for (const path of await draft.filesWith(parse(from).name)) {
    if (path !== from && languageOf(path) && naming(from).test((await draft.read(path)) ?? '')) users.push(path);
  }
  await askToUpdate(draft, dialogue, users, TASKS.renamed(from, to));
}

async function askToUpdate(draft: Draft, dialogue: Dialogue, paths: string[], task: string): Promise<void> {
  const left = paths.slice(MAX_ASKED);
  for (const path of paths.slice(0, MAX_ASKED)) {
    dialogue.forget();
    const result = await rewriteFile(dialogue, { path, before: (await draft.read(path)) ?? '', task });
    if ('after' in result) draft.write(path, result.after);
    else left.push(path);
  }
  if (left.length > 0)
    dialogue.emit({ type: 'notice', text: `These files may still use the old name: ${left.join(', ')}.` });
}

/** Where a name stands as code, and not in a string, a comment or a longer name. */
function usesOf(root: Node, text: string, name: string): number[] {
  const uses: number[] = [];
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + name.length)) {
    const node = root.descendantForIndex(at, at + name.length);
    if (node?.text === name && /identifier|^(name|constant)/.test(node.type)) uses.push(at);
  }
  return uses;
}

/** Matches a line that imports a file's module. */
function naming(path: string): RegExp {
  return new RegExp(`\\b(import|from|require|include|use)\\b.*\\b${parse(path).name.replace(/\W/g, '\\$&')}\\b`);
}
