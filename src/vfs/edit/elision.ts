import { PlankError } from '../../errors.ts';

const LOST_LINES = 4;
const COMMENT = /^(?:\/\/+|#+|--|;+|%+|\{?\/\*+|<!--|(?=[[(]?(?:\.\.\.|…)\s))(.{0,100}?)(?:\*\/\}?|-->)?$/;
const ELLIPSIS = /^[[( ]*(\.\.\.|…)|(\.\.\.|…)[\]) ]*$/;
const OTHERS = /\b(rest|remaining|remainder|others?|existing|previous|original|everything else|same|unchanged|more)\b/i;
const LEFT_OUT =
  /\b(as (before|above|is|they were|it was)|unchanged|(remains?|stays?|are|is) the same|omitted|(go|goes) here|not shown)\W*$/i;
const STOCK =
  /^\W*((the )?rest of (the )?(\w+ )?(file|code|class|function|method|implementation|module)s?|(keep )?(existing|previous|remaining|unchanged) (code|implementation|content|method|function)s?|same as before|unchanged)( here)?\W*$|for brevity/i;

/** Refuses new text that drops lines and leaves a remark in their place, as if they were still there. */
export function refuseElision(before: string, after: string): void {
  const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trim());
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const [had, has] = [new Set(old), new Set(fresh)];
  const remark = fresh.find((line) => !had.has(line) && standsForCode(line));
  const lost = old.filter((line) => line !== '' && !has.has(line)).length;
  if (remark === undefined || lost < LOST_LINES) return;
  throw new PlankError('failed', `Refused as an elision: "${remark}" would stand in place of ${lost} real lines.`, {
    next: 'Write every line in full, or use edit on only the lines that change.',
  });
}

function standsForCode(line: string): boolean {
  const words = COMMENT.exec(line)?.[1]?.trim();
  if (words === undefined) return false;
  if (ELLIPSIS.test(words) && (OTHERS.test(words) || !/\w/.test(words))) return true;
  return STOCK.test(words) || (OTHERS.test(words) && LEFT_OUT.test(words));
}
