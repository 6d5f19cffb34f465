import type { Node } from 'web-tree-sitter';
import { decodeFile } from '../../../vfs/file-text.ts';
import type { Turn, TurnPart } from '../turn.ts';
import { type Definition, definitionsIn } from './definitions.ts';
import { languageOf } from './languages.ts';
import { withTree } from './tree.ts';

const MAX_ERRORS = 20;

export interface SyntaxFault {
  /** From 1. */
  line: number;
  /** Such as `a missing ")"`. */
  problem: string;
}

/** Empty if Plank cannot parse files of this kind or size. */
export async function definitionsOf(path: string, text: string): Promise<Definition[]> {
  return (await withTree(path, text, definitionsIn)) ?? [];
}

/** The first syntax error, as a phrase that quotes the line. A grammar may lag, so the file must have had none before. */
export async function brokenSyntax(path: string, before: string, after: string): Promise<string | undefined> {
  const [error] = (await withTree(path, after, errorsIn)) ?? [];
  if (!error || (await withTree(path, before, (root) => root.hasError))) return undefined;
  const quoted = after.split('\n')[error.line - 1]?.trim().slice(0, 120);
  return `${error.problem} at line ${error.line}${quoted ? `: ${quoted}` : ''}`;
}

/** The first few innermost errors, since one that wraps others may span the whole file. */
export function errorsIn(root: Node): SyntaxFault[] {
  const errors: SyntaxFault[] = [];
  const stack = root.hasError ? [root] : [];
  for (let node = stack.pop(); node && errors.length < MAX_ERRORS; node = stack.pop()) {
    const faulty = node.children.filter((child) => child.hasError || child.isError || child.isMissing);
    if (faulty.length > 0) {
      stack.push(...faulty.slice(0, MAX_ERRORS).reverse());
      continue;
    }
    const problem = node.isMissing ? `a missing ${node.isNamed ? node.type : `"${node.type}"`}` : 'a syntax error';
    errors.push({ line: node.startPosition.row + 1, problem });
  }
  return errors;
}

/** Tells the model when a `write` or an `edit` leaves a syntax error in a file that had none, until it is mended. The change stands. */
export function syntaxPart(): TurnPart {
  /** The files that the model has broken and not yet mended, as they were before. */
  const unbroken = new Map<string, string>();
  return {
    async aroundCall({ name, input }, turn, run) {
      const given = String(input.path);
      if (!['write', 'edit'].includes(name) || !languageOf(given)) return run();
      // The tool itself says why there is no text to read.
      const text = (): Promise<string> => textAt(turn, given).catch(() => '');
      const before = await text();
      const result = await run();
      const after = result.failed ? before : await text();
      if (after === before) return result;
      const sound = unbroken.get(given) ?? before;
      const fault = await brokenSyntax(given, sound, after);
      const state = unbroken.delete(given) ? 'still does not parse' : 'no longer parses';
      if (!fault) return result;
      unbroken.set(given, sound);
      return { ...result, content: `${result.content}\nWarning: the file ${state}, with ${fault}` };
    },
  };
}

async function textAt({ workspace }: Turn, given: string): Promise<string> {
  const path = await workspace.resolve(given);
  const version = path === undefined ? undefined : await workspace.read(path);
  return (version && decodeFile(version.bytes)?.text) ?? '';
}
