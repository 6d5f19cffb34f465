// The words that tie a task or a failure to code.

export const LONGEST_TASK = 8000;
const MAX_KEYWORDS = 16;
const COMMON = new Set(
  `the and for that this with when from into not but are was its has have should must does make fix add use all any each
  can now also only than then them they there which what where instead function method file code bug wrong return returns
  please new get gets give gives like one two out too change update rename everywhere`.split(/\s+/),
);

/** `checkers` are the files that a check's command names. One of those may also be the very program to mend. */
export function isTest(path: string, checkers: readonly string[] = []): boolean {
  if (checkers.includes(path) && /check|verify|test|spec/i.test(path)) return true;
  return /(^|\/)(tests?|spec|__tests__|conftest)[/._]|([._-](test|spec)|[a-z]Tests?)\.\w+$/.test(path);
}

export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];
}

export function asksForTests(task: string): boolean {
  return /\b(add|write|create|update|extend)\b( \w+){0,3} tests?\b/i.test(task);
}

/** The stems of the words in a text, with `camelCase` and `snake_case` taken apart. */
export function stemsOf(text: string): string[] {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/\p{L}{3,}/gu) ?? [];
  return [
    ...new Set(
      words.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(?<=.{3})(ing|ed|ies|es|s|e|y)$/, '')),
    ),
  ];
}

export function keywordsOf(task: string): string[] {
  return stemsOf(task.slice(0, LONGEST_TASK)).slice(0, MAX_KEYWORDS);
}

export function writtenAsCode(task: string, name: string): boolean {
  return /.[A-Z]|_/.test(name) || task.includes(`\`${name}`) || task.includes(`${name}(`);
}
