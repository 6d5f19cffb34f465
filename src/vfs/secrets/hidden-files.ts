// Reads a project's hidden files for the filter. This runs before every request, so its cost is bounded.
import { type Dirent, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { WORKTREES } from '../../config/paths.ts';
import { orUndefined } from '../../errors.ts';
import { decodeFile } from '../file-text.ts';
import { matchesPatterns } from '../hidden.ts';

/** How far the search goes by itself. A sandbox searches the whole project, and passes on what it finds. */
const MOST_DIRECTORIES = 64;
const MOST_FILES = 200;
const MOST_BYTES = 1024 * 1024;
const NOT_SEARCHED = /^(\.git|node_modules|__pycache__|\.?venv)$/;
/** A file or a directory that changed this recently could change again and keep its time. */
const SETTLE_MS = 20;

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
    this.#mayMatch = lastNamesOf(patterns);
  }

  /** Whether a pattern matches a path, whether or not git tracks it. A directory's path ends with `/`. */
  matches(path: string): boolean {
    this.#matches ??= matchesPatterns(this.patterns.split('\n'));
    return this.#matches(path);
  }

  /** The text of each hidden file that is new or has changed. `known` are hidden paths that were found elsewhere. */
  *changed(known: readonly string[]): Iterable<{ path: string; text: string }> {
    const files = this.#filesAt([...this.#search(), ...known]).sort((a, b) => a.stat.size - b.stat.size);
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
  #search(): string[] {
    const [directories, hidden]: [string[], string[]] = [[''], []];
    for (const directory of directories) {
      const stamp = stampOf(this.#stat(directory));
      let listing = this.#listings.get(directory);
      if (!listing || stamp === undefined || listing.stamp !== stamp) listing = { stamp, ...this.#list(directory) };
      this.#listings.set(directory, listing);
      hidden.push(...listing.hidden);
      directories.push(...listing.below.slice(0, MOST_DIRECTORIES - directories.length));
    }
    return hidden;
  }

  #list(directory: string): Omit<Listing, 'stamp'> {
    const [hidden, below]: [string[], string[]] = [[], []];
    const mayAllMatch = this.#mayMatch.test(basename(directory));
    for (const entry of this.#entries(directory)) {
      const path = directory + entry.name + (entry.isDirectory() ? '/' : '');
      if (NOT_SEARCHED.test(entry.name) || path === `${WORKTREES}/`) continue;
      const mayMatch = hidden.length < MOST_FILES && (mayAllMatch || this.#mayMatch.test(entry.name));
      if (mayMatch && this.matches(path)) hidden.push(path.replace(/\/$/, ''));
      else if (entry.isDirectory()) below.push(path);
    }
    return { hidden, below };
  }

  /** The files at or under these paths. Those named come before those in a directory. */
  #filesAt(paths: readonly string[]): { path: string; stat: Stats }[] {
    const queue = [...new Set(paths)].filter((path) => path !== WORKTREES).slice(0, MOST_FILES);
    const files: { path: string; stat: Stats }[] = [];
    for (const path of queue) {
      const stat = this.#stat(path);
      if (stat?.isFile()) files.push({ path, stat });
      if (!stat?.isDirectory() || queue.length === MOST_FILES) continue;
      for (const { name } of this.#entries(path).slice(0, MOST_FILES - queue.length)) queue.push(`${path}/${name}`);
    }
    return files;
  }

  #stat(path: string): Stats | undefined {
    return orUndefined(() => statSync(`${this.#root}/${path}`, { throwIfNoEntry: false }));
  }

  #entries(directory: string): Dirent[] {
    return orUndefined(() => readdirSync(`${this.#root}/${directory}`, { withFileTypes: true })) ?? [];
  }
}

function stampOf(stat: Stats | undefined): string | undefined {
  return stat && Date.now() - stat.ctimeMs > SETTLE_MS ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : undefined;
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
  return new RegExp(texts.join('|').replaceAll('.', '\\.'), 'i');
}
