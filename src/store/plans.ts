import { branchRef, listRefDirectories, listRefs } from './refs.ts';
import { beginSession, sessionFile } from './sessions.ts';
import { parseLines, readStoreFile, type Store, writeStoreFile } from './store.ts';

export interface BranchName {
  plan: string;
  branch: string;
}

/** What is known of a plan beside its turns. */
export interface PlanNotes {
  /** The branch that was last current. */
  branch?: string;
  archived?: boolean;
  /** The id of the editor's session that started the plan. */
  session?: string;
}

/** Whether a plan, a branch or a checkpoint may have this name: one part of a ref, and safe in a shell. */
export function isValidName(name: string): boolean {
  // The second pattern takes a millisecond to compile.
  const isWord = /^\w[\w.-]{0,63}$/.test(name) || /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,63}$/u.test(name);
  return isWord && !/\.\.|\.$|\.lock$/.test(name);
}

export function listPlans(store: Store): string[] {
  return listRefDirectories(store, 'refs/heads/');
}

/** Every plan's name, and perhaps some that are free. It is much quicker than `listPlans` where there are many. */
export function namesToAvoid(store: Store): string[] {
  return listRefDirectories(store, 'refs/heads/', { evenEmpty: true });
}

/** Each branch's tip, by name. */
export function listBranches(store: Store, plan: string): Map<string, string> {
  return listRefs(store, `refs/heads/${plan}/`);
}

export function listCheckpoints(store: Store, plan: string): Map<string, string> {
  return listRefs(store, `refs/tags/${plan}/`);
}

/**
 * The session's current branch, which may have been deleted since. A new session starts on the project's, and from then
 * on stays there until it moves itself.
 */
export function readCurrent(store: Store): BranchName | undefined {
  if (!store.session) return readHead(store);
  const own = readStoreFile(store, sessionFile(store.session));
  if (own !== undefined) return parseHead(own);
  const current = readHead(store);
  beginSession(store.dir, store.session, headText(current ?? null));
  return current;
}

/** Puts the session on a branch, and leaves the project's current plan as it is. */
export function keepCurrent(store: Store, branch: BranchName): void {
  if (store.session) writeStoreFile(store, sessionFile(store.session), headText(branch));
}

/** What a HEAD names: by default the repository's own, which is the project's current branch. */
export function readHead(store: Store, file = 'HEAD'): BranchName | undefined {
  return parseHead(readStoreFile(store, file));
}

function parseHead(text: string | undefined): BranchName | undefined {
  const [, plan, branch] = text?.match(/^ref: refs\/heads\/([^/]+)\/(.+)/) ?? [];
  return plan && branch ? { plan, branch } : undefined;
}

/** The text of HEAD. With `null`, no plan is current. */
export function headText(current: BranchName | null): string {
  return `ref: ${current ? branchRef(current.plan, current.branch) : 'refs/heads/none'}\n`;
}

export function readNotes(store: Store, plan: string): PlanNotes {
  return parseLines<PlanNotes>(readStoreFile(store, planFile(plan, 'notes.json')))[0] ?? {};
}

/** The plan's notes with these changed: their path and their text. */
export function withNotes(store: Store, { plan, ...notes }: { plan: string } & PlanNotes): [string, string] {
  return [planFile(plan, 'notes.json'), JSON.stringify({ ...readNotes(store, plan), ...notes })];
}

/** Where a plan's own files lie in the repository. With no name, their directory. */
export function planFile(plan: string, name = ''): string {
  return `plank/plans/${plan}/${name}`;
}
