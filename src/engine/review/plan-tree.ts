import { Outline, type TurnLine } from '../../store/outline.ts';
import { listBranches } from '../../store/plans.ts';
import type { Place } from '../plans/place.ts';

/** A turn in the drawing of a plan. Side branches follow the turn that they leave, one lane to the right. */
export interface TreeRow extends Pick<TurnLine, 'id' | 'parent' | 'kind' | 'summary'> {
  lane: number;
  /** Whether its lane starts, and whether it ends, at this turn. */
  first: boolean;
  last: boolean;
  /** The branches that end here. */
  branches: string[];
}

/** Every turn on a branch, parents first. The place's own branch runs straight down the first lane. */
export async function planTree({ store, plan, branch }: Place): Promise<TreeRow[]> {
  const tips = listBranches(store, plan);
  const names = [...tips.keys()].sort((a, b) => Number(b === branch) - Number(a === branch));
  const turns = await new Outline(store, plan).reach(names.flatMap((name) => tips.get(name) ?? []));
  const children = new Map<string | undefined, TurnLine[]>();
  for (const turn of turns.values()) children.set(turn.parent, [...(children.get(turn.parent) ?? []), turn]);

  const rows: TreeRow[] = [];
  const draw = (start: TurnLine, lane: number): void => {
    for (let turn: TurnLine | undefined = start; turn; ) {
      const { id, parent, kind, summary }: TurnLine = turn;
      const [next, ...sides]: TurnLine[] = children.get(id) ?? [];
      const branches = names.filter((name) => tips.get(name) === id);
      rows.push({ id, parent, kind, summary, lane, first: turn === start, last: !next, branches });
      for (const side of sides) draw(side, lane + 1);
      turn = next;
    }
  };
  for (const root of children.get(undefined) ?? []) draw(root, 0);
  return rows;
}
