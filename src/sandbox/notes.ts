import { grouped } from '../config/text.ts';

const SHOWN = 5;

/** A few paths in a sentence. */
export function listed(paths: readonly string[]): string {
  const more = paths.length - SHOWN;
  return paths.slice(0, SHOWN).join(', ') + (more > 0 ? ` and ${grouped(more)} more` : '');
}
