// Makes the scratch layer follow the history. Each turn keeps a copy of its record, and a branch has a working record
// for its commands. That one is replaced by the turn's copy whenever the branch is found somewhere it did not grow to.
import { existsSync, linkSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifExists, ifPossible } from '../../errors.ts';
import { children, loadRecord, makeDirectory, removeTree, saveRecord } from '../../sandbox/files.ts';
import { forgetScratch, sweepLayers } from '../../sandbox/layers/free.ts';
import { SCRATCH_RECORD, Scratch } from '../../sandbox/layers/scratch.ts';
import { listed } from '../../sandbox/notes.ts';
import { sandboxPath } from '../../sandbox/places.ts';
import type { StoredTurn } from '../../store/format.ts';
import { Outline } from '../../store/outline.ts';
import { type BranchName, listBranches } from '../../store/plans.ts';
import { branchRef, readRef } from '../../store/refs.ts';
import type { Place, Project } from './place.ts';

/** A branch, or a project that has no plan yet. */
export type Site = Project & Partial<BranchName>;

/** No plan can have this name. */
const NO_PLAN = '.project';

/** The turn that a branch's working record belongs to. Each move gives it a new number, and so a new directory. */
interface Head {
  turn: string;
  number: number;
}

const allScratch = (root: string): string => join(sandboxPath(root), 'scratch');
const planDir = ({ root, plan }: Site): string => join(allScratch(root), plan || NO_PLAN);
const branchDir = (site: Site): string => join(planDir(site), 'branches', site.branch ?? '');
const turnDir = (site: Site, turn: string): string => join(planDir(site), 'turns', turn);
const headFile = (site: Site): string => join(branchDir(site), 'head.json');
const workingDir = (site: Site, { number }: Head): string => join(branchDir(site), String(number));

/** Where a plan keeps the output of `setup` and the caches of its checks, which no command of a turn has written. */
export const cleanDir = (site: Site): string => join(planDir(site), 'clean');

const commandsMark = ({ root }: Project): string => join(sandboxPath(root), 'runs-commands');

/** Whether a model has run a command in this project, and so is likely to again. */
export const hasRunCommands = (project: Project): boolean => existsSync(commandsMark(project));

export function noteCommand(project: Project): void {
  if (!hasRunCommands(project)) ifPossible(() => writeFileSync(commandsMark(project), ''));
}

/** The scratch layer of a project that has no plan. */
export const plainScratchDir = (root: string): string => join(allScratch(root), NO_PLAN, 'working');

function tipOf({ store, plan, branch }: Site): string | undefined {
  return plan && branch ? readRef(store, branchRef(plan, branch)) : undefined;
}

/** Where to read a branch's scratch layer. This writes nothing. */
export function savedScratchDir(site: Site): string {
  const tip = tipOf(site);
  if (tip === undefined) return plainScratchDir(site.root);
  const head = loadRecord<Head>(headFile(site));
  if (head?.turn === tip) return workingDir(site, head);
  return existsSync(planDir(site)) ? turnDir(site, tip) : plainScratchDir(site.root);
}

/** The scratch layer for a branch's commands. A sandbox that began before a move keeps writing to the old one, unseen. */
export function scratchDir(site: Site): string {
  const tip = tipOf(site);
  if (tip === undefined) return plainScratchDir(site.root);
  takeOverPlain(site, tip);
  const last = loadRecord<Head>(headFile(site));
  const head = last?.turn === tip ? last : { turn: tip, number: (last?.number ?? 0) + 1 };
  const dir = workingDir(site, head);
  if (head !== last) {
    for (const { name } of children(branchDir(site))) removeTree(join(branchDir(site), name));
    copyRecords(turnDir(site, tip), dir);
    saveRecord(headFile(site), head);
  }
  // What has not been used for long is freed.
  ifExists(() => utimesSync(join(dir, SCRATCH_RECORD), new Date(), new Date()));
  return dir;
}

/** A plan takes over what was built before there was one, so that nothing is installed twice. */
function takeOverPlain(site: Site, turn: string): void {
  const plain = { ...site, plan: undefined };
  if (children(planDir(plain)).length === 0 || existsSync(planDir(site))) return;
  makeDirectory(dirname(turnDir(site, turn)));
  ifExists(() => renameSync(plainScratchDir(site.root), turnDir(site, turn)));
  ifExists(() => renameSync(cleanDir(plain), cleanDir(site)));
}

