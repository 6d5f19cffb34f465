const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

// biome-ignore lint/suspicious/noControlCharactersInRegex: these would hide or reorder the text around them
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** HTML that is safe as it stands. Make it with `html`. */
export interface Markup {
  readonly markup: string;
}

/** What may fill a hole. `false` and `undefined` leave it empty. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

/** A template whose holes are escaped, so that text stays text. A hole in an attribute must be in quotes. */
export function html(strings: TemplateStringsArray, ...holes: Content[]): Markup {
  return { markup: strings.reduce((all, string, index) => all + render(holes[index - 1]) + string) };
}

/** Text with each control character named, as `U+001B`. Line endings and tabs stay. */
export function spelledOut(text: string): string {
  return text.replace(CONTROL, codePoint);
}

export function codePoint(character: string): string {
  return `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
}

function render(content: Content): string {
  if (content === false || content === undefined) return '';
  if (typeof content !== 'object')
    return spelledOut(String(content)).replace(/[&<>"']/g, (sign) => ENTITIES[sign] ?? sign);
  return 'markup' in content ? content.markup : content.map(render).join('');
}
