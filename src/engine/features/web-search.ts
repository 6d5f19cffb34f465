import { PlankError } from '../../errors.ts';
import { refusePlaceholders } from '../agent/tools/placeholders.ts';
import { type Tool, toolSpec } from '../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';
import { LimitReached } from '../base/endings.ts';
import { pricedFor } from '../base/events.ts';

const SYSTEM =
  'Search the web for what you are asked. Report what you found, with exact names, versions and addresses.';
const MOST_OUTPUT = 16_000;

/**
 * The provider searches in a request of its own, which holds only the query. A search is therefore a call like any other:
 * rules, hooks, the filter and the budget all hold for it, and any later model can read its result.
 */
const webSearch: Tool<Turn> = {
  spec: toolSpec('web_search', 'Search the web. Gives a summary and its sources.', { query: 'string' }),
  effect: 'reads',
  async run({ query }, turn) {
    const { model, signal, place } = turn;
    const content = String(query).trim();
    if (!content) throw new PlankError('failed', 'The query is empty.');
    refusePlaceholders(place.root, content);
    const messages = [{ role: 'user', kind: 'prompt', content }] as const;
    const maxOutput = Math.min(MOST_OUTPUT, model.maxOutput);
    const { message, usage } = await model
      .respond({ system: SYSTEM, tools: [], messages, maxOutput, search: true }, () => {}, signal)
      .catch((error: unknown) => {
        if (error instanceof LimitReached) turn.stop(turn.budget.reached ?? error.message, 'unfinished', error.limit);
        throw error;
      });
    turn.spend(pricedFor(model.id, usage));
    return message.content.trim() || '[The search found nothing.]';
  },
};

export function webSearchPart({ model, place, request }: Turn): TurnPart | undefined {
  if (model.searches) return { tools: [webSearch] };
  if (request.kind !== 'subagent' && !request.modelFree)
    place.user.notice(`${model.id} cannot search the web, so engine.webSearch has no effect.`);
  return undefined;
}
