// The paths that `Read` and `Edit` rules cover. Their patterns are gitignore's, with four kinds of anchor.
import { join, resolve } from 'node:path';
import ignore from 'ignore';
import { userHome } from '../environment.ts';
import { mainProject } from '../paths.ts';
import { loadPermissions, matchesWildcard, type Rule } from './rules.ts';

/**
 * Installed packages, build output and lock files. People deny these to save tokens, and builds cannot do without them,
 * so they are kept from the model's tools but not from the programs that it runs.
 */
const NEEDED_BY_BUILDS =
  /(^|\/)(node_modules|\.?venv|vendor|__pycache__|dist|build|out|target|coverage|\.next|\.nuxt|\.cache|\.git)(\/|$)|[.-]lock(b|\.json|\.yaml)?$|\bgo\.sum$/;

/** The first rule that covers a path, which is absolute or in the project. A directory's path ends with `/`. */
export type PathRules = (path: string) => Rule | undefined;

export function pathRules(root: string, tool: 'Read' | 'Edit', rules = loadPermissions(root).rules): PathRules {
  const matchers = rules.flatMap((rule) => {
    const coversAll = rule.specifier === undefined && matchesWildcard(rule.tool, tool);
    if (!coversAll && (rule.tool !== tool || rule.specifier?.startsWith('!'))) return [];
    const patterns = coversAll ? ['*'] : [...absolutePatterns(root, rule), ...exceptionsTo(root, rule, rules)];
    return { rule, patterns: ignore({ allowRelativePaths: true }).add(patterns) };
  });
  return (path) => {
    if (matchers.length === 0 || path === '/') return undefined;
    const fromTop = (path.startsWith('/') ? path : `${root}/${path}`).replace(/^\/+/, '');
    return matchers.find(({ patterns }) => patterns.ignores(fromTop))?.rule;
  };
}

/** The project's files that `Read` rules deny even to commands: gitignore patterns that include them, and an exact test. */
export function deniedReads(root: string): { patterns: string[]; isDenied(path: string): boolean } {
  const rules = deniedToCommands(root);
  const patterns = rules
    .flatMap((rule) => (rule.specifier?.startsWith('!') ? [] : absolutePatterns(root, rule)))
    .flatMap((pattern) => patternsBelow(pattern.split('/').slice(1), escaped(root).split('/').filter(Boolean)));
  const ruleFor = pathRules(root, 'Read', rules);
  return { patterns: [...new Set(patterns)], isDenied: (path) => path !== '' && ruleFor(path) !== undefined };
}

/** The files and directories outside the project that `Read` rules deny by their exact paths. */
export function deniedOutside(root: string): string[] {
  return deniedToCommands(root)
    .flatMap((rule) => (rule.specifier?.startsWith('!') ? [] : absolutePatterns(root, rule)))
    .map((pattern) => resolve(pattern))
    .filter((path) => !/[*?[\\]/.test(path) && !`${path}/`.startsWith(`${root}/`) && !root.startsWith(`${path}/`));
}

function deniedToCommands(root: string): Rule[] {
  return loadPermissions(root).rules.filter(
    ({ effect, tool, specifier }) =>
      effect === 'deny' && tool === 'Read' && specifier !== undefined && !NEEDED_BY_BUILDS.test(specifier),
  );
}

/** A rule's pattern from the top of the file system. One that names the main project also holds in its worktree. */
function absolutePatterns(root: string, { specifier = '', anchor }: Rule): string[] {
  // A directory is covered as a whole, so that it is hidden as one.
  const pattern = specifier.replace(/(?<=[^/*~.])\/\*\*$/, '/');
  const from = (dir: string, rest: string): string => join(escaped(dir), rest);
  const outside = pattern.startsWith('//')
    ? pattern.slice(1)
    : /^~(\/|$)/.test(pattern) && from(userHome(), pattern.slice(1));
  if (outside) return [outside, outside.replace(`${escaped(mainProject(root))}/`, () => `${escaped(root)}/`)];
  if (pattern.startsWith('/')) return [from(anchor, pattern)];
  const relative = pattern.replace(/^(\.\/)+/, '');
  // As in gitignore, a single name matches at any depth.
  return [from(root, /\/./.test(relative) ? relative : `**/${relative}`)];
}

/** The `!` rules that follow a relative rule in its own list. */
function exceptionsTo(root: string, rule: Rule, rules: readonly Rule[]): string[] {
  if (/^[/~]/.test(rule.specifier ?? '')) return [];
  return rules.slice(rules.indexOf(rule)).flatMap((other) => {
    const isSibling = other.file === rule.file && other.effect === rule.effect && other.tool === rule.tool;
    if (!isSibling || !other.specifier?.startsWith('!')) return [];
    return absolutePatterns(root, { ...other, specifier: other.specifier.replace(/^!\/*/, '') }).map(
      (one) => `!${one}`,
    );
  });
}

/** What is left of an absolute pattern below a directory. Both are given as their parts. */
function patternsBelow(pattern: readonly string[], directory: readonly string[]): string[] {
  const [[part, ...rest], [name, ...below]] = [pattern, directory];
  if (!part) return ['/*'];
  if (name === undefined) return [`/${pattern.join('/')}`];
  if (part === '**') return [...patternsBelow(rest, directory), ...patternsBelow(pattern, below)];
  return matchesWildcard(part.toLowerCase(), name.toLowerCase()) ? patternsBelow(rest, below) : [];
}

function escaped(dir: string): string {
  return resolve(dir).replace(/[\\*?[\]]/g, '\\$&');
}
