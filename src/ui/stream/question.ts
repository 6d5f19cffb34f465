import { matchesKey } from '@earendil-works/pi-tui';
import { type Question, questionText } from '../../config/user.ts';
import { type Paint, safe } from '../text.ts';
import { type Line, wrap } from './lines.ts';

/** A key that comes this soon after a question, or after other typing, was not meant as its answer. */
const READING_MS = 400;

interface Asked {
  id: number;
  text: string;
  /** The plan that it asks to approve, made safe. */
  plan?: string;
}

/** Yes-or-no questions, which wait their turn to be shown. */
export interface Questions {
  ask(question: Question): Promise<boolean>;
  readonly current: Asked | undefined;
  answer(yes: boolean): void;
  /** Answers with `y`, `n` or Esc, and says whether the key was one of those. */
  press(key: string): boolean;
  /** Answers all of them with no. */
  decline(): void;
  rows(width: number, height: number): string[];
}

/** A page shows a plan as Markdown: beside its question at first, and in the transcript once it has an `answer`. */
function forPage(lines: Line[], { text, plan }: Asked, answer?: string): Line[] {
  if (plan === undefined) return lines;
  const whole = { kind: 'markdown', text: `${safe(text)} **${answer}**`, starts: true } as const;
  return lines.map((line, index) => ({ ...line, source: answer && index === 0 ? whole : { kind: 'none', text: '' } }));
}

/** `record` is given each question with its answer, and `changed` is called when another is to be shown. */
export function newQuestions(paint: Paint, record: (lines: Line[]) => void, changed: () => void): Questions {
  const waiting: (Asked & { isRecorded?: boolean; resolve(yes: boolean): void })[] = [];
  let asked = 0;
  let shownAt = 0;
  const linesOf = (text: string, end: string): Line[] =>
    `${paint('yellow', '?')} ${safe(text)} ${end}`.split('\n').map((line) => ({ text: line, indent: '  ' }));

  function answer(yes: boolean): void {
    const question = waiting.shift();
    if (!question) return;
    shownAt = Date.now();
    const word = yes ? 'yes' : 'no';
    record(forPage(linesOf(question.isRecorded ? 'Answered' : question.text, paint('bold', word)), question, word));
    question.resolve(yes);
    changed();
  }

  return {
    ask: (question) =>
      new Promise((resolve) => {
        const plan = typeof question === 'string' ? undefined : safe(question.plan);
        if (waiting.push({ id: ++asked, text: questionText(question), plan, resolve }) === 1) shownAt = Date.now();
        changed();
      }),
    get current() {
      return waiting[0];
    },
    answer,
    press(key) {
      const yes = matchesKey(key, 'y') || matchesKey(key, 'shift+y');
      const no = matchesKey(key, 'n') || matchesKey(key, 'shift+n') || matchesKey(key, 'escape');
      if (!yes && !no) shownAt = Date.now();
      if (waiting.length === 0 || Date.now() - shownAt < READING_MS) return false;
      answer(yes);
      return true;
    },
    decline() {
      while (waiting.length > 0) answer(false);
    },
    rows(width, height) {
      const [question] = waiting;
      if (!question) return [];
      const rowsOf = (text: string): string[] =>
        linesOf(text, paint('bold', '(y/n)')).flatMap((line) => wrap(line, width));
      if (!question.isRecorded) {
        const rows = rowsOf(question.text);
        if (rows.length <= height) return rows;
        // Nobody should agree to what they cannot read, so a long question goes where it can be scrolled.
        question.isRecorded = true;
        record(forPage(linesOf(question.text, ''), question));
      }
      return rowsOf('The question above is longer than the screen. Agree?');
    },
  };
}
