import { estimateTokens } from '../../../../models/tokens.ts';
import type { Dialogue } from './dialogue.ts';
import { ASK, DIAGNOSIS, FAULTS, fenceFor, fenceTag, type Question, showCode } from './prompts.ts';
import { type Rewrite, review } from './review.ts';
import { viewsOf } from './views.ts';

const TRIES = 3;
/** A first try and a first retry keep the model's own temperature. The later ones must not repeat them. */
const TEMPERATURES = [undefined, 0.5, 0.8];
/** What a reply may add to twice the length of what it was shown, in tokens, before it counts as running away. */
const ROOM_TO_GROW = 400;

export interface Order {
  path: string;
  /** Empty for a new file. */
  before: string;
  task: string;
  /** What the model is told, if that is more than the task. */
  brief?: string;
  /** How many earlier rewrites have failed a check. */
  failures?: number;
  sparesAssertions?: boolean;
  isSearched?: boolean;
}

/** Asks for a file's new text, and sends a faulty answer back. Gives the last fault if no answer was sound. */
export async function rewriteFile(dialogue: Dialogue, order: Order): Promise<{ after: string } | { fault: string }> {
  const { path, task } = order;
  let text = order.before;
  let fault = FAULTS.unchanged;
  const views = await viewsOf(path, text, task, dialogue);
  // From the bottom up, so that the lines of those still to come stay where they are.
  for (const view of views.sort((a, b) => lineOf(b) - lineOf(a))) {
    const optional = views.length > 1 && (text !== order.before || view !== views.at(-1));
    const result = await rewritePart(dialogue, { ...order, before: text, view }, { ...order, optional });
    if ('after' in result) text = result.after;
    else fault = result.fault;
  }
  return text === order.before ? { fault } : { after: text };
}

function lineOf(view: Rewrite['view']): number {
  return view.kind === 'definition' ? view.definition.line : 0;
}

async function rewritePart(
  dialogue: Dialogue,
  rewrite: Rewrite,
  order: Order & { optional: boolean },
): ReturnType<typeof review> {
  const { path, view, task } = rewrite;
  const { model } = dialogue;
  const length = estimateTokens(view.text);
  if (length > model.maxOutput * 1.5) return { fault: "The part to change is longer than the model's longest reply." };
  const maxOutput = length > 0 ? Math.min(model.maxOutput, length * 2 + ROOM_TO_GROW) : model.maxOutput;
  const wanted = {
    fence: fenceFor(/\.md$/.test(path) && !view.text ? '```' : view.text),
    tag: fenceTag(path),
    begins: view.kind === 'addition' ? view.begins : '',
    shown: view.text,
    maxOutput,
  };
  if (view.text.trim()) dialogue.show(showCode(path, view.text, view.kind === 'whole' ? path : `Part of ${path}`));

  const { failures = 0 } = order;
  let question = firstQuestion(rewrite, order.brief ?? task);
  let diagnoses = failures > 0;
  for (let tries = 0; ; tries++) {
    const temperature = TEMPERATURES[Math.min(Math.max(0, tries + failures - 1), TEMPERATURES.length - 1)];
    const asked = diagnoses && model.steers ? await dialogue.reasoned(question, DIAGNOSIS, temperature) : question;
    const { code, cut } = await dialogue.code(asked, { ...wanted, temperature });
    const result = code === undefined ? { fault: cut ? FAULTS.cutOff : FAULTS.noCode } : await review(rewrite, code);
    if ('after' in result || tries === TRIES - 1) return result;
    // A search has better uses for the time than a third try.
    if (result.fault === FAULTS.unchanged && (order.optional || (order.isSearched && diagnoses))) return result;
    dialogue.emit({ type: 'retry', reason: `The rewrite of ${path} was sent back. ${result.fault}`, waitMs: 0 });
    diagnoses = model.steers && result.fault === FAULTS.unchanged;
    if (diagnoses) dialogue.takeBack();
    else question = ASK.again(result.fault, task);
  }
}

function firstQuestion({ path, view }: Rewrite, task: string): Question {
  if (view.kind === 'definition') return ASK.part(view.definition.name, task);
  if (view.kind === 'lines') return ASK.part('part', task);
  if (view.kind === 'addition') return ASK.addition(path, task);
  return view.text.trim() ? ASK.whole(path, task) : ASK.newFile(path, task);
}