/** A record is only ever replaced, so a hard link is a copy. */
function copyRecords(from: string, to: string): void {
  removeTree(to);
  for (const { name } of children(from).filter((entry) => entry.name.endsWith('.json')))
    ifExists(() => linkSync(join(from, name), join(makeDirectory(to), name)));
}

/** Gives a new turn its scratch layer. Once nothing is left pending by a reject or an apply, that is an empty one. */
export function saveScratchWith(place: Place, { id, parent, record, changes }: StoredTurn): void {
  if (parent === undefined || (changes.size === 0 && ['reject', 'apply'].includes(record.kind))) return;
  ifPossible(() => {
    takeOverPlain(place, parent);
    const head = loadRecord<Head>(headFile(place));
    const hasGrown = head?.turn === parent;
    copyRecords(hasGrown ? workingDir(place, head) : turnDir(place, parent), turnDir(place, id));
    if (hasGrown) saveRecord(headFile(place), { ...head, turn: id });
  });
}

/** For after commands that made no turn: what they left belongs to the turn that the branch is at. */
export function saveScratchAtTip(site: Site): void {
  const head = site.plan ? loadRecord<Head>(headFile(site)) : undefined;
  if (head && head.turn === tipOf(site))
    ifPossible(() => copyRecords(workingDir(site, head), turnDir(site, head.turn)));
}

/** The ignored paths that a branch's commands wrote, apart from caches. They are never applied. */
export function scratchPaths(site: Site): string[] {
  return new Scratch(savedScratchDir(site), site.root).listRoots();
}

export function describeScratch(paths: readonly string[]): string {
  return `Ignored output stays in the scratch layer, and is never applied: ${listed(paths)}.`;
}

/** Empties a branch's scratch layer, and what its plan's checks reuse. Gives the paths that it held. This needs no free space. */
export function cleanScratch(site: Site): string[] {
  const [paths, tip] = [scratchPaths(site), tipOf(site)];
  for (const dir of [savedScratchDir(site), cleanDir(site), ...(tip ? [turnDir(site, tip)] : [])]) forgetScratch(dir);
  sweepLayers(sandboxPath(site.root));
  return paths;
}

/** Frees the layers of a branch whose work is applied or deleted, up to `tip`, except where another branch has that turn. */
export async function freeBranchScratch(place: Place, tip: string): Promise<void> {
  if (!existsSync(planDir(place))) return;
  const outline = new Outline(place.store, place.plan);
  const others = [...listBranches(place.store, place.plan)].flatMap(([name, id]) => (name === place.branch ? [] : id));
  const shared = await outline.reach(others);
  const own = new Set((await outline.path(tip, (id) => shared.has(id))).map(({ id }) => id));
  ifPossible(() => {
    for (const { name } of children(join(planDir(place), 'turns'))) if (own.has(name)) removeTree(turnDir(place, name));
    // The number stays, so that a sandbox that is still running does not write to the next working record.
    const head = loadRecord<Head>(headFile(place));
    if (head) removeTree(workingDir(place, head));
    if (head) saveRecord(headFile(place), { ...head, turn: '' });
    if (tipOf(place) !== undefined) removeTree(cleanDir(place));
    sweepLayers(sandboxPath(place.root));
  });
}

/** Frees the layers of a plan that was deleted. */
export function freePlanScratch(place: Place): void {
  if (!existsSync(planDir(place))) return;
  removeTree(planDir(place));
  sweepLayers(sandboxPath(place.root));
}

/** Hands a plan's scratch layers over to its new name. */
export function moveScratch(place: Place, plan: string): void {
  const renamed = planDir({ ...place, plan });
  removeTree(renamed);
  ifExists(() => renameSync(planDir(place), renamed));
}

/** Forgets the scratch layers of plans and branches that no longer exist. */
export function pruneScratch(project: Project): void {
  for (const { name: plan } of children(allScratch(project.root)).filter(({ name }) => name !== NO_PLAN)) {
    const [dir, branches] = [planDir({ ...project, plan }), listBranches(project.store, plan)];
    for (const { name } of children(dir))
      if (branches.size === 0 || !['branches', 'turns', 'clean'].includes(name)) removeTree(join(dir, name));
    for (const { name } of children(join(dir, 'branches')))
      if (!branches.has(name)) removeTree(join(dir, 'branches', name));
  }
}
