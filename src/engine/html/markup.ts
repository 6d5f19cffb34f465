const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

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

function render(content: Content): string {
  if (content === false || content === undefined) return '';
  if (typeof content !== 'object') return String(content).replace(/[&<>"']/g, (sign) => ENTITIES[sign] ?? sign);
  return 'markup' in content ? content.markup : content.map(render).join('');
}
