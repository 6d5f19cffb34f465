// `shown` changes with every word of an answer. A client that asks for `edits` gets only what differs from the last one.
import type { Edit, PageLine, Shown } from './protocol.ts';

/** `shown` as JSON in three parts, each of which changes in one place at a time. What a page does not draw is left out. */
export function toTexts({ live: _, parts: { reply, rows, aside }, ...rest }: Shown): string[] {
  const bare = (lines: PageLine[]): PageLine[] =>
    lines.map(({ text, source }) => ({ text: source ? '' : text, source }));
  const parts = [{ ...rest, rows }, bare(reply), aside ? { ...aside, answer: bare(aside.answer) } : null];
  return parts.map((part) => JSON.stringify(part));
}

export function fromTexts(texts: readonly string[]): Shown {
  const [{ rows, ...rest }, reply, aside] = texts.map((text) => JSON.parse(text));
  return { ...rest, live: [], parts: { reply, rows, aside: aside ?? undefined } };
}

export function editBetween(before: string, after: string): Edit {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [head, after.slice(head, after.length - tail), tail];
}

export function withEdit(before: string, [head, middle, tail]: Edit): string {
  return before.slice(0, head) + middle + before.slice(before.length - tail);
}
