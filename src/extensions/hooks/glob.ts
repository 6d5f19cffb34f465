const TOKEN = /\*\*\/|\*+|\{[^{}]*,[^{}]*\}|\?|[^*?{]+|\{/g;

/**
 * A glob for paths and commands alike, in any letter case: `*` crosses slashes, spaces and lines. It follows every way
 * of matching at once, since a regular expression with several stars can take hours on a long command.
 */
export function matchesGlob(glob: string, text: string): boolean {
  const fold = (any: string): string => any.normalize().toLowerCase();
  const folded = fold(text);
  return advance(fold(glob), folded, [0]).includes(folded.length);
}

/** The offsets in `text` at which `glob` can end, if it starts at one of `starts`. */
function advance(glob: string, text: string, starts: number[]): number[] {
  const onward = (offsets: number[]): number[] => {
    const first = offsets.reduce((least, at) => Math.min(least, at), text.length + 1);
    return Array.from({ length: text.length + 1 - first }, (_, index) => first + index);
  };
  return (glob.match(TOKEN) ?? []).reduce((offsets: number[], token) => {
    if (token === '**/')
      return [
        ...new Set([
          ...offsets,
          ...onward(offsets)
            .slice(1)
            .filter((at) => text[at - 1] === '/'),
        ]),
      ];
    if (token.startsWith('*')) return onward(offsets);
    if (token === '?') return offsets.filter((at) => at < text.length).map((at) => at + 1);
    const choices = token.match(/^\{(.+)\}$/s)?.[1]?.split(',');
    if (choices) return [...new Set(choices.flatMap((choice) => advance(choice, text, offsets)))];
    return offsets.filter((at) => text.startsWith(token, at)).map((at) => at + token.length);
  }, starts);
}
