// Reads a project's hidden files for the filter. This runs before every request, so its cost is bounded.

import { readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { WORKTREES } from '../../config/paths.ts';
import { orUndefined } from '../../errors.ts';
import { CLOCK_LAG_MS } from '../disk.ts';
import { decodeFile } from '../file-text.ts';
import { CREDENTIALS, mayBeHidden } from '../hidden.ts';

/** How far the search goes by itself. A sandbox searches the whole project, and passes on what it finds. */
const MOST_DIRECTORIES = 64;
const MOST_FILES = 200;
const MOST_BYTES = 1024 * 1024;
const NOT_SEARCHED = /^(\.git|node_modules|__pycache__|\.?venv)$/;
/** A name with no extension, which saves asking what each entry is. */
const MAY_BE_DIRECTORY = /^(?!.+\.[a-z0-9]{1,5}$).+/gm;

interface Listing {
  stamp: string | undefined;
  hidden: string[];
  below: string[];
}

export class HiddenFiles {
  readonly #root: string;
  readonly patterns: string;
  readonly #mayMatch: RegExp;
  #matches: ((path: string) => boolean) | undefined;
  readonly #listings = new Map<string, Listing>();
  readonly #stamps = new Map<string, string | undefined>();

  constructor(root: string, patterns: readonly string[]) {
    this.#root = root;
    this.patterns = patterns.join('\n');
    this.#mayMatch = lastNamesOf([...patterns, ...CREDENTIALS]);
  }

  /** The text of each hidden file that is new or has changed. `known` are hidden paths that were found elsewhere. */
  *changed(known: readonly string[], belowRoot: boolean): Iterable<{ path: string; text: string }> {
    const found = belowRoot ? [...this.#search(MOST_DIRECTORIES), '.git/config'] : this.#search(1);
    const files = this.#filesAt([...found, ...known]).sort((a, b) => a.stat.size - b.stat.size);
    let room = MOST_BYTES;
    for (const { path, stat } of files) {
      room -= stat.size;
      if (room < 0) return;
      const stamp = stampOf(stat);
      if (stamp !== undefined && this.#stamps.get(path) === stamp) continue;
      this.#stamps.set(path, stamp);
      const text = orUndefined(() => decodeFile(readFileSync(`${this.#root}/${path}`))?.text);
      if (text) yield { path, text: text.replaceAll('\r\n', '\n') };
    }
  }

  /** The hidden files and directories nearest to the root. */
  #search(most: number): string[] {
    const [directories, hidden]: [string[], string[]] = [[''], []];
    for (const directory of directories) {
      const stat = this.#stat(directory.slice(0, -1));
      if (!stat?.isDirectory()) continue;
      const stamp = stampOf(stat);
      let listing = this.#listings.get(directory);
      if (!listing || stamp === undefined || listing.stamp !== stamp) listing = { stamp, ...this.#list(directory) };
      this.#listings.set(directory, listing);
      hidden.push(...listing.hidden);
      directories.push(...listing.below.slice(0, most - directories.length));
    }
    return hidden;
  }

  /** The names are matched as one text, since a loop over thousands of them would slow a short command. */
  #list(directory: string): Omit<Listing, 'stamp'> {
    const names = this.#names(directory).join('\n');
    const matching = (pattern: RegExp): string[] =>
      (names.match(pattern) ?? [])
        .slice(0, MOST_FILES)
        .flatMap((name) => (NOT_SEARCHED.test(name) ? [] : directory + name));
    const hidden = matching(basename(directory).match(this.#mayMatch) ? /.+/g : this.#mayMatch).filter((path) =>
      this.#isMatched(this.#stat(path)?.isDirectory() ? `${path}/` : path),
    );
    const below = matching(MAY_BE_DIRECTORY).filter((path) => !hidden.includes(path));
    return { hidden, below: below.map((path) => `${path}/`) };
  }

  /** Whether a path's name could hide it, whatever git says of it. */
  #isMatched(path: string): boolean {
    this.#matches ??= mayBeHidden(this.patterns.split('\n'));
    return this.#matches(path);
  }

  /** The files at or under these paths. Those named come before those in a directory. */
  #filesAt(paths: readonly string[]): { path: string; stat: Stats }[] {
    const queue = [...new Set(paths)].filter((path) => path !== WORKTREES).slice(0, MOST_FILES);
    const files: { path: string; stat: Stats }[] = [];
    for (const path of queue) {
      const stat = this.#stat(path);
      if (stat?.isFile() && stat.size > 0) files.push({ path, stat });
      if (!stat?.isDirectory() || queue.length === MOST_FILES) continue;
      for (const name of this.#names(path).slice(0, MOST_FILES - queue.length)) queue.push(`${path}/${name}`);
    }
    return files;
  }

  #stat(path: string): Stats | undefined {
    return orUndefined(() => statSync(`${this.#root}/${path}`, { throwIfNoEntry: false }));
  }

  #names(directory: string): string[] {
    return orUndefined(() => readdirSync(`${this.#root}/${directory}`)) ?? [];
  }
}

/** A file or a directory that has only just changed has none, since it could change again and keep its time. */
function stampOf(stat: Stats | undefined): string | undefined {
  return stat && Date.now() - stat.ctimeMs > CLOCK_LAG_MS ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : undefined;
}

/**
 * Matches the names that contain the longest plain text of some pattern's last part. Few names do, and the patterns
 * themselves are far slower to try.
 */
function lastNamesOf(patterns: readonly string[]): RegExp {
  const texts = patterns
    .filter((pattern) => /^\s*[^\s#!]/.test(pattern))
    .map((pattern) => basename(pattern.trim().replace(/(\/\**)+$/, '')).split(/\[.*\]|[^\w.-]/))
    .map((parts) => parts.reduce((longest, part) => (part.length > longest.length ? part : longest)));
  return new RegExp(`^.*(?:${texts.join('|').replaceAll('.', '\\.')}).*`, 'gim');
}
