import { errorCode } from '../../../errors.ts';
import { isRunning, withLock } from '../../../store/locks.ts';
import { listRuns, type RunFile } from '../../../store/runs.ts';
import { openStore } from '../../../store/store.ts';
import { finishTransaction } from '../../../store/transaction.ts';
import { APPLY_JOURNAL, BRANCH_JOURNAL, COMMIT_JOURNAL } from '../apply/journal.ts';
import type { Invocation, Project } from '../place.ts';

/** Opens a project's store, having first settled whatever a killed command left half done. */
export async function openProject(invocation: Invocation): Promise<Project> {
  try {
    return await openAndSettle(invocation);
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '')) throw error;
    const { freeSandbox } = await import('../../../sandbox/layers/free.ts');
    const { sandboxPath } = await import('../../../sandbox/places.ts');
    freeSandbox(sandboxPath(invocation.root));
    const project = await openAndSettle(invocation);
    invocation.user.notice('The disk was full, so what commands had installed and built has been freed.');
    return project;
  }
}

async function openAndSettle(invocation: Invocation): Promise<Project> {
  const store = openStore(invocation.root, invocation.session);
  const project = { ...invocation, store };
  await finishTransaction(store);
  if (APPLY_JOURNAL.exists(store)) await (await import('../apply/write.ts')).settleWrites(project);
  if (BRANCH_JOURNAL.exists(store)) await (await import('../apply/move-branch.ts')).settleBranch(project);
  if (COMMIT_JOURNAL.exists(store)) await (await import('../apply/commit.ts')).settleCommit(project);

  const orphans = (): RunFile[] => listRuns(store).filter(({ process }) => process && !isRunning(process));
  if (orphans().length > 0) {
    const { recoverRun } = await import('./recover.ts');
    await withLock(store.stateDir, 'recovering a killed turn', async () => {
      for (const run of orphans()) await recoverRun(project, run);
    });
  }
  return project;
}
