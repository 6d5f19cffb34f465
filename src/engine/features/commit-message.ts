import { describeCost } from '../../config/money.ts';
import { planConfig } from '../../config/plan-config.ts';
import { describeError, PlankError } from '../../errors.ts';
import { runGit, splitRecords } from '../../git/run.ts';
import { openModel } from '../../models/open.ts';
import { BYTES_PER_TOKEN } from '../../models/tokens.ts';
import type { Model, ModelEvent, ModelOptions } from '../../models/types.ts';
import { fenced } from '../../render/text.ts';
import type { Changeset } from '../../vfs/changeset.ts';
import { type Budget, newBudget, withCostLimit } from '../agent/budget.ts';
import { withFilter } from '../agent/filtered.ts';
import { shownPatches } from '../agent/shown-diff.ts';
import { cutToBytes, evenShare } from '../base/fit.ts';
import { type MessageWriter, withoutControls } from '../plans/apply/message.ts';
import { type Place, readTip } from '../plans/place.ts';
import { sideSpending } from '../plans/usage/spent.ts';

const SYSTEM = `Write the git commit message for the diff that you are given. Follow the style of the repository's recent \
messages: their language, prefixes, tense and length. With none to follow, write a short imperative subject, and a body \
only if the reason is not plain. Say what the diff does, and use the user's requests only for the reason. Invent no issue \
number or trailer. Answer with the message alone.`;

const MOST_BYTES = 60_000;
const RECENT = { count: 10, bytes: 500 };

export interface WriterOptions {
  model: ModelOptions;
  /** The user chose this model for this command. One from the settings is asked only if its provider made the changes. */
  chosen: boolean;
  budget?: Budget;
  signal?: AbortSignal;
}

/** Has a hosted model write a commit's message. If it cannot, the user is told, and the commit goes on without. */
export function messageWriter({ model: options, chosen, signal, ...given }: WriterOptions): MessageWriter {
  return async (place, changes, { prompts, turns }) => {
    const budget = given.budget ?? newBudget(undefined);
    const hasSeen = turns.some(({ record }) => record.model?.startsWith(`${options.provider}/`));
    if (options.provider === 'local' || !(chosen || hasSeen)) return { text: '' };
    const failed = (why: string): void => place.user.notice(`The commit's message holds the prompts. ${why}`);
    const waiting = new AbortController();
    const listen = (event: ModelEvent): void => {
      if (event.type === 'retry' && event.waitMs > 0) waiting.abort(new PlankError('failed', event.reason));
    };
    let opened: Model | undefined;
    try {
      opened = await openModel(options, { ...place.user, notice() {} });
      if (opened.actions !== 'native') return { text: '' };
      const { budget: planBudget } = planConfig((await readTip(place)).state.config);
      const model = withCostLimit(withFilter(opened, place.root), budget, place, planBudget);
      const content = await describe(
        place,
        changes,
        prompts,
        Math.min(MOST_BYTES, (model.window * BYTES_PER_TOKEN) / 2),
      );
      const { message, finish, usage } = await model.respond(
        { system: SYSTEM, tools: [], messages: [{ role: 'user', kind: 'prompt', content }] },
        listen,
        AbortSignal.any([waiting.signal, ...(signal ? [signal] : [])]),
      );
      sideSpending(place, budget.own)(model.id, usage);
      const text = finish === 'end' && message.calls.length === 0 ? unwrapped(message.content) : '';
      if (text) place.user.notice(`${model.id} wrote the commit's message (${describeCost(usage)}).`);
      else failed('The model did not return a complete message.');
      return { text, model: model.id };
    } catch (error) {
      signal?.throwIfAborted();
      const cause = waiting.signal.reason ?? error;
      if (!(cause instanceof PlankError)) throw cause;
      failed(describeError(cause));
      return { text: '' };
    } finally {
      await opened?.close();
    }
  };
}

/** The request, in about `bytes`. Small patches stay whole, and the large ones share what is left. */
async function describe({ root, store }: Place, changes: Changeset, prompts: string[], bytes: number): Promise<string> {
  const cut = (text: string, most: number): string =>
    Buffer.byteLength(text) > most ? `${cutToBytes(text, most)}\n[cut]\n` : text;
  const log = await runGit(root, [
    'log',
    `-${RECENT.count}`,
    '--no-merges',
    '--no-show-signature',
    '-z',
    '--format=%B',
  ]);
  const recent = splitRecords(log.stdout).map((message) => cut(message.trim(), RECENT.bytes));
  const patches = (await shownPatches(root, store.blobs, changes)).sort((a, b) => a.length - b.length);
  const sizes = patches.map((patch) => Buffer.byteLength(patch));
  const most = Math.max(120, evenShare(sizes, bytes * 0.7));
  const diff = patches.map((patch) => cut(patch, most));
  const section = (title: string, text: string, share: number): string[] =>
    text ? [`${title}\n${fenced(cut(text, Math.floor(bytes * share)))}`] : [];
  return [
    ...section("The repository's recent messages:", recent.join('\n---\n'), 0.1),
    ...section("The user's requests:", prompts.join('\n---\n'), 0.1),
    ...section('The diff:', diff.join(''), 0.8),
  ].join('\n\n');
}

/** Without a fence around it. */
function unwrapped(answer: string): string {
  const text = answer.trim();
  return withoutControls(/^```\w*\n(.*)\n```$/s.exec(text)?.[1] ?? text).trim();
}
