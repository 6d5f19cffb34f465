import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifExists, ifPossible } from '../../errors.ts';
import { children, makeDirectory, removeTree } from '../../sandbox/files.ts';
import { listScratch, pruneShared, shareScratch } from '../../sandbox/layers/scratch.ts';
import { listed } from '../../sandbox/notes.ts';
import { cacheDir, removeMirrors } from '../../sandbox/places.ts';
import type { BranchName } from '../../store/plans.ts';
import { branchRef, readRef } from '../../store/refs.ts';
import type { Project } from './place.ts';

/** A branch, or a project that has no plan yet. */
export type Site = Project & Partial<BranchName>;

/** No plan can have this name. */
const NO_PLAN = '.project';

const allScratch = ({ store }: Project): string => join(store.stateDir, 'sandbox', 'scratch');

export const hasRunCommands = ({ store }: Project): boolean => existsSync(join(store.stateDir, 'sandbox', 'runs'));

const sharedScratch = ({ store }: Project): string => join(store.stateDir, 'sandbox', 'shared');

/** A branch that has no scratch layer takes over any from before there was a plan, so that nothing is installed twice. */
export function scratchDir(site: Site): string {
  const dir = join(allScratch(site), site.plan ?? NO_PLAN, site.branch ?? '');
  const earlier = join(allScratch(site), NO_PLAN);
  if (!existsSync(dir) && existsSync(earlier)) {
    makeDirectory(dirname(dir));
    ifExists(() => renameSync(earlier, dir));
  }
  return dir;
}

/** The ignored paths that a branch's commands wrote. They are never applied. */
export function scratchPaths(site: Site): string[] {
  return listScratch(scratchDir(site), site.root);
}

export function describeScratch(paths: readonly string[]): string {
  return `Ignored output stays in the scratch layer, and is never applied: ${listed(paths)}.`;
}

/** After an apply, names the output that the project did not get. */
export function noticeScratch(site: Site): void {
  const paths = scratchPaths(site);
  if (paths.length > 0) site.user.notice(`${describeScratch(paths)} Build or install it again in the project.`);
}

/** Starts a new branch with the scratch layer of the one that it leaves. If that fails, it starts with none. */
export function inheritScratch(place: Project & BranchName, branch: string): void {
  ifPossible(() => shareScratch(scratchDir(place), join(allScratch(place), place.plan, branch), sharedScratch(place)));
}

/** Empties a branch's scratch layer and the home's cache, and gives the paths that the former held. */
export function cleanScratch(site: Site): string[] {
  const paths = scratchPaths(site);
  removeTree(scratchDir(site));
  removeTree(cacheDir(site.root));
  pruneShared(sharedScratch(site));
  return paths;
}

/** Hands a plan's scratch layers over to its new name. */
export function moveScratch(site: Project & BranchName, plan: string): void {
  const all = allScratch(site);
  removeTree(join(all, plan));
  ifExists(() => renameSync(join(all, site.plan), join(all, plan)));
}

/** Removes the scratch layers of branches that no longer exist. */
export function pruneScratch(project: Project): void {
  const all = allScratch(project);
  for (const { name: plan } of children(all).filter(({ name }) => name !== NO_PLAN)) {
    for (const { name: branch } of children(join(all, plan))) {
      if (!readRef(project.store, branchRef(plan, branch))) removeTree(join(all, plan, branch));
    }
  }
  pruneShared(sharedScratch(project));
}

/** Removes what commands can do without: the home's cache, the mirrors, and the scratch layers of lost branches. */
export function trimSandbox(project: Project): void {
  pruneScratch(project);
  removeTree(cacheDir(project.root));
  removeMirrors(project.root);
}
