import { createInterface } from 'node:readline';
import { type Blobs, divideChanges, type Selection, sortedChanges } from '../engine/changes.ts';
import type { Changeset } from '../engine/project.ts';
import { PlankError } from '../errors.ts';
import { type Edit, type FileDiff, fileDiff, type Section, splitSection } from '../render/file-diff.ts';
import { renderFileHeader, renderSection } from './highlight.ts';
import { type Paint, painter } from './text.ts';
import { isInteractive } from './user.ts';

export type Verb = 'Apply' | 'Reject';

/** Where the hunks are shown and the answers come from. `ask` gives `undefined` at the end of input. */
export interface Dialogue {
  paint: Paint;
  show(lines: readonly string[]): void;
  ask(question: string): Promise<string | undefined>;
}

const ANSWERS = {
  y: 'this one',
  n: 'not this one',
  a: 'this one and the rest of the file',
  d: 'neither this one nor the rest of the file',
  s: 'split it into smaller hunks',
  q: 'stop here, and act on the answers so far',
};
type Answer = keyof typeof ANSWERS;

/** For `-p`: narrows changes to the hunks that the user applies, or to those that the user does not reject. */
export function askHunks(verb: Verb, blobs: Blobs, yes = false): (changes: Changeset) => Promise<Changeset> {
  return async (changes) => {
    const { chosen, others } = await divideChanges(changes, await select(changes, blobs, verb, yes), blobs);
    return verb === 'Apply' ? chosen : others;
  };
}

/** Asks about each hunk on the terminal, as `git add -p` does. Ctrl-C discards every answer. `yes` chooses all. */
async function select(changes: Changeset, blobs: Blobs, verb: Verb, yes: boolean): Promise<Selection> {
  if (yes || changes.size === 0) return new Map([...changes.keys()].map((path) => [path, 'whole']));
  if (!isInteractive()) {
    throw new PlankError('needs-answer', '--patch asks about each hunk, which needs a terminal.', {
      next: 'Name the paths instead, or pass --yes to take every hunk.',
    });
  }
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  // The iterator keeps answers that were typed ahead.
  const lines = reader[Symbol.asyncIterator]();
  let interrupted = false;
  reader.on('SIGINT', () => {
    interrupted = true;
    reader.close();
  });
  try {
    return await askAboutHunks(changes, blobs, verb, {
      paint: painter(process.stderr),
      show: (shown) => void process.stderr.write(`${shown.join('\n')}\n`),
      async ask(question) {
        reader.setPrompt(question);
        reader.prompt();
        const { value, done } = await lines.next();
        if (done) process.stderr.write('\n');
        if (interrupted) throw new PlankError('interrupted', 'Cancelled. Nothing was changed.');
        return done ? undefined : value;
      },
    });
  } finally {
    reader.close();
  }
}

export async function askAboutHunks(
  changes: Changeset,
  blobs: Blobs,
  verb: Verb,
  dialogue: Dialogue,
): Promise<Selection> {
  const selection = new Map<string, 'whole' | Edit[]>();
  for (const [path, change] of sortedChanges(changes)) {
    const diff = await fileDiff(path, change, blobs);
    dialogue.show(renderFileHeader(diff, change, dialogue.paint));
    const { taken, quit } = await (diff.divisible ? askAboutSections : askAboutFile)(diff, verb, dialogue);
    if (taken === 'whole' || taken.length > 0) selection.set(path, taken);
    if (quit) break;
  }
  return selection;
}

interface Choice {
  taken: 'whole' | Edit[];
  quit: boolean;
}

async function askAboutFile({ change, sections }: FileDiff, verb: Verb, dialogue: Dialogue): Promise<Choice> {
  for (const section of sections) dialogue.show(renderSection(section, dialogue.paint));
  const what = { added: 'new file', deleted: 'deletion', modified: 'change' }[change];
  const answer = await askUntilClear(`${verb} this ${what}`, false, dialogue);
  return { taken: answer === 'y' || answer === 'a' ? 'whole' : [], quit: answer === 'q' };
}

async function askAboutSections(diff: FileDiff, verb: Verb, dialogue: Dialogue): Promise<Choice> {
  const sections = [...diff.sections];
  const taken: Section[] = [];
  let answer: Answer = 'n';
  for (let at = 0; at < sections.length && !'adq'.includes(answer); ) {
    const section = sections[at] as Section;
    dialogue.show(renderSection(section, dialogue.paint));
    const question = `(${at + 1}/${sections.length}) ${verb} this hunk`;
    answer = await askUntilClear(question, section.edits.length > 1, dialogue);
    if (answer === 's') sections.splice(at, 1, ...splitSection(section));
    else if (answer === 'a') taken.push(...sections.slice(at));
    else if (answer === 'y') taken.push(section);
    if (answer !== 's') at++;
  }
  const edits = taken.flatMap((section) => section.edits);
  return { taken: taken.length === sections.length ? 'whole' : edits, quit: answer === 'q' };
}

async function askUntilClear(question: string, canSplit: boolean, { ask, show, paint }: Dialogue): Promise<Answer> {
  const offered = (Object.keys(ANSWERS) as Answer[]).filter((key) => key !== 's' || canSplit);
  for (;;) {
    const typed = (await ask(paint('bold', `${question} [${offered.join(',')},?]? `))) ?? 'q';
    const answer = offered.find((key) => key === typed.trim().toLowerCase()[0]);
    if (answer) return answer;
    show(offered.map((key) => paint('yellow', `${key} - ${ANSWERS[key]}`)));
  }
}
