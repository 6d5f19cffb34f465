import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { LIMITS } from '../../../config/limits.ts';
import { PLAN_KEY_NAMES, type PlanConfig, planConfig } from '../../../config/plan-config.ts';
import { PlankError } from '../../../errors.ts';
import { type ContextItem, MOST_SCALE, type StoredTurn, TURN_KINDS, TURN_STATUSES } from '../../../store/format.ts';
import { type Overrides, writeOverrides } from '../../../store/pulled.ts';
import { readTurn } from '../../../store/turns.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { isSafePath, withinProject } from '../../../vfs/paths.ts';
import type { Project } from '../place.ts';
import { revListOnStore } from './layout.ts';

const { array, boolean, literal, number, object, optional, record, string } = z;

const text = string();
const id = string().check(z.regex(/^[0-9a-f]{40}$/));
/** An id in the project's repository, which may use SHA-256. */
const commit = string().check(z.regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/));
const path = string().check(z.refine(isSafePath));
const count = number().check(z.gte(0));
const call = object({ id: text, name: text, arguments: text });
const images = optional(array(object({ mediaType: text, base64: text })));

const message = z.discriminatedUnion('role', [
  object({
    role: literal('user'),
    kind: z.enum(['prompt', 'file', 'instructions', 'notice', 'failure', 'summary']),
    content: text,
    path: optional(text),
    item: optional(text),
    topic: optional(z.enum(['surroundings', 'earlier', 'withdrawal'])),
    source: optional(text),
    images,
  }),
  object({
    role: literal('assistant'),
    content: text,
    calls: array(call),
    reasoning: optional(text),
    opaque: optional(object({ model: text, data: z.unknown() })),
  }),
  object({
    role: literal('tool'),
    callId: text,
    name: text,
    content: text,
    failed: optional(boolean()),
    images,
  }),
]);

/** The shape that a turn from elsewhere must have, for all that reads a turn to rely on it. */
const turnSchema = object({
  record: object({
    format: count,
    kind: z.enum(TURN_KINDS),
    status: z.enum(TURN_STATUSES),
    summary: string().check(z.maxLength(1000)),
    time: z.iso.datetime(),
    prompt: optional(object({ text, piped: optional(text), file: optional(text), document: optional(text) })),
    messages: array(message),
    restart: optional(object({ at: count, conversation: array(message) })),
    answer: optional(text),
    reason: optional(text),
    needsUser: optional(text),
    model: optional(text),
    usage: optional(
      object({ input: count, cached: count, output: count, cost: optional(count), unpriced: optional(literal(true)) }),
    ),
    heldTo: optional(object({ command: text, dir: optional(path) })),
    check: optional(
      object({
        command: text,
        dir: optional(path),
        passed: boolean(),
        tries: count,
        leftovers: optional(array(text)),
        editedTests: optional(
          object({ paths: array(text), originalsPass: boolean(), failedBefore: optional(boolean()) }),
        ),
        addedTests: optional(object({ paths: array(text), passAlone: boolean() })),
        doubts: optional(array(text)),
      }),
    ),
    hosts: optional(array(text)),
    head: optional(object({ branch: optional(text), commit: optional(string().check(z.regex(/^[0-9a-f]+$/))) })),
    checked: optional(text),
    landed: optional(
      object({ branch: optional(text), from: optional(commit), to: commit, reshapes: optional(boolean()) }),
    ),
    innerHeads: optional(record(text, string().check(z.regex(/^[0-9a-f]*$/)))),
    onApply: optional(id),
    undoes: optional(id),
    merged: optional(id),
    landing: optional(object({ id: text, at: count })),
    unnamed: optional(array(path)),
  }),
  state: object({
    config: record(text, z.unknown()),
    context: array(
      object({
        kind: z.enum(['file', 'tree', 'map', 'url', 'note', 'piped', 'copy']),
        name: text,
        hash: optional(text),
        tokens: count,
        document: optional(text),
        budget: optional(count),
      }),
    ).check(z.maxLength(LIMITS.contextItems)),
    tasks: array(object({ text, done: boolean() })),
    proposals: array(
      z.extend(call, { name: z.enum(['write', 'edit', 'remove', 'move']), seen: optional(record(text, id)) }),
    ),
    planMode: optional(object({ plan: optional(text) })),
    worktree: optional(object({ name: text, plan: optional(text) })),
    window: optional(
      object({
        model: text,
        size: count,
        fixed: count,
        limit: count,
        scale: number().check(z.gte(1), z.lte(MOST_SCALE)),
      }),
    ),
    doubts: optional(array(object({ path, text, reason: text }))),
    seen: record(text, id),
    documents: record(string().check(z.regex(/^[^/]+$/), z.refine(isSafePath)), id),
    undoing: array(path),
  }),
  conflicts: array(
    object({
      path,
      marked: boolean(),
      sides: optional(
        array(object({ label: string().check(z.regex(/^.*$/)) })).check(z.minLength(2), z.maxLength(100)),
      ),
    }),
  ),
  elsewhere: optional(array(object({ path, gitBranch: text }))),
  commits: optional(
    object({
      base: optional(commit),
      tip: commit,
      packs: array(id).check(z.maxLength(100)),
      concludes: optional(text),
      written: optional(boolean()),
    }),
  ),
});

