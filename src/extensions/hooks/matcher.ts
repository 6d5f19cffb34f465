/** What a matcher is tried on: a tool's name or an event's cause, and a call's paths or its command. */
export interface Subject {
  name: string;
  /** Relative to the project. */
  paths?: readonly string[];
  command?: string;
}

/** A `|` that is not inside parentheses. */
const SEPARATOR = /\|(?![^(]*\))/;

/** Whether a matcher takes a subject: `|`-separated names or `name(glob)`, in any letter case. An empty one takes all. */
export function matches(matcher: string, { name, paths = [], command }: Subject): boolean {
  if (matcher.trim() === '') return true;
  // The leading slash lets `*/generated/*` match `generated/x`.
  const targets = [...paths.flatMap((path) => [path, `/${path}`, `./${path}`]), ...(command ? [command.trim()] : [])];
  return matcher.split(SEPARATOR).some((alternative) => {
    const [, names = '', glob] = alternative.trim().match(/^([^(]*)(?:\((.*)\))?$/s) ?? [];
    // Other agents read a name as a regular expression, so their users write `mcp__github__.*`.
    if (!toRegExp(names.trim().replaceAll('.*', '*')).test(name)) return false;
    return glob === undefined || targets.some((target) => toRegExp(glob).test(target));
  });
}

/** A glob for paths and commands alike: `*` crosses slashes, spaces and lines. */
function toRegExp(glob: string): RegExp {
  const translate = (part: string): string =>
    part.replace(/\*\*\/|\*+|\{[^{}]*,[^{}]*\}|[?\\^$.|+()[\]{}]/g, (token) => {
      if (token === '**/') return '(?:.*/)?';
      if (token.startsWith('*')) return '.*';
      if (token === '?') return '.';
      return token.length > 1 ? `(?:${token.slice(1, -1).split(',').map(translate).join('|')})` : `\\${token}`;
    });
  return new RegExp(`^${translate(glob)}$`, 'is');
}
