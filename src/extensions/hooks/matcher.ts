import { matchesGlob } from './glob.ts';

/** What a matcher is tried on: a tool's name or an event's cause, and a call's paths or its command. */
export interface Subject {
  name: string;
  /** Relative to the project. */
  paths?: readonly string[];
  command?: string;
}

interface Alternative {
  name: string;
  glob?: string;
}

/** Whether a matcher takes a subject: `|`-separated names or `name(glob)`, in any letter case. An empty one takes all. */
export function matches(matcher: string, { name, paths = [], command }: Subject): boolean {
  if (matcher.trim() === '') return true;
  // The leading slash lets `*/generated/*` match `generated/x`.
  const targets = [...paths.flatMap((path) => [path, `/${path}`, `./${path}`]), ...(command ? [command.trim()] : [])];
  const takes = ({ name: pattern, glob }: Alternative): boolean =>
    matchesGlob(pattern, name) && (glob === undefined || targets.some((target) => matchesGlob(glob, target)));
  return parseMatcher(matcher)?.some(takes) ?? false;
}

/** A matcher's alternatives, or `undefined` if it is malformed. A glob ends at the `)` that ends its alternative. */
export function parseMatcher(matcher: string): Alternative[] | undefined {
  const alternatives: Alternative[] = [];
  const next = /([^|()]*)(?:\((.*?)\)\s*)?(?:\||$)/sy;
  while (next.lastIndex < matcher.length) {
    const [whole, name = '', glob] = next.exec(matcher) ?? [];
    if (whole === undefined || /[\^$[\]\\+]/.test(name) || (glob !== undefined && !name.trim())) return undefined;
    // Other agents read a name as a regular expression, so their users write `mcp__github__.*`.
    alternatives.push({ name: name.trim().replaceAll('.*', '*'), glob });
  }
  return alternatives;
}
