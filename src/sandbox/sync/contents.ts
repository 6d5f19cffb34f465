import type { Ignore } from 'ignore';
import type { Workspace } from '../../vfs/workspace.ts';
import type { Shown } from '../layers/scratch.ts';
import { versionId } from '../layers/times.ts';
import type { ProjectIndex } from './project-index.ts';
import type { Tree } from './tree.ts';

export const DELETED = 'deleted';
/** The `id` of what Plank does not read: a hidden file, a repository, or a file over the limit. */
export const UNREAD = 'unread';

/** The `id` of a file that must be written again, whatever it holds. */
export const OUTDATED = 'outdated';

/** A path of the workspace at which the sandbox does not simply show the project's file. */
export interface Copy {
  /** The version that the sandbox has, or `DELETED`. */
  id: string;
  /** What was pending there when the two were last compared, if anything was. */
  pending?: string;
  /** The stamp of the project's file, if that is known to be this same version. */
  disk?: string;
  /** No changeset can hold it, so it stays for as long as the sandbox does. */
  unkept?: boolean;
}

/** What Plank knows of the workspace as a sandbox shows it. `collect.ts` reads changes out, and `update.ts` writes them in. */
export interface Contents {
  readonly root: string;
  readonly tree: Tree;
  /** Where the files that the sandbox has written lie: the overlay's top layer, or the whole mirror. */
  readonly top: string;
  /** The stamps of what lay there at the start, and of what lay there when it was last looked at. */
  readonly firstStamps: ReadonlyMap<string, string>;
  stamps: Map<string, string>;
  readonly copies: Map<string, Copy>;
  /** The paths of the project that the sandbox does not show, and that no command deleted. */
  readonly masked: Set<string>;
  /** The directories of the scratch layer's files that it started with, lowest first. */
  readonly scratch: readonly string[];
  /** The outermost ignored paths that it may have written to. They are not looked into until it ends. */
  readonly outputs: Set<string>;
  /** The directories that commands left with no file. */
  readonly directories: Set<string>;
  /** The times that files were given here, for the scratch layer's record. */
  readonly shown: Map<string, Shown>;
  /** The project as the sandbox was last brought up to date with it, and the file system's time just before. */
  index: ProjectIndex;
  indexedMs: number;
  /** A change from this time on has not been collected yet, and is none of the copying that made a mirror. */
  freshMs: number;
  /** A directory's path ends with a slash. */
  isHidden(path: string): boolean;
  /** What is hidden whatever `.plankignore` says. */
  isSecret(path: string): boolean;
  /** The hidden files that have a stand-in, each with the stamps that the file and its stand-in had. */
  readonly standIns: Map<string, string>;
  readonly showsHidden: boolean;
  /** Ignore rules beside the project's own. */
  readonly ignore: readonly string[];
  parseIgnores(text: string): Ignore;
  tracked?: Promise<Set<string>>;
}

/** What is pending at a path, in the form of `Copy.id`. */
export function pendingId(workspace: Workspace, path: string): string | undefined {
  const change = workspace.changes.get(path);
  return change && (versionId(change.file) ?? DELETED);
}
