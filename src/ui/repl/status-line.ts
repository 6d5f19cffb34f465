import { visibleWidth } from '@earendil-works/pi-tui';
import { describeCost, dollars } from '../../config/money.ts';
import { planConfig } from '../../config/plan-config.ts';
import { readConversation } from '../../engine/history.ts';
import {
  addUsage,
  findPlace,
  type Project,
  readTip,
  reportUsage,
  type Task,
  type TurnEvent,
} from '../../engine/project.ts';
import { estimateMessage } from '../../models/tokens.ts';
import type { Usage } from '../../models/types.ts';
import { fit } from '../stream/lines.ts';
import { percent } from '../stream/progress.ts';
import { linesOf, type Paint, safeLine } from '../text.ts';

/** What the status line shows. */
export interface StatusLine {
  plan?: string;
  branch?: string;
  model: string;
  window?: number;
  /** Tokens of the window in use, and the turn that they were counted at. */
  used: number;
  countedAt?: string;
  /** What the whole plan has spent, and its budget. */
  spent?: Usage;
  budget?: number;
  pending: Set<string>;
  tasks: Task[];
}

/** The status line once a command has ended. The model's own count of tokens holds until the conversation changes. */
export async function readStatusLine(project: Project, before: StatusLine): Promise<StatusLine> {
  const place = findPlace(project);
  if (!place) return { model: before.model, window: before.window, used: 0, pending: new Set(), tasks: [] };
  const { id, parent, record, changes, state } = await readTip(place);
  const isCounted = id === before.countedAt || (parent === before.countedAt && !record.restart);
  const added = id === before.countedAt ? [] : record.messages;
  const messages = isCounted ? added : await readConversation(place, id);
  const used = messages.reduce((sum, message) => sum + estimateMessage(message), isCounted ? before.used : 0);
  const { plan, branch } = place;
  const money = { spent: (await reportUsage(place, true)).total, budget: planConfig(state.config).budget };
  return {
    ...before,
    ...money,
    plan,
    branch,
    used,
    countedAt: id,
    pending: new Set(changes.keys()),
    tasks: state.tasks,
  };
}

/** Keeps the status line current while a turn runs. */
export function noteEvent(statusLine: StatusLine, event: TurnEvent): void {
  if (event.type === 'turn.started') Object.assign(statusLine, { model: event.model, window: event.window });
  if (event.type === 'turn.started' && event.plan)
    Object.assign(statusLine, { plan: event.plan, branch: event.branch });
  if (event.type === 'step.finished') statusLine.used = event.usage.input + event.usage.output;
  if (event.type === 'step.finished') statusLine.spent = addUsage(statusLine.spent, event.usage);
  if (event.type === 'file.changed') statusLine.pending.add(event.path);
  if (event.type === 'tasks') statusLine.tasks = event.tasks;
  if (event.type === 'turn.finished' && event.id && event.usage.input > 0) statusLine.countedAt = event.id;
}

/** The status line: one row, or where that is too narrow, as many as it needs. */
export function statusRows(statusLine: StatusLine, modes: readonly string[], paint: Paint, width: number): string[] {
  const { plan, branch, model, window, used, pending, tasks, spent, budget } = statusLine;
  const cost = spent && spent.input + spent.output > 0 ? describeCost(spent) : undefined;
  const isFull = window !== undefined && used > 0.8 * window;
  const money = budget === undefined ? cost : `${cost ?? dollars(0)} of ${dollars(budget)}`;
  const parts = linesOf([
    plan ? `${paint('bold', safeLine(plan))}/${safeLine(branch ?? '')}` : paint('dim', 'no plan yet'),
    ...modes.map((mode) => paint('yellow', mode)),
    paint('dim', safeLine(model)),
    paint(isFull ? 'red' : 'dim', window ? `${percent(used, window)} of ${brief(window)}` : `${brief(used)} tokens`),
    paint(pending.size > 0 ? 'green' : 'dim', `${pending.size} pending`),
    tasks.length > 0 && `${tasks.filter(({ done }) => done).length}/${tasks.length} tasks`,
    money && paint('dim', money),
  ]);
  const rows: string[] = [];
  for (const part of parts) {
    const joined = `${rows.at(-1)}${paint('dim', ' · ')}${part}`;
    if (rows.length > 0 && visibleWidth(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(fit(part, width));
  }
  return rows;
}

function brief(tokens: number): string {
  if (tokens >= 1e6) return `${Number((tokens / 1e6).toFixed(1))}M`;
  return tokens < 1000 ? String(tokens) : `${Math.round(tokens / 1000)}k`;
}
