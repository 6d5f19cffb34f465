const TOKEN = /\*\*\/|\*+|\{[^{}]*,[^{}]*\}|\?|[^*?{]+|\{/g;

/**
 * A glob for paths and commands alike, in any letter case: `*` crosses slashes, spaces and lines. It follows every way
 * of matching at once, since a regular expression with several stars can take hours on a long command.
 */
export function matchesGlob(glob: string, text: string): boolean {
  const fold = (any: string): string => any.normalize().toLowerCase();
  const folded = fold(text);
  return endsOf(fold(glob), folded, [0]).includes(folded.length);
}

/** The offsets in `text` at which `glob` can end, if it begins at one of `starts`. */
function endsOf(glob: string, text: string, starts: number[]): number[] {
  return (glob.match(TOKEN) ?? []).reduce((offsets, token) => endsOfToken(token, text, offsets), starts);
}

function endsOfToken(token: string, text: string, starts: number[]): number[] {
  if (token.startsWith('*')) {
    const first = starts.reduce((least, at) => Math.min(least, at), text.length + 1);
    const onward = Array.from({ length: text.length + 1 - first }, (_, index) => first + index);
    const given = new Set(starts);
    return token === '**/' ? onward.filter((at) => given.has(at) || text[at - 1] === '/') : onward;
  }
  if (token === '?') return starts.filter((at) => at < text.length).map((at) => at + 1);
  const choices = token.match(/^\{(.+)\}$/s)?.[1]?.split(',');
  if (choices) return [...new Set(choices.flatMap((choice) => endsOf(choice, text, starts)))];
  return starts.filter((at) => text.startsWith(token, at)).map((at) => at + token.length);
}
