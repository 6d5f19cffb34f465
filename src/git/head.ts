import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists } from '../errors.ts';
import { findRepository, findWorkTree, type Repository } from './repository.ts';
import { tryGit } from './run.ts';

const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
const BRANCHES = 'refs/heads/';

/** `branch` is absent on a detached HEAD, and `commit` on a branch that has no commit yet. */
export interface ProjectHead {
  branch?: string;
  commit?: string;
}

/** Where the project's git HEAD is, or `undefined` outside a repository. An ordinary repository costs no process. */
export async function projectHead(root: string): Promise<ProjectHead | undefined> {
  const repository = findRepository(root);
  if (!repository && !findWorkTree(root)) return undefined;
  try {
    return (repository && readHead(repository)) ?? (await askGit(root));
  } catch {
    // One failed read must not stop a turn, or look like a HEAD that has moved or gone.
    return askGit(root);
  }
}

function readLine(path: string): string | undefined {
  return ifExists(() => readFileSync(path, 'utf8').trimEnd());
}

/** Gives `undefined` for any layout but plain files, such as a reftable or a branch that names another. */
function readHead({ gitDir, commonDir }: Repository): ProjectHead | undefined {
  const head = readLine(join(gitDir, 'HEAD')) ?? '';
  if (OBJECT_ID.test(head)) return { commit: head };
  if (!head.startsWith(`ref: ${BRANCHES}`) || existsSync(join(commonDir, 'reftable'))) return undefined;

  const ref = head.slice('ref: '.length);
  const branch = ref.slice(BRANCHES.length);
  const commit = readLine(join(commonDir, ref)) ?? packedRef(commonDir, ref);
  if (commit === undefined) return { branch };
  return OBJECT_ID.test(commit) ? { branch, commit } : undefined;
}

function packedRef(commonDir: string, ref: string): string | undefined {
  const packed = ifExists(() => readFileSync(join(commonDir, 'packed-refs'), 'utf8')) ?? '';
  const end = packed.indexOf(` ${ref}\n`);
  return end === -1 ? undefined : packed.slice(packed.lastIndexOf('\n', end) + 1, end);
}

async function askGit(root: string): Promise<ProjectHead | undefined> {
  const [ref, commit] = await Promise.all([
    tryGit(root, ['symbolic-ref', '-q', 'HEAD']),
    tryGit(root, ['rev-parse', '-q', '--verify', 'HEAD']),
  ]);
  if (!ref && !commit) return undefined;
  return { ...(ref && { branch: ref.replace(BRANCHES, '') }), ...(commit && { commit }) };
}
