// What the search can do about one suspect region, from the cheap to the dear.
import { estimateTokens } from '../../../../models/tokens.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { regionsOf } from '../../faults/regions.ts';
import type { Suspect } from '../../faults/suspects.ts';
import type { Dialogue } from '../rewrite/dialogue.ts';
import { ASK, DIAGNOSIS, fenceFor, fenceTag, showCode } from '../rewrite/prompts.ts';
import { type Doubt, doubtsIn, editsFor, missingBinding, newConditions } from './doubts.ts';
import type { Guess } from './evidence.ts';
import { statedNumbers } from './numbers.ts';

/** For a region that holds the fault: the rough chance that each kind of idea mends it. These only set the order. */
const CHANCES = {
  number: 0.6,
  rating: 0.6,
  edit: 0.25,
  line: 0.25,
  block: 0.4,
  continuation: 0.1,
  answer: 0.5,
  ofRun: 0.5,
};
const MOST = { edits: 400, lines: 60, samples: 8, unchanged: 3, lineTokens: 40, blockTokens: 80 };
/** The characters of a docstring that are read: more for a likelier suspect. */
const DOC = { least: 300, most: 1500 };

/** Something to ask the model, and about how many tokens it would read and write for it. */
export interface Question {
  chance: number;
  reads: number;
  writes: number;
  isCheap?: boolean;
  ask(dialogue: Dialogue): Promise<Idea[]>;
}

/** A new body for the suspect, to be run. */
export interface Body {
  chance: number;
  body: string;
  isCheap?: boolean;
  /** Set if neither the model nor the user meant it as an answer to the failure. */
  guess?: Guess;
  /** It puts in a number that the prompt states. */
  isStated?: boolean;
}

export type Idea = Question | Body;

export interface Setting {
  suspect: Suspect;
  file: string;
  /** What the prompt says of the right behaviour, if it says anything. */
  wish: string;
  /** The task and the failure, for a question in words. */
  brief: string;
  /** All that the check printed. */
  output: string;
}

export function firstIdeas(setting: Setting, rates: boolean): Idea[] {
  const { suspect, wish } = setting;
  return [
    ...statedNumbers(suspect, wish).map(({ body, score }) => ({
      body,
      chance: suspect.chance * CHANCES.number * score,
      isCheap: true,
      isStated: true,
    })),
    ...(rates ? [rating(setting)] : []),
    answer(setting, 0),
  ];
}

/** What precedes the body. The wish comes first, so that all suspects share it in the model's cache. */
function leadOf({ suspect, wish }: Setting): string {
  const { path, head, doc, chance } = suspect;
  const mark = ['python', 'ruby', 'bash'].includes(languageOf(path) ?? '') ? '#' : '//';
  const text = shortened(doc.text, DOC.least + chance * (DOC.most - DOC.least));
  const parts = doc.isAbove ? [text, head] : [head, text];
  return [wish && `${mark} ${wish.replace(/\s+/g, ' ')}\n`, ...parts].filter(Boolean).join('\n') || `${mark} ${path}`;
}

/** Its first lines, and the last one, which closes it. */
function shortened(doc: string, length: number): string {
  const [cut, last] = [doc.indexOf('\n', length), doc.lastIndexOf('\n')];
  return cut < 0 ? doc : doc.slice(0, cut) + doc.slice(last);
}

function rating(setting: Setting): Question {
  const { suspect, file } = setting;
  const lead = leadOf(setting);
  return {
    chance: suspect.chance * CHANCES.rating,
    reads: estimateTokens(lead + suspect.body),
    writes: 0,
    isCheap: true,
    async ask(dialogue) {
      const rated = await dialogue.rate(lead, suspect.body);
      const doubts = doubtsIn(suspect, rated);
      const edits = editsFor(suspect, doubts, file).slice(0, MOST.edits);
      const begun = [
        ...missingBinding(suspect, setting.output),
        ...newConditions(suspect),
        ...doubts.slice(0, MOST.lines),
      ];
      const asGuess = (idea: Idea): Idea =>
        'ask' in idea
          ? { ...idea, ask: async (asking) => (await idea.ask(asking)).map(asGuess) }
          : { ...idea, guess: { suspect, body: idea.body, lead, rated } };
      return [
        ...edits.map(({ body, score }) =>
          asGuess({ body, chance: suspect.chance * CHANCES.edit * score, isCheap: true }),
        ),
        ...begun.map((doubt) => asGuess(line(setting, doubt))),
        ...(suspect.whole ? [continuation(setting, doubts, 0)] : []),
      ];
    },
  };
}

