// A merge, a rebase or the like that git is in the middle of.
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../errors.ts';

/** What marks each in a git directory. A rebase comes first, since it may be stopped at a merge or a pick. */
export const OPERATION_MARKERS = {
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  'rebase-merge': 'rebase',
  MERGE_HEAD: 'merge',
  REVERT_HEAD: 'revert',
  CHERRY_PICK_HEAD: 'cherry-pick',
  sequencer: 'cherry-pick',
} as const;

export type OperationKind = (typeof OPERATION_MARKERS)[keyof typeof OPERATION_MARKERS];

export interface Operation {
  kind: OperationKind;
  /** Tells it from another of its kind. */
  id: string;
  /** The branch that is being rebased, and the commit that it is still at. */
  branch?: string;
  start?: string;
  /** Whether its end would also pop a stash or move other branches. */
  hasMoreToDo: boolean;
}

/** Reads no file, so it is safe on a sandbox's git directory. */
export function operationKindIn(gitDir: string): OperationKind | undefined {
  return Object.entries(OPERATION_MARKERS).find(([marker]) => orUndefined(() => lstatSync(join(gitDir, marker))))?.[1];
}

export function operationIn(gitDir: string): Operation | undefined {
  const kind = operationKindIn(gitDir);
  if (!kind) return undefined;
  const read = (...files: string[]): string | undefined =>
    files.map((file) => orUndefined(() => readFileSync(join(gitDir, file), 'utf8').trim())).find(Boolean);
  const ofRebase = (name: string): string | undefined => read(`rebase-merge/${name}`, `rebase-apply/${name}`);
  const start = ofRebase('orig-head');
  const subject = start ?? read('MERGE_HEAD', 'REVERT_HEAD', 'CHERRY_PICK_HEAD', 'sequencer/head') ?? '';
  return {
    kind,
    id: `${kind} ${subject.split('\n', 1)[0]}`,
    branch: /^refs\/heads\/(.+)/.exec(ofRebase('head-name') ?? '')?.[1],
    start,
    hasMoreToDo: Boolean(ofRebase('autostash') ?? ofRebase('update-refs') ?? read('MERGE_AUTOSTASH')),
  };
}

/** The git commands that forget an operation, once its branch, the index and the files are as it would leave them. */
export function commandsToEnd({ kind, branch }: Pick<Operation, 'kind' | 'branch'>): string[][] {
  return [
    ...(branch ? [['symbolic-ref', '-m', `plank: finish the ${kind}`, 'HEAD', `refs/heads/${branch}`]] : []),
    ...(kind === 'rebase' ? [['update-ref', '-d', 'REBASE_HEAD']] : []),
    [kind, '--quit'],
  ];
}
