// Hints from the words of a task. They are English, and only propose or rank: the model confirms what cannot be taken back
// by a check. Without them, the paths and the names that a task holds still lead to its files.
import { languageOf } from '../../../agent/syntax/languages.ts';
import { asksForTests, LONGEST_TASK, stemsOf, wordsOf } from '../../relevance/words.ts';

const PATH = /(?<![\w./:-])[\p{L}\p{N}_.@/-]*[\p{L}\p{N}_](?![\w(])/gu;
const DATA_FILE = /\.(md|txt|json|ya?ml|toml|ini|html|css|sql|xml|csv)$/;
const RENAMING = /^\W*(?:in\W+)?rename (?:the )?(?:\w+ )??(?:(\w+)\.)?([\w$]+)(?: \w+)?? +to ([\w$]+)(.*)$/is;
const RENAMING_SCOPE =
  /^(and|in|across|throughout|everywhere|the|this|whole|all|every|its|it|is|that|where|update|project|code|codebase|repo(sitory)?|files?|use[ds]?|usages?|callers?|calls?|references?|imports?|too)$/i;

/** A word that may be a path, with the words that lead up to it in its sentence, and those that follow. */
export interface Mention {
  word: string;
  lead: string;
  trail: string;
}

export function pathMentions(task: string): Mention[] {
  return [...task.slice(0, LONGEST_TASK).matchAll(PATH)]
    .filter(([word]) => /[./]|^[A-Z][a-z]+file$/.test(word))
    .map(({ 0: word, index }) => ({
      trail: task.slice(index + word.length, index + word.length + 20),
      word: word.replace(/^@?(\.\/)?/, ''),
      lead: (
        task
          .slice(Math.max(0, index - 100), index)
          .split(/[.;:]\s/)
          .at(-1) ?? ''
      ).replace(/[`'"]/g, ''),
    }));
}

/** Whether a path that does not exist is one to create. */
export function asksToCreate({ word, lead }: Mention): boolean {
  const isCode = languageOf(word) !== undefined && !/^[A-Z][a-z]+\.js$/.test(word);
  if (isCode && /\b(add|write|create|put|move|extract|implement)\b.*\b(in|into|to)\s+$/is.test(lead)) return true;
  return (
    (isCode || DATA_FILE.test(word)) &&
    /\b(create|add|write|make|new \w+|called|named),?\s+(an?\s+)?(\w+\s+)?$/i.test(lead)
  );
}

/** Whether a file may be named for what it holds, or in order to spare it. */
export function mayBeSpared({ lead, trail }: Mention): boolean {
  const before =
    /(n['’]t|\b(not|dont|never|without|except|leave|keep|avoid|like|see|(us|call|import)\w*( \S+){0,4} from|tests? (for|of)))\b/i;
  return before.test(lead) || /\b(alone|untouched|unchanged|as it is|stays?|must not)\b/i.test(trail);
}

/** The name that the task would take from a file for use elsewhere. */
export function nameTakenFrom({ lead }: Mention): string | undefined {
  return /\b(?:use|using|import|importing|calling)(?: \S+){0,3}? ([\w$]+)(?:\(\))?(?: (?:function|class|helper))? from\s+$/i.exec(
    lead,
  )?.[1];
}

export function mayBeDeleted({ lead, trail }: Mention): boolean {
  const isObject = /\b(delete|remove|rid of)\s+((the\s+)?(\w+\s+)?file\s+)?$/i.test(lead);
  return isObject && /^[`'"]?(\s*$|[.,;:]|\s+(and|since|because)\b)/.test(trail);
}

export function mayBeMoved(from: Mention, to: Mention): boolean {
  return /\b(rename|move)\s+(the\s+)?(file\s+)?$/i.test(from.lead) && /\b(to|into|as)\s+$/.test(to.lead);
}

export function asksForNewFile(task: string): boolean {
  return /\b(create|write|make|add) an? (new )?(\w+ )?(file|module|script|program|readme)\b/i.test(task);
}

/** Whether the task is to make tests pass, which is done in the code that they test. */
export function asksToPass(task: string): boolean {
  return /\b(pass|passes|passing|fails?|failing)\b|\bfix (the )?tests\b/i.test(task) && !asksForTests(task);
}

const CLAUSE_END = /[.!?;:,](?:\s|$)|\n|\s-\s|\b(?:and|also|then|but|plus)\b/i;
const VAGUE_REPAIR = /^(fix|repair|find) (it|them|this|that|(the )?(code|bugs?|cause|problem))$/i;
const REPAIR = /^(fix|repair|debug)\b|^(make|get)\b.*\b(pass(es|ing)?|green)$/i;
const WISH = /\b(should|must|needs?|wants?|like|could|would|please)\b/i;
/** No order starts like this: with an article, a pronoun, a name from the code, a plural, or a subject and its verb. */
const STATEMENT =
  /^(the|an?|it|this|that|there|they|i|we|some(thing)?|when|if|\W*\d+|`\S+|\w+[._(]\S*|\w+[^\Wsu]s)(\s|$)|^\S+ (is|are|was|has|does|misbehaves|fails|crashes|returns|throws|raises|gives)(n['’]t)?\b/i;

const PASSING_TESTS = /^(fix the (failing )?tests?|make the (failing )?tests? pass|the tests? (fails?|are failing))$/i;

function withoutPlease(clause: string): string {
  return clause.trim().replace(/^please\b\s*/i, '');
}

/**
 * Whether a task may order something besides one repair. Orders can be put in any words, so each clause counts as one
 * unless it is known to be something else. A small model cannot tell an order from a report of a fault.
 */
export function ordersMore(task: string): boolean {
  const clauses = task
    .slice(0, LONGEST_TASK)
    .split(CLAUSE_END)
    .map(withoutPlease)
    .filter((clause) => /\p{L}/u.test(clause) && !VAGUE_REPAIR.test(clause));
  const repair = clauses.findIndex((clause) => REPAIR.test(clause));
  return clauses.some((clause, at) => at !== repair && (WISH.test(clause) || !STATEMENT.test(clause)));
}

/**
 * The task without the clauses that only ask for the tests to pass. Told to fix code that works, a small model invents a
 * change. Only clauses that open a sentence are removed, because a later one may be a condition of an order.
 */
export function withoutRepair(task: string): string {
  const sentences = task.split(/(?<=[.!?]\s|\n)/);
  return sentences.map(withoutOpeningRepair).join('').trim() || task;
}

function withoutOpeningRepair(sentence: string): string {
  let rest = sentence;
  for (;;) {
    const end = CLAUSE_END.exec(rest);
    const clause = withoutPlease(rest.slice(0, end?.index));
    if (!VAGUE_REPAIR.test(clause) && !PASSING_TESTS.test(clause)) return rest;
    rest = end ? rest.slice(end.index + end[0].length).replace(/^\s*(and\s+)?/i, '') : '';
  }
}

export function mayBeQuestion(task: string): boolean {
  return /^(explain|describe|summari[sz]e)\b|^(what|why|how|where|which|who|is|are|does)\b(?:[^.\n]|\.\w)*\?$/i.test(
    task,
  );
}

/** Whether a task that reads as a question also says where, which may be where to write the answer. */
export function namesPlace(task: string): boolean {
  return !task.endsWith('?') && /\b(in|into|to|at|above)\b/i.test(task);
}

/** Whether a task says more than that something is wrong, and where. */
export function describesChange(task: string): boolean {
  const prose = task.replace(/\S*[./_]\w\S*|\b\w*[a-z][A-Z]\w*|`[^`]*`/g, ' ');
  const words = stemsOf(prose).filter((stem) => !/^(test|fail|pass|check|bug|brok|error|suit|green)/.test(stem));
  const isSpecific = /[\d"]|\b(should|must|add|create|rename|move|delete|remove|change)\b/i.test(prose);
  return words.length > 2 || isSpecific || ordersMore(task);
}

export function isAboutProject(task: string): boolean {
  return /\b(this|the|my|our) (project|repo(sitory)?|code ?base|library|package|app)\b|\breadme\b/i.test(task);
}

/** Whether the task lets a definition go, by removing, renaming or moving it. */
export function letsGo(task: string, name: string): boolean {
  const clauses = task.matchAll(
    /\b(?:remov|delet|drop|renam|mov|replac|inlin|merg)(?:e|es|ing)?\b((?:(?!\b(?:in|from|of|to)\b)[^\n;]){0,80})/gi,
  );
  const withoutOwners = (text: string): string => text.replace(/[\w$]+\.(?=[\w$])/g, '');
  return [...clauses].some(([, objects = '']) => wordsOf(withoutOwners(objects.split('. ')[0] ?? '')).includes(name));
}

export interface Renaming {
  owner?: string;
  from: string;
  to: string;
}

/** The names in a task that asks for one name to be changed, and for nothing else. */
export function onlyRenames(task: string): Renaming | undefined {
  const words = pathMentions(task)
    .filter(({ lead }) => /\b(in|update|and)\s+$|,\s*$/.test(lead))
    .reduce((rest, { word }) => rest.replace(word, ''), task)
    .replace(/`|\(\)/g, '');
  const [, owner, from, to, rest = ''] = RENAMING.exec(words) ?? [];
  return from && to && wordsOf(rest).every((word) => RENAMING_SCOPE.test(word)) ? { owner, from, to } : undefined;
}

/** The name of the function, method or class that the task asks to add. */
export function nameToAdd(task: string): string | undefined {
  const asked =
    /\b(?:add|create|write|implement)\s+(?:an?\s+)?(?:new\s+)?(?:(?:function|method|class|helper)\s+(?:called\s+|named\s+)?`([\w$]+)|(?:\w+\s+){0,2}`?([\w$]+)\()/i;
  const found = asked.exec(task);
  return found?.[1] ?? found?.[2];
}
