import { groupBy } from '../../../config/collections.ts';
import { type CheckResult, isPrompt, kindIs } from '../../../store/format.ts';
import { Outline, type TurnLine } from '../../../store/outline.ts';
import { listBranches, listCheckpoints } from '../../../store/plans.ts';
import { readTurn } from '../../../store/turns.ts';
import { type DiffSize, diffSize, diffStats } from '../../../vfs/patch.ts';
import { allTips, type Place } from '../place.ts';

/** A turn in the drawing of a plan. Side branches follow the turn that they leave, one lane to the right. */
export interface TreeRow extends Pick<TurnLine, 'id' | 'parent' | 'kind' | 'status' | 'summary' | 'time' | 'check'> {
  lane: number;
  /** Whether its lane starts, and whether it ends, at this turn. */
  first: boolean;
  last: boolean;
  /** The branches and checkpoints that name it. */
  branches: string[];
  checkpoints: string[];
  /** Its number, if it is a prompt of the place's own branch. */
  prompt?: number;
  /** Set if no branch or checkpoint leads back to it. */
  rewound?: boolean;
}

export interface BranchFacts extends DiffSize {
  name: string;
  turn: string;
  current: boolean;
  /** The last check that saw the branch's workspace as it is. */
  check?: CheckResult;
}

/** A plan's turns, parents first. The place's own branch runs straight down the first lane. `all` adds rewound turns. */
export async function planTree(place: Place, { all = false } = {}): Promise<TreeRow[]> {
  const { store, plan, branch } = place;
  const [branches, checkpoints] = [listBranches(store, plan), listCheckpoints(store, plan)];
  const outline = new Outline(store, plan);
  const own = await outline.path(branches.get(branch) ?? '');
  const prompts = new Map(own.filter(isPrompt).map(({ id }, index, { length }) => [id, length - index]));
  const tips = [branches.get(branch) ?? '', branches.get('main') ?? '', ...branches.values(), ...checkpoints.values()];
  const kept = await outline.reach(tips);
  const turns = all ? await outline.reach([...tips, ...allTips(place)]) : kept;
  const children = groupBy(turns.values(), ({ parent }) => parent);
  const branchesAt = groupBy(branches.keys(), (name) => branches.get(name));
  const checkpointsAt = groupBy(checkpoints.keys(), (name) => checkpoints.get(name));

  const rows: TreeRow[] = [];
  const draw = (start: TurnLine, lane: number): void => {
    for (let turn: TurnLine | undefined = start; turn; ) {
      const { id, parent, kind, status, summary, time, check }: TurnLine = turn;
      const after: TurnLine[] = children.get(id) ?? [];
      rows.push({
        id,
        parent,
        kind,
        status,
        summary,
        time,
        check,
        lane,
        first: turn === start,
        last: after.length === 0,
        branches: branchesAt.get(id) ?? [],
        checkpoints: checkpointsAt.get(id) ?? [],
        prompt: prompts.get(id),
        rewound: !kept.has(id) || undefined,
      });
      for (const side of after.slice(1).sort((a, b) => a.time.localeCompare(b.time))) draw(side, lane + 1);
      turn = after[0];
    }
  };
  for (const root of children.get(undefined) ?? []) draw(root, 0);
  return rows;
}

/** The size of what each branch of a drawing left pending, and how its check went. */
export async function branchFacts({ store, branch }: Place, rows: readonly TreeRow[]): Promise<BranchFacts[]> {
  const checks = new Map<string | undefined, CheckResult | undefined>();
  const facts: BranchFacts[] = [];
  for (const { id, parent, kind, branches, check: own } of rows) {
    const check = own ?? (kindIs(kind, 'inert') ? checks.get(parent) : undefined);
    if (check) checks.set(id, check);
    if (branches.length === 0) continue;
    const size = diffSize(await diffStats((await readTurn(store, id)).changes, store.blobs));
    facts.push(...branches.map((name) => ({ name, turn: id, current: name === branch, ...size, check })));
  }
  return facts;
}
