import { dollars } from '../../config/money.ts';
import { fact, type Hint, hint, operation, option } from '../../errors.ts';
import { estimateRequest, SEARCH } from '../../models/tokens.ts';
import type { Model, ModelRequest, Reply } from '../../models/types.ts';
import { LimitReached } from '../base/endings.ts';
import { isLocal } from '../base/events.ts';
import type { Place } from '../plans/place.ts';
import { planCost } from '../plans/usage/spent.ts';

/** A reply that must be shorter than this is not worth its request. */
const LEAST_OUTPUT = 256;

/** What one command has spent, in US dollars. Its turn, that turn's subagents and its attempts all draw on it. */
export interface Budget {
  maxCost?: number;
  spent: number;
  /** The requests under way, each with the most that it can cost. */
  held: Map<Promise<unknown>, number>;
  /** For a model that the price list lacks, what its provider said that its last reply cost, or `null` if it did not. */
  lastCost: Map<string, number | null>;
  /** The ids of its runs and turns, whose cost is in `spent` already. */
  own: Set<string>;
  /** Why no more requests are made. */
  reached?: Hint;
}

interface Limit {
  left: number;
  name: Hint;
  next: Hint;
}

export function newBudget(maxCost: number | undefined): Budget {
  return { maxCost, spent: 0, held: new Map(), lastCost: new Map(), own: new Set() };
}

const capped = new WeakSet<Model>();

/**
 * A model that makes no request which could pass `--max-cost` or the plan's `budget`. A request is priced as if none of
 * it were cached, and its reply is cut to what is left. Requests that do not fit side by side wait for each other.
 */
export function withCostLimit(model: Model, budget: Budget, place: Place, planBudget: number | undefined): Model {
  const { maxCost, held, lastCost } = budget;
  if ((maxCost ?? planBudget) === undefined || isLocal(model.id) || capped.has(model)) return model;

  /** How many tokens the model counted for each one estimated, where that is more than one. */
  let scale = 1;

  function tightest(elsewhere: number): Limit {
    const flag = {
      left: (maxCost ?? Infinity) - budget.spent,
      name: hint`the limit of ${dollars(maxCost ?? 0)} (${fact(option('max-cost'))})`,
      next: `${dollars(budget.spent)} is spent.`,
    };
    const plan = {
      left: (planBudget ?? Infinity) - budget.spent - elsewhere,
      name: `the plan's budget of ${dollars(planBudget ?? 0)}`,
      next: [
        `${dollars(budget.spent + elsewhere)} is spent.`,
        hint`Raise it with ${operation('config')} budget <dollars>.`,
      ],
    };
    return plan.left < flag.left ? plan : flag;
  }

  /** The longest reply that `left` pays for, and the most that the request then costs. */
  function afford(request: ModelRequest, left: number): { output: number; cost: number } {
    const wanted = request.maxOutput ?? model.maxOutput;
    if (!model.costOf) {
      const cost = lastCost.get(model.id) ?? left;
      return { output: left > 0 && cost <= left ? wanted : 0, cost };
    }
    const input = estimateRequest(request) * scale + (request.search ? SEARCH.tokens : 0);
    const searches = request.search ? SEARCH.most : 0;
    const costOf = (output: number): number => model.costOf?.({ input, cached: 0, output, searches }) ?? 0;
    const [least, most] = [costOf(0), costOf(wanted)];
    if (most === 0 || most <= left) return { output: wanted, cost: most };
    return { output: Math.floor((wanted * (left - least)) / (most - least)), cost: left };
  }

  const respond: Model['respond'] = async (request, emit, signal) => {
    const wanted = request.maxOutput ?? model.maxOutput;
    for (;;) {
      const limit = tightest(planBudget === undefined || !place.plan ? 0 : await planCost(place, budget.own));
      signal.throwIfAborted();
      const { output, cost } = afford(
        request,
        [...held.values()].reduce((left, most) => left - most, limit.left),
      );
      if (output < wanted && held.size > 0) {
        await Promise.race(held.keys());
        continue;
      }
      const reason = [hint`Another step could exceed ${limit.name}.`, limit.next];
      if (lastCost.get(model.id) === null)
        budget.reached ??= [
          hint`The cost of ${model.id} is unknown, so Plank cannot enforce ${limit.name}.`,
          'Set engine.prices to its dollars for a million tokens, as in {"NAME": {"input": 3, "output": 15}}.',
        ];
      if (output < Math.min(LEAST_OUTPUT, wanted)) budget.reached ??= reason;
      if (budget.reached) throw new LimitReached('cost', budget.reached);

      const count = (reply: Reply): Reply => {
        if (!request.search) scale = Math.max(1, reply.usage.input / estimateRequest(request));
        budget.spent += reply.usage.cost ?? 0;
        if (!model.costOf) lastCost.set(model.id, reply.usage.cost ?? null);
        if (reply.usage.cost === undefined)
          emit({ type: 'notice', text: `Neither the price list nor the provider gives a cost for ${model.id}.` });
        if (reply.finish === 'length' && output < wanted) budget.reached ??= reason;
        return reply;
      };
      const replying = model
        .respond(model.costOf ? { ...request, maxOutput: output } : request, emit, signal)
        .then(count);
      const release = (): void => void held.delete(ended);
      const ended = replying.then(release, release);
      held.set(ended, cost);
      return replying;
    }
  };
  const limited: Model = Object.create(model, { respond: { value: respond } });
  capped.add(limited);
  return limited;
}
