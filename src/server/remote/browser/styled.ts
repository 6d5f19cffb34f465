/** For each colour code that Plank uses: what it sets, and to which class. */
const CODES: Record<string, [string, string]> = {
  1: ['weight', 'bold'],
  2: ['weight', 'dim'],
  22: ['weight', ''],
  3: ['slant', 'italic'],
  23: ['slant', ''],
  31: ['colour', 'red'],
  32: ['colour', 'green'],
  33: ['colour', 'yellow'],
  34: ['colour', 'blue'],
  35: ['colour', 'magenta'],
  36: ['colour', 'cyan'],
  39: ['colour', ''],
};

/** A line with a terminal's colour codes, as an element. Its text never becomes markup. */
export function styledLine(line: string): HTMLElement {
  const element = document.createElement('div');
  const style = new Map<string, string>();
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with an escape
  for (const [index, piece] of line.split(/\x1b\[([\d;]*)m/).entries()) {
    if (index % 2 === 0) {
      const className = [...style.values()].join(' ');
      if (piece) element.append(Object.assign(document.createElement('span'), { className, textContent: piece }));
    } else if (Number(piece) === 0) style.clear();
    else if (CODES[piece]) style.set(...CODES[piece]);
  }
  return element;
}
