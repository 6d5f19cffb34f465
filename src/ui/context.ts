import { dollars } from '../config/money.ts';
import {
  type ListedItem,
  labelOf,
  type TeamFile,
  tokensOf,
  type WindowPart,
  type WindowReport,
} from '../engine/context.ts';
import { type ContextItem, namePaths, type Spent, type UsageReport } from '../engine/project.ts';
import { grouped, type Paint, plural, safeLine, table } from './text.ts';

const NAMED = 5;
const BAR_WIDTH = 30;
const PART_NAMES: Record<WindowPart, string> = {
  system: 'System prompt and tools',
  instructions: 'Instructions and memory',
  files: 'Files and loaded context',
  summary: 'Summary',
  prompts: 'Your prompts',
  replies: 'Replies and calls',
  results: 'Tool results',
  notices: 'Notices',
  unsent: 'Loaded, and not sent',
};

/** One sentence, or none if there are no items. */
export function describeItems(verb: string, items: readonly ContextItem[]): string[] {
  if (items.length === 0) return [];
  return [`${verb} ${safeLine(namePaths(items.map(labelOf), NAMED))} (${plural(tokensOf(items), 'token')}).`];
}

export function renderItems(items: readonly ListedItem[], paint: Paint): string[] {
  const rows = items.map(({ id, kind, name, tokens, status }) => [
    String(id),
    kind,
    safeLine(name),
    grouped(tokens),
    status === 'current' ? '' : paint('yellow', status),
  ]);
  return [...table(rows, [3]), `${plural(items.length, 'item')}, about ${plural(tokensOf(items), 'token')}.`];
}

export function renderWindow({ window, compactsAt, used, parts }: WindowReport, paint: Paint): string[] {
  const whole = Math.max(used, window ?? 0);
  const rows = Object.entries(parts)
    .filter(([, tokens]) => tokens > 0)
    .map(([part, tokens]) => [
      `  ${PART_NAMES[part as WindowPart]}`,
      grouped(tokens),
      paint('cyan', '■'.repeat(Math.round((BAR_WIDTH * tokens) / whole))),
    ]);
  const heading =
    window && compactsAt
      ? `About ${grouped(used)} of ${plural(window, 'token')} (${Math.round((100 * used) / window)}%). Compaction starts at ${grouped(compactsAt)}.`
      : `About ${plural(used, 'token')}. The window's size shows once a model has run.`;
  return [heading, ...table(rows, [1])];
}

export function renderTeamFiles(files: readonly TeamFile[], paint: Paint): string[] {
  const rows = files.map(({ kind, path, name, globs, tokens }) => [
    `  ${kind}`,
    safeLine(path),
    tokens > 0 ? grouped(tokens) : '',
    paint(
      'dim',
      safeLine(globs ? `when it touches ${globs.join(', ')}` : name ? `${kind === 'agent' ? '' : '/'}${name}` : ''),
    ),
  ]);
  return rows.length > 0 ? ['', 'Loaded, with the tokens that each adds:', ...table(rows, [2])] : [];
}

export function renderUsage({ models, total }: UsageReport, paint: Paint): string[] {
  const row = (name: string, { turns, input, cached, output, cost, unpriced }: Spent): string[] => [
    safeLine(name),
    grouped(turns),
    grouped(input),
    `${grouped(cached)} (${Math.round((100 * cached) / (input || 1))}%)`,
    grouped(output),
    cost === undefined ? 'unknown' : `${dollars(cost)}${unpriced ? ' + unknown' : ''}`,
  ];
  const heading = ['Model', 'Turns', 'Input', 'Cached', 'Output', 'Cost'];
  const rows = [...models.map((spent) => row(spent.model, spent)), ...(models.length > 1 ? [row('Total', total)] : [])];
  return table([heading, ...rows], [1, 2, 3, 4, 5]).map((line, at) => (at === 0 ? paint('bold', line) : line));
}