/** The model finishes the line from the token that it expected. That replaces the old line, or goes before it. */
function line(setting: Setting, { at, other, score }: Doubt): Question {
  const { body, chance: here } = setting.suspect;
  const chance = here * CHANCES.line * score;
  const begun = body.slice(0, at) + other;
  const startOf = (row: number): number => body.split('\n').slice(0, row).join('\n').length + 1;
  // A token that ends a line leads to the next one.
  const row = body.slice(0, at).split('\n').length - (other.includes('\n') ? 0 : 1);
  return {
    chance,
    reads: 10,
    writes: 10,
    async ask(dialogue) {
      const rest = await dialogue.continue(
        { text: leadOf(setting) + begun },
        { stop: ['\n'], maxOutput: MOST.lineTokens, temperature: 0 },
      );
      if (rest === undefined) return [];
      const written = `${begun}${rest}\n`;
      const [inserted, replaced, replacedTwo] = [0, 1, 2].map((more) => body.slice(startOf(row + more)));
      return [
        { body: written + replaced, chance },
        { body: written + inserted, chance: chance / 2 },
        { body: written + replacedTwo, chance: chance / 10 },
        ...(/[:{]$/.test(rest) ? [block(setting, written, inserted ?? '', chance * CHANCES.block)] : []),
      ];
    },
  };
}

/** The block that a new line opens, such as a guard that was missing. It goes before the old block, or in its place. */
function block(setting: Setting, written: string, after: string, chance: number): Question {
  const text = written.trimEnd();
  const indent = /[ \t]*(?=.*$)/.exec(text.slice(text.lastIndexOf('\n') + 1))?.[0] ?? '';
  return {
    chance,
    reads: 10,
    writes: 15,
    async ask(dialogue) {
      const plain = { text: leadOf(setting) + text, endIndent: indent.length };
      const rest = await dialogue.continue(plain, { maxOutput: MOST.blockTokens, temperature: 0 });
      if (rest === undefined) return [];
      const whole = `${text}${rest.trimEnd()}\n${text.endsWith('{') ? `${indent}}\n` : ''}`;
      const afterOld = after.replace(new RegExp(`^.*\\n(?:(?:${indent}[ \\t].*)?\\n)*(?:${indent}\\}\\n)?`), '');
      return [after, afterOld].map((tail) => ({ body: whole + tail, chance }));
    },
  };
}

/** The rest of the function, written afresh: in turn from its start and from a line that the model doubts. */
function continuation(setting: Setting, doubts: readonly Doubt[], count: number): Question {
  const { body, whole, chance: here } = setting.suspect;
  const chance = (here * CHANCES.continuation) / Math.sqrt(count + 1);
  const doubt = count % 2 === 0 ? doubts[count / 2] : undefined;
  const begun = doubt ? body.slice(0, doubt.at) + doubt.other : '';
  const writes = estimateTokens(body.slice(begun.length)) + 10;
  return {
    chance,
    reads: 10,
    writes,
    async ask(dialogue) {
      const plain = { text: leadOf(setting) + begun, endIndent: whole?.indent };
      const rest = await dialogue.continue(plain, {
        maxOutput: writes * 2 + 60,
        temperature: temperatureOf(doubt ? 0 : count >> 1),
      });
      return [
        ...(rest?.trim() ? [{ body: `${(begun + rest).trimEnd()}\n${whole?.closing}`, chance }] : []),
        ...(count < MOST.samples * 2 ? [continuation(setting, doubts, count + 1)] : []),
      ];
    },
  };
}

/**
 * The function or the run of lines, asked for in words along with the failure. A docstring is shown apart, so that it is not
 * copied. A model that has given the code back as it was is made to say what is wrong first, and is soon not asked again.
 */
function answer(setting: Setting, count: number, unchanged = 0): Question {
  const { path, name = 'function', head, doc, body, whole, chance: here } = setting.suspect;
  const chance = (here * CHANCES.answer * (whole ? 1 : CHANCES.ofRun)) / (count + 1);
  const indent = whole?.indent ?? Math.min(...(body.match(/^[ \t]*(?=\S)/gm) ?? []).map(({ length }) => length));
  const signature = head.slice(head.search(new RegExp(`^[ \\t]{${indent}}\\S`, 'm')));
  const code = dedented(whole ? signature + body : body.slice(1), indent);
  const about = whole ? shortened(doc.text, DOC.most).trim() : '';
  /** A method stands alone in no language with braces. */
  const bodyIn = async (reply: string): Promise<string | undefined> => {
    if (!whole) return reply.trim() && `\n${reply.trimEnd()}\n`;
    const regions = [...(await regionsOf(path, reply)), ...(await regionsOf(path, `class A {\n${reply}}\n`))];
    const given = regions.find((region) => region.whole && (region.name ?? 'function') === name);
    return given && dedented(given.body, given.whole?.indent ?? 0);
  };
  return {
    chance,
    reads: estimateTokens(about + code + setting.brief),
    writes: estimateTokens(body),
    async ask(dialogue) {
      dialogue.forget();
      dialogue.show(about && `About ${name}:\n${about}`);
      dialogue.show(showCode(path, code, `Part of ${path}`));
      const temperature = temperatureOf(count);
      const question = ASK.part(whole ? name : 'part', setting.brief);
      const asked =
        unchanged > 0 && dialogue.model.steers ? await dialogue.reasoned(question, DIAGNOSIS, temperature) : question;
      const wanted = { fence: fenceFor(code), tag: fenceTag(path), begins: '', shown: code, temperature };
      const { code: reply = '' } = await dialogue.code(asked, { ...wanted, maxOutput: estimateTokens(code) * 2 + 100 });
      const moved = (await bodyIn(reply))?.replace(/^(?=.)/gm, indentOf(body, indent));
      const isSame = moved?.replace(/\s+/g, '') === body.replace(/\s+/g, '');
      const goesOn = count < MOST.samples && unchanged + Number(isSame) < MOST.unchanged;
      return [
        ...(moved ? [{ body: moved, chance }] : []),
        ...(goesOn ? [answer(setting, count + 1, unchanged + Number(isSame))] : []),
      ];
    },
  };
}

const temperatureOf = (count: number): number => (count === 0 ? 0 : Math.min(1, 0.5 + count / 10));
const dedented = (code: string, indent: number): string => code.replace(new RegExp(`^[ \\t]{0,${indent}}`, 'gm'), '');
const indentOf = (body: string, indent = 0): string => (body.includes('\n\t') ? '\t' : ' ').repeat(indent);