export interface Validated {
  /** The one root that all of the tips lead back to. */
  root: string;
  hasApplies: boolean;
  /** The keys that the newest turns had on, and that are off here. */
  turnedOff: string[];
}

/**
 * Checks the fetched turns that no ref names yet, and holds their settings to what the user `allows`. Rejects if any
 * turn is unsound, with nothing changed.
 */
export async function validateTurns(project: Project, tips: readonly string[], allows: PlanConfig): Promise<Validated> {
  const { store, root } = project;
  const isNew = [...tips, '--not', '--glob=refs/heads', '--glob=refs/tags'];
  const [first, ...otherRoots] = await revListOnStore(store, '--max-parents=0', ...tips);
  if (!first || otherRoots.length > 0) throw unsound('its turns do not share one root');
  const filter = [`--filter=blob:limit=${LIMITS.changedFileBytes + 1}`, '--filter-print-omitted'];
  if ((await revListOnStore(store, '--objects', '--quiet', ...filter, ...isNew)).length > 0)
    throw unsound('it holds a file of over 64 MiB');

  const hidden = hiddenRules(root);
  const earlier = new Set<string>();
  const fresh = new Set(await revListOnStore(store, ...isNew));
  const overridesById = new Map<string, Overrides>();
  const validated: Validated = { root: first, hasApplies: false, turnedOff: [] };
  for (const id of await revListOnStore(store, '--topo-order', '--reverse', ...tips)) {
    if (fresh.has(id)) {
      const turn = await readTurn(store, id);
      check(turn, earlier, hidden);
      const { config, context } = turn.state;
      const overrides = {
        config: limitConfig(planConfig(config), allows),
        context: context.flatMap((item) => keptInside(root, item)),
      };
      const turnedOff = PLAN_KEY_NAMES.filter((key) => planConfig(config)[key] !== overrides.config[key]);
      const isHarmless =
        turnedOff.length === 0 && isDeepStrictEqual(context, overrides.context) && !turn.record.prompt?.file;
      if (!isHarmless || turn.applied || turn.record.landed) overridesById.set(id, overrides);
      if (turn.record.kind === 'apply') validated.hasApplies = true;
      if (tips.includes(id)) validated.turnedOff = [...new Set([...validated.turnedOff, ...turnedOff])];
    }
    earlier.add(id);
  }
  for (const [id, overrides] of overridesById) writeOverrides(store, id, overrides);
  return validated;
}

function check(turn: StoredTurn, earlier: Set<string>, hidden: (path: string) => boolean): void {
  const name = `turn ${turn.id.slice(0, 8)}`;
  const [issue] = turnSchema.safeParse(turn).error?.issues ?? [];
  if (issue) throw unsound(`${name} has a wrong ${issue.path.join('.')}`);
  const { onApply, kind } = turn.record;
  if (onApply && !earlier.has(onApply)) throw unsound(`${name} follows an apply that the plan does not hold`);
  if ((kind === 'root') === Boolean(turn.parent)) throw unsound(`${name} is out of place`);
  // Merging such a change would copy the user's own version into a plan that is meant to be pushed back.
  const secret = [...turn.changes.keys(), ...(turn.applied?.keys() ?? [])].find(hidden);
  if (secret) throw unsound(`${name} changes ${secret}, which is hidden from plans here`);
}

function unsound(problem: string): PlankError {
  return new PlankError('failed', `${problem}.`);
}

/** A switch is on only if it is on for both. What is no switch, such as the check's command, is the user's. */
function limitConfig(pulled: PlanConfig, allows: PlanConfig): PlanConfig {
  const off = PLAN_KEY_NAMES.filter((key) => pulled[key] === false).map((key) => [key, false]);
  return planConfig({ ...allows, ...Object.fromEntries(off) });
}

/** A context item such that refreshing it reads nothing but the project. A page keeps its text, and is never fetched. */
function keptInside(root: string, item: ContextItem): ContextItem[] {
  if (item.kind === 'url') return [{ ...item, kind: 'copy' }];
  return ['note', 'piped', 'copy'].includes(item.kind) || withinProject(root, item.name) !== undefined ? [item] : [];
}
