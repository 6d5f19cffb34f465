import { stripVTControlCharacters } from 'node:util';
import { visibleWidth } from '@earendil-works/pi-tui';
import type { User } from '../../config/user.ts';
import type { FileStat, Task, TurnEvent } from '../../engine/project.ts';
import { firstLine, type Paint, plural, safe, safeLine } from '../text.ts';
import { describeSearch } from '../turn-report.ts';
import { fit, pad } from './lines.ts';

const SPINNER = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const OUTPUT_KEPT = 2000;
const OUTPUT_ROWS = 4;
export const FRAME_MS = 80;

/** Where a running turn has got to. */
export interface TurnProgress {
  startedAt: number;
  doing: string;
  /** The end of what the running command has printed. */
  output: string;
  /** In the order of their last change. */
  files: Map<string, FileStat>;
  tasks: Task[];
  written: number;
  speed?: number;
}

export function newProgress(): TurnProgress {
  return { startedAt: Date.now(), doing: 'Starting', output: '', files: new Map(), tasks: [], written: 0 };
}

export function advance(progress: TurnProgress, event: TurnEvent): void {
  const doing = activityOf(event);
  if (doing) Object.assign(progress, { doing, output: '' });
  if (event.type === 'output') progress.output = (progress.output + event.text).slice(-OUTPUT_KEPT);
  if (event.type === 'tasks') progress.tasks = event.tasks;
  if (event.type === 'step.finished') {
    progress.written += event.usage.output;
    progress.speed = event.speed?.writing;
  }
  if (event.type === 'file.changed') {
    progress.files.delete(event.path);
    progress.files.set(event.path, event);
  }
}

function activityOf(event: TurnEvent): string | undefined {
  switch (event.type) {
    case 'step.started':
    case 'reasoning':
      return 'Thinking';
    case 'reading':
      return `Reading ${percent(event.done, event.total)}`;
    case 'text':
      return 'Writing';
    case 'retry':
      return 'Waiting to try again';
    case 'tool.started':
      return firstLine(`${event.name} ${event.subject}`);
    case 'search':
      return describeSearch(event);
    case 'check.started':
      return `Checking with ${safeLine(event.command)}`;
    case 'tool.finished':
    case 'check.finished':
      return 'Working';
    default:
      return undefined;
  }
}

/** Shows a long job, such as a download, as what the turn is doing. */
export function reportTo(progress: TurnProgress): User['progress'] {
  return (label, total) => ({
    update: (done) => Object.assign(progress, { doing: `${safeLine(label)} ${percent(done, total)}` }),
    finish: () => Object.assign(progress, { doing: 'Working' }),
  });
}

export function percent(done: number, total: number): string {
  return `${Math.floor((100 * done) / (total || 1))}%`;
}

/** What the turn is doing, under the last lines of a running command. `still` shows nothing that moves by itself. */
export function activityRows(progress: TurnProgress, paint: Paint, width: number, still: boolean): string[] {
  const elapsed = Date.now() - progress.startedAt;
  const spinner = still ? '•' : (SPINNER[Math.floor(elapsed / FRAME_MS) % SPINNER.length] ?? '');
  const task = progress.tasks.findIndex(({ done }) => !done);
  const facts = [
    !still && `${Math.floor(elapsed / 1000)} s`,
    progress.written > 0 && plural(progress.written, 'token'),
    progress.speed && `${progress.speed.toFixed(1)} a second`,
    task >= 0 && `task ${task + 1} of ${progress.tasks.length}: ${safeLine(progress.tasks[task]?.text ?? '')}`,
  ];
  const output = stripVTControlCharacters(progress.output.toWellFormed()).split(/[\r\n]+/);
  return [
    ...output
      .filter(Boolean)
      .slice(-OUTPUT_ROWS)
      .map((line) => paint('dim', `  ${safe(line)}`)),
    `${paint('yellow', spinner)} ${progress.doing}  ${paint('dim', facts.filter(Boolean).join(' · '))}`,
  ].map((row) => fit(row, width));
}

/** The "Building plan" list, in at most `most` rows under its title: the files changed last, and a count of the rest. */
export function buildingRows({ files }: TurnProgress, paint: Paint, width: number, most: number): string[] {
  if (files.size === 0) return [];
  const shown = files.size > most ? [...files.values()].slice(files.size - Math.max(0, most - 1)) : [...files.values()];
  const rows = shown.map(({ path, added, removed, binary }) => ({
    path: safeLine(path),
    lines: binary ? paint('dim', 'binary') : `${paint('green', `+${added}`)} ${paint('red', `-${removed}`)}`,
  }));
  const longest = (key: 'path' | 'lines'): number =>
    rows.reduce((max, row) => Math.max(max, visibleWidth(row[key])), 0);
  const room = Math.max(4, Math.min(longest('path'), width - longest('lines') - 4));
  return [
    `${paint('bold', 'Building plan')}  ${paint('dim', plural(files.size, 'file'))}`,
    ...(shown.length < files.size ? [paint('dim', `  ${files.size - shown.length} more`)] : []),
    ...rows.map(({ path, lines }) => `  ${pad(keepEnd(path, room), room)}  ${lines}`),
  ].map((row) => fit(row, width));
}

/** A path cut at its start, since its end is what names the file. */
function keepEnd(path: string, width: number): string {
  if (visibleWidth(path) <= width) return path;
  const characters = [...path].slice(-width);
  while (visibleWidth(characters.join('')) >= width) characters.shift();
  return `…${characters.join('')}`;
}
